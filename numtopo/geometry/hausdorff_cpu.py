"""The directed Hausdorff distance between the points of two k-d trees, a leaf of queries at a time.

A query stops at the first neighbour that shows it is not the farthest: the early break of Taha and Hanbury (2015).
"""

import numpy as np
from numpy import ndarray

from numtopo.geometry.formulas import Formula
from numtopo.geometry.kd.bounds_cpu import box_distances, nearer_child, point_distances
from numtopo.geometry.kd.tree_cpu import (
    HIGH,
    LEAVES_PER_TASK,
    LOW,
    MAX_DEPTH,
    ROOT,
    KdTree,
    points_under,
    sibling,
)
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, largest, lesser, sixteen
from numtopo.runtime.views import stack_vectors

_NO_LEAF = np.int64(0)


@inline
def _hold_one_point(tree: KdTree, leaf: int, other: int) -> bool:
    """Whether two leaves hold copies of a single point."""
    boxes = tree.boxes
    for feature in range(boxes.shape[1]):
        value = boxes[leaf, feature, LOW]
        if boxes[leaf, feature, HIGH] != value:
            return False
        if boxes[other, feature, LOW] != value or boxes[other, feature, HIGH] != value:
            return False
    return True


@inline
def _farthest_in_leaf(
    queries: KdTree, start: int, tree: KdTree, metric: Formula, at_least: float, stack: ndarray
) -> float:
    """The greatest distance from a query of the leaf at ``start`` to ``tree``, or ``at_least``."""
    first_leaf = len(tree.boxes) // 2
    nearest = sixteen(tree.coordinates, np.inf)
    rounding = stack_vectors(nearest, 1)
    stack[0] = ROOT
    height = 1
    while height:
        height -= 1
        node = stack[height]
        # By distance: a box beyond a query's nearest point holds no nearer one.
        may_be_nearer = box_distances(tree, node, queries, start, metric, rounding) < nearest
        # By the early break: a query with a neighbour within `at_least` cannot raise it.
        may_be_farthest = nearest > at_least
        hopeful = may_be_nearer & may_be_farthest
        if not bits(hopeful):
            continue

        if node < first_leaf:
            near = nearer_child(tree, node, queries, start, metric, hopeful)
            stack[height] = sibling(near)
            stack[height + 1] = near
            height += 2
            continue

        first, last = points_under(node, tree.n)
        for k in range(first, last):
            nearest = lesser(point_distances(tree, k, queries, start, metric, rounding), nearest)
    return max(at_least, largest(nearest))


@helper
def _farthest_task(
    task: int,
    queries: KdTree,
    leaves: ndarray,
    tree: KdTree,
    metric: Formula,
    shared: ndarray,
    found: ndarray,
) -> None:
    """``found[task]`` gets this task's result, and ``shared[0]`` passes the greatest so far to later tasks."""
    stack = np.empty(MAX_DEPTH, np.int64)
    farthest = shared[0]
    previous = _NO_LEAF
    for leaf in leaves[task * LEAVES_PER_TASK : (task + 1) * LEAVES_PER_TASK]:
        start, stop = points_under(leaf, queries.n)
        if start >= stop:
            continue
        is_repeat = previous != _NO_LEAF and _hold_one_point(queries, leaf, previous)
        if not is_repeat:
            farthest = _farthest_in_leaf(queries, start, tree, metric, farthest, stack)
        previous = leaf
    found[task] = farthest
    shared[0] = max(shared[0], farthest)  # A value lost in a race only prunes less.


@kernel
def farthest_query(queries: KdTree, leaves: ndarray, tree: KdTree, metric: Formula, at_least: float) -> float:
    """The greatest distance from a point in the nodes ``leaves`` of ``queries`` to ``tree``, or ``at_least``."""
    n_tasks = ceil_divide(len(leaves), LEAVES_PER_TASK)
    found = np.empty(n_tasks)
    shared = np.full(1, at_least)
    parallel_for(_farthest_task, n_tasks, (queries, leaves, tree, metric, shared, found), True)
    return found.max()
