"""The k nearest points in a k-d tree (Friedman, Bentley and Finkel, 1977), for a leaf of 16 queries at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.geometry.formulas import Formula
from numtopo.geometry.kd.bounds_cpu import box_distances, nearer_child, point_distances
from numtopo.geometry.kd.tree_cpu import LEAF, LEAVES_PER_TASK, MAX_DEPTH, KdTree, points_under
from numtopo.geometry.neighbors.lists_cpu import Neighbors
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import borrowing, helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, load, sixteen, store, where
from numtopo.runtime.views import item, stack_vectors

_NO_NAME = 2**31 - 1


class _LeafLists(NamedTuple):
    """The lists of a leaf's queries: a row for each place, and a column for each query."""

    names: ndarray
    distances: ndarray


@inline
def _precedes(distances: Any, name: int, lists: _LeafLists, place: int) -> Any:
    """For each query, whether the point ``name`` comes before the entry at ``place``."""
    listed = load(distances, lists.distances, (place, 0))
    listed_names = load(sixteen(lists.names, 0), lists.names, (place, 0))
    return (distances < listed) | ((distances == listed) & (listed_names > name))


@inline
def _insert(lists: _LeafLists, distances: Any, name: int) -> None:
    """Put a point in its place in each list that it belongs on."""
    names = sixteen(lists.names, name)
    place = len(lists.names) - 1
    enters = _precedes(distances, name, lists, place)
    while bits(enters):
        new_distances = where(enters, distances, load(distances, lists.distances, (place, 0)))
        new_names = where(enters, names, load(names, lists.names, (place, 0)))
        if place == 0:
            store(new_distances, lists.distances, (0, 0))
            store(new_names, lists.names, (0, 0))
            return
        # Where the point also precedes the entry above, that entry moves down here.
        enters = _precedes(distances, name, lists, place - 1)
        above = (place - 1, 0)
        store(
            where(enters, load(distances, lists.distances, above), new_distances), lists.distances, (place, 0)
        )
        store(where(enters, load(names, lists.names, above), new_names), lists.names, (place, 0))
        place -= 1


@borrowing
def _search_under(
    root: int, tree: KdTree, start: int, metric: Formula, rounding: ndarray, stack: ndarray, lists: _LeafLists
) -> None:
    """Offer the points under ``root`` to the leaf of queries at point ``start``."""
    n_inner = len(tree.boxes) // 2
    stack[0] = root
    depth = 1
    while depth:
        depth -= 1
        node = item(stack, depth)
        gaps = box_distances(tree, node, tree, start, metric, rounding)
        hopeful = _precedes(gaps, item(tree.first_names, node), lists, len(lists.names) - 1)
        if not bits(hopeful):
            continue
        if node < n_inner:
            near = nearer_child(tree, node, tree, start, metric, hopeful)
            stack[depth] = near ^ 1  # Its sibling.
            stack[depth + 1] = near
            depth += 2
            continue
        first, last = points_under(node, tree.n)
        for point in range(first, last):
            _insert(
                lists, point_distances(tree, point, tree, start, metric, rounding), item(tree.names, point)
            )


@helper
def _leaves_task(task: int, tree: KdTree, leaves: ndarray, metric: Formula, out: Neighbors) -> None:
    k = out.rows.shape[1]
    lists = _LeafLists(np.empty((k, LEAF), np.int32), np.empty((k, LEAF), tree.coordinates.dtype))
    rounding = stack_vectors(sixteen(out.distances, 0), 1)
    stack = np.empty(MAX_DEPTH, np.int64)
    for leaf in leaves[task * LEAVES_PER_TASK : (task + 1) * LEAVES_PER_TASK]:
        start, stop = points_under(leaf, tree.n)
        if start >= stop:
            continue
        lists.names[:] = _NO_NAME
        lists.distances[:] = np.inf
        _search_under(leaf, tree, start, metric, rounding, stack, lists)
        ancestor = leaf
        while ancestor > 1:  # Nearer parts of the tree come first.
            _search_under(ancestor ^ 1, tree, start, metric, rounding, stack, lists)
            ancestor //= 2
        for lane in range(stop - start):
            row = tree.names[start + lane]
            for place in range(k):
                out.rows[row, place] = lists.names[place, lane]
                out.distances[row, place] = lists.distances[place, lane]


@kernel
def search_leaves(tree: KdTree, leaves: ndarray, metric: Formula, out: Neighbors) -> None:
    """Find the nearest points of the tree, themselves included, for those in some of its ``leaves``.

    out: a list for each point of the tree, by its true number. Those of the leaves' points are written.
    """
    parallel_for(_leaves_task, ceil_divide(len(leaves), LEAVES_PER_TASK), (tree, leaves, metric, out), True)
