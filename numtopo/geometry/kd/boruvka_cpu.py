"""The search of a Borůvka round in a k-d tree: each query's nearest point in another component.

The pruning by component is that of March, Ram and Gray (2010). Here a whole leaf of queries walks the tree
together, one in each lane, and enters a node if any of them needs it. Of equally near points the one with the
least name wins, so that ties go as they do in a distance matrix.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.geometry.formulas import Formula
from numtopo.geometry.kd.bounds_cpu import box_distances, nearer_child, point_distances
from numtopo.geometry.kd.tree_cpu import (
    LEAF,
    LEAVES_PER_TASK,
    MAX_DEPTH,
    NO_NAME,
    ROOT,
    KdTree,
    points_under,
    sibling,
)
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, highest_bit, load, sixteen, store, where
from numtopo.runtime.views import item, stack_vectors

_MIXED = -1  # The label of a node with points of several components.
_NO_REACH = -1  # No distance is within it.

# A query looks this many times as far as its component needs. That gives a bound which lasts for later rounds.
_OVERREACH = 2


class _Round(NamedTuple):
    """What the tasks of one search share."""

    labels: ndarray  # For each point, padded to whole leaves: its component's root.
    node_labels: ndarray  # For each node: the label of all its points, or _MIXED.
    is_query: ndarray  # For each point, padded: 1 or 0.
    bounds: ndarray  # For each root: the length of the shortest edge known to leave its component.
    lengths: ndarray  # The results, as in `nearest_outside`.
    others: ndarray


@inline
def _set_reaches(state: _Round, start: int, reaches: ndarray) -> None:
    """How far each point of the leaf at ``start`` looks."""
    for lane in range(LEAF):
        if state.is_query[start + lane]:
            reaches[0, lane] = _OVERREACH * state.bounds[state.labels[start + lane]]
        else:
            reaches[0, lane] = _NO_REACH


@inline
def _stack_from_leaf(leaf: int, stack: ndarray) -> int:
    """Stack the whole tree so that near parts come off first: the leaf, its sibling, its parent's, and so on.

    Returns the height of the stack.
    """
    node = leaf
    while node != ROOT:
        stack[highest_bit(node) - 1] = sibling(node)
        node >>= 1
    level = highest_bit(leaf)
    stack[level] = leaf
    return level + 1


@inline
def _record(state: _Round, start: int, stop: int, reaches: ndarray, nearest: ndarray) -> None:
    """Keep the results of a leaf's queries. For one that found nobody, its reach is a bound from below."""
    for k in range(start, stop):
        if state.is_query[k]:
            state.lengths[k] = reaches[0, k - start]
            if nearest[0, k - start] != NO_NAME:
                state.others[k] = nearest[0, k - start]
                # Threads may race here, but each value is the length of a real edge, and so a bound.
                root = state.labels[k]
                state.bounds[root] = min(state.bounds[root], state.lengths[k])


@inline
def _walk(tree: KdTree, metric: Formula, state: _Round, leaf: int, stack: ndarray) -> None:
    """Search depth first for the queries of one leaf."""
    start, stop = points_under(leaf, tree.n)
    first_leaf = len(tree.boxes) // 2
    zero = sixteen(tree.coordinates, 0)
    nobody = sixteen(state.labels, NO_NAME)
    rounding = stack_vectors(sixteen(state.lengths, 0), 1)
    reaches = stack_vectors(zero, 1)
    nearest = stack_vectors(nobody, 1)
    _set_reaches(state, start, reaches)

    # For each query: its component, and the length, the name and the number of its best find.
    own = load(nobody, state.labels, start)
    best = load(zero, reaches, (0, 0))
    best_name = nobody
    best_point = nobody

    height = _stack_from_leaf(leaf, stack)
    while height:
        height -= 1
        node = item(stack, height)
        gap = box_distances(tree, node, tree, start, metric, rounding)
        # By distance: a box beyond the best find holds nothing better.
        may_be_nearer = gap < best
        # By name: nor does one just as far, unless it holds an earlier name. This is what makes copies cheap.
        may_win_tie = (gap == best) & (best_name > item(tree.first_names, node))
        # By component: a node that lies wholly in the query's own holds no edge out of it.
        may_be_outside = own != item(state.node_labels, node)
        hopeful = (may_be_nearer | may_win_tie) & may_be_outside
        if not bits(hopeful):
            continue

        if node < first_leaf:
            near = nearer_child(tree, node, tree, start, metric, hopeful)
            stack[height] = sibling(near)
            stack[height + 1] = near
            height += 2
            continue

        first, last = points_under(node, tree.n)
        for k in range(first, last):
            length = point_distances(tree, k, tree, start, metric, rounding)
            name = item(tree.names, k)
            comes_first = (length < best) | ((length == best) & (best_name > name))
            better = comes_first & (own != item(state.labels, k))
            best = where(better, length, best)
            best_name = where(better, name, best_name)
            best_point = where(better, k, best_point)

    store(best, reaches, (0, 0))
    store(best_point, nearest, (0, 0))
    _record(state, start, stop, reaches, nearest)


@helper
def _search_task(task: int, tree: KdTree, metric: Formula, state: _Round) -> None:
    stack = np.empty(MAX_DEPTH, np.int64)
    zero = sixteen(state.is_query, 0)
    n_nodes = len(tree.boxes)
    first = n_nodes // 2 + task * LEAVES_PER_TASK
    for leaf in range(first, min(n_nodes, first + LEAVES_PER_TASK)):
        start, stop = points_under(leaf, tree.n)
        if start < stop and bits(load(zero, state.is_query, start) != 0):
            _walk(tree, metric, state, leaf, stack)


@inline
def _label_nodes(n: int, labels: ndarray, node_labels: ndarray) -> None:
    """Children come before their parents."""
    n_nodes = len(node_labels)
    for node in range(n_nodes - 1, 0, -1):
        start, stop = points_under(node, n)
        label = labels[min(start, n - 1)]  # An empty leaf takes its neighbour's.
        if node >= n_nodes // 2:
            in_leaf = load(sixteen(labels, label), labels, start, stop - start)
            is_uniform = bits(in_leaf != label) == 0
        else:
            is_uniform = node_labels[2 * node] == label and node_labels[2 * node + 1] == label
        node_labels[node] = label if is_uniform else _MIXED


@kernel
def nearest_outside(
    tree: KdTree, metric: Formula, component: ndarray, queries: ndarray, lengths: ndarray, others: ndarray
) -> None:
    """For each of ``queries``, find its first nearest point in another component, or a bound on that distance.

    component : (n,), each point's root. All points are numbered in the tree's order.
    queries : the points that search.
    lengths, others : (n,), each point's last answer, updated at the queries. A query whose component has a
        much shorter edge may leave ``others`` as it is, and put a bound from below in ``lengths``.
    """
    n_padded = len(tree.names)
    n_nodes = len(tree.boxes)
    labels = np.zeros(n_padded, np.int32)
    bounds = np.full(tree.n, np.inf)
    for k in range(tree.n):
        root = component[k]
        labels[k] = root
        if component[others[k]] != root:
            bounds[root] = min(bounds[root], lengths[k])
    is_query = np.zeros(n_padded, np.int32)
    for k in queries:
        is_query[k] = 1
    node_labels = np.empty(n_nodes, np.int32)
    _label_nodes(tree.n, labels, node_labels)

    state = _Round(labels, node_labels, is_query, bounds, lengths, others)
    n_tasks = ceil_divide(n_nodes // 2, LEAVES_PER_TASK)
    parallel_for(_search_task, n_tasks, (tree, metric, state), True)
