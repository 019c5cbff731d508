"""Searches of a k-d tree for the Hausdorff distance and for close pairs, a leaf of queries at a time.

In each, ``distance_type`` is an empty array of the type that distances are rounded to.
"""

import numpy as np
from numpy import ndarray

from numtopo.geometry.formulas import Formula
from numtopo.geometry.kd.tree_cpu import (
    LEAF,
    LEAVES_PER_TASK,
    MAX_DEPTH,
    KdTree,
    box_distances,
    nearer_child,
    point_distances,
    points_under,
)
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, count_bits, largest, lesser, lowest_bit, sixteen
from numtopo.runtime.views import stack_vectors


@inline
def _repeats(tree: KdTree, leaf: int, other: int) -> bool:
    """Whether two leaves hold copies of a single point."""
    for feature in range(tree.boxes.shape[1]):
        value = tree.boxes[leaf, feature, 0]
        if tree.boxes[leaf, feature, 1] != value:
            return False
        if tree.boxes[other, feature, 0] != value or tree.boxes[other, feature, 1] != value:
            return False
    return True


@helper
def _farthest_task(
    task: int,
    queries: KdTree,
    leaves: ndarray,
    tree: KdTree,
    metric: Formula,
    distance_type: ndarray,
    shared: ndarray,
    found: ndarray,
) -> None:
    far = sixteen(tree.coordinates, np.inf)
    rounding = stack_vectors(sixteen(distance_type, 0), 1)
    stack = np.empty(MAX_DEPTH, np.int64)
    n_inner = len(tree.boxes) // 2
    farthest = shared[0]
    previous = 0
    for leaf in leaves[task * LEAVES_PER_TASK : (task + 1) * LEAVES_PER_TASK]:
        start, stop = points_under(leaf, queries.n)
        if start >= stop:
            continue
        is_repeat = previous > 0 and _repeats(queries, leaf, previous)
        previous = leaf
        if is_repeat:
            continue
        nearest = far
        stack[0] = 1
        depth = 1
        while depth:
            depth -= 1
            node = stack[depth]
            gaps = box_distances(tree, node, queries, start, metric, rounding)
            # A query with a neighbour within `farthest` cannot raise it, so its search is over.
            hopeful = (gaps < nearest) & (nearest > farthest)
            if not bits(hopeful):
                continue
            if node < n_inner:
                near = nearer_child(tree, node, queries, start, metric, hopeful)
                stack[depth] = near ^ 1  # Its sibling.
                stack[depth + 1] = near
                depth += 2
                continue
            first, last = points_under(node, tree.n)
            for k in range(first, last):
                nearest = lesser(point_distances(tree, k, queries, start, metric, rounding), nearest)
        farthest = max(farthest, largest(nearest))
    found[task] = farthest
    shared[0] = max(shared[0], farthest)  # A value lost in a race only prunes less.


@kernel
def farthest_query(
    queries: KdTree, leaves: ndarray, tree: KdTree, metric: Formula, distance_type: ndarray, at_least: float
) -> float:
    """The greatest distance from a point in the ``leaves`` of ``queries`` to ``tree``, or ``at_least``."""
    found = np.empty((len(leaves) + LEAVES_PER_TASK - 1) // LEAVES_PER_TASK)
    shared = np.full(1, at_least)
    parallel_for(
        _farthest_task, len(found), (queries, leaves, tree, metric, distance_type, shared, found), True
    )
    return found.max()


@helper
def _pairs_task(
    task: int,
    tree: KdTree,
    leaves: ndarray,
    metric: Formula,
    distance_type: ndarray,
    limit: float,
    places: ndarray,
    pairs: ndarray,
) -> None:
    rounding = stack_vectors(sixteen(distance_type, 0), 1)
    stack = np.empty(MAX_DEPTH, np.int64)
    n_inner = len(tree.boxes) // 2
    for k in range(task * LEAVES_PER_TASK, min(len(leaves), (task + 1) * LEAVES_PER_TASK)):
        start, stop = points_under(leaves[k], tree.n)
        if start >= stop:
            continue
        place = places[k]
        stack[0] = 1
        depth = 1
        while depth:
            depth -= 1
            node = stack[depth]
            first, last = points_under(node, tree.n)
            if last <= start or not bits(box_distances(tree, node, tree, start, metric, rounding) <= limit):
                continue
            if node < n_inner:
                stack[depth] = 2 * node + 1
                stack[depth + 1] = 2 * node
                depth += 2
                continue
            for other in range(first, last):
                earlier_lanes = (1 << min(other - start, LEAF)) - 1  # Each pair counts once.
                close = earlier_lanes & bits(
                    point_distances(tree, other, tree, start, metric, rounding) <= limit
                )
                if not len(pairs):
                    place += count_bits(close)
                    continue
                while close:
                    u = np.int64(tree.names[start + lowest_bit(close)])
                    v = np.int64(tree.names[other])
                    pairs[place] = min(u, v) * tree.n + max(u, v)
                    place += 1
                    close &= close - 1
        places[k] = place


@kernel
def close_pairs(
    tree: KdTree,
    leaves: ndarray,
    metric: Formula,
    distance_type: ndarray,
    limit: float,
    places: ndarray,
    pairs: ndarray,
) -> None:
    """List each pair within ``limit`` whose earlier point is in one of the ``leaves``.

    The rows u < v are written as ``u * n + v``. Those of ``leaves[k]`` go to ``pairs`` from ``places[k]`` on,
    which moves past them. With empty ``pairs`` only the places move, which counts the pairs.
    """
    n_tasks = (len(leaves) + LEAVES_PER_TASK - 1) // LEAVES_PER_TASK
    parallel_for(_pairs_task, n_tasks, (tree, leaves, metric, distance_type, limit, places, pairs), True)
