"""Distances from a whole leaf of queries, one in each lane, to a point of a k-d tree or to a node's box.

In every function, ``queries`` is a tree, perhaps the same as ``tree``, and the leaf begins at its point
``start``. ``rounding`` is room for one vector of the type that distances are stored in.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from numtopo.geometry.formulas import Formula, RescaledEuclidean
from numtopo.geometry.formulas_cpu import LEAST_SUM, RESCALING, add_term_of, finish_total_of
from numtopo.geometry.kd.tree_cpu import HIGH, LOW, KdTree
from numtopo.runtime.jit import inline
from numtopo.runtime.variants import class_test
from numtopo.runtime.vectors import greater, load, sixteen, smallest, sqrt, store, where
from numtopo.runtime.views import item

_is_rescaled = class_test(RescaledEuclidean)


@inline
def _box_total(tree: KdTree, node: int, queries: KdTree, start: int, metric: Formula, factor: float) -> Any:
    """The formula's total for the nearest place in the box, with each difference multiplied by ``factor``."""
    add_term = add_term_of(metric)
    zero = sixteen(tree.coordinates, 0)
    total = zero
    for feature in range(len(tree.coordinates)):
        x = load(zero, queries.coordinates, (feature, start))
        below = item(tree.boxes, (node, feature, LOW)) - x
        above = x - item(tree.boxes, (node, feature, HIGH))
        gap = greater(greater(below, above), zero)
        total = add_term(total, 0.0, gap * factor)
    return total


@inline
def _point_total(tree: KdTree, k: int, queries: KdTree, start: int, metric: Formula, factor: float) -> Any:
    """The formula's total for the tree's point k, with each difference multiplied by ``factor``."""
    add_term = add_term_of(metric)
    zero = sixteen(tree.coordinates, 0)
    total = zero
    for feature in range(len(tree.coordinates)):
        x = load(zero, queries.coordinates, (feature, start))
        difference = x - item(tree.coordinates, (feature, k))
        total = add_term(total, 0.0, difference * factor)
    return total


@inline
def _rescaled_root(total: Any, enlarged: Any, shrunk: Any) -> Any:
    """The root of ``total`` or, where that is out of range, of the same sum in a unit that suits it."""
    root = where(total < LEAST_SUM, sqrt(enlarged) / RESCALING, sqrt(total))
    return where(total == np.inf, sqrt(shrunk) * RESCALING, root)


@inline
def _as_stored(total: Any, metric: Formula, rounding: ndarray) -> Any:
    """The distance that the distance kernel would store for this total."""
    finish_total = finish_total_of(metric)
    store(finish_total(total, metric), rounding, (0, 0))
    return load(total, rounding, (0, 0))


@inline
def box_distances(
    tree: KdTree, node: int, queries: KdTree, start: int, metric: Formula, rounding: ndarray
) -> Any:
    """To a node's box. They round as the distances do, so they are never above those to the node's points."""
    total = _box_total(tree, node, queries, start, metric, 1.0)
    if _is_rescaled(metric):
        enlarged = _box_total(tree, node, queries, start, metric, RESCALING)
        shrunk = _box_total(tree, node, queries, start, metric, 1 / RESCALING)
        total = _rescaled_root(total, enlarged, shrunk)
    return _as_stored(total, metric, rounding)


@inline
def point_distances(
    tree: KdTree, k: int, queries: KdTree, start: int, metric: Formula, rounding: ndarray
) -> Any:
    """To the tree's point k, with the bits of the distance matrix."""
    total = _point_total(tree, k, queries, start, metric, 1.0)
    if _is_rescaled(metric):
        enlarged = _point_total(tree, k, queries, start, metric, RESCALING)
        shrunk = _point_total(tree, k, queries, start, metric, 1 / RESCALING)
        total = _rescaled_root(total, enlarged, shrunk)
    return _as_stored(total, metric, rounding)


@inline
def nearer_child(tree: KdTree, node: int, queries: KdTree, start: int, metric: Formula, lanes: Any) -> int:
    """The child of ``node`` to search first: the one that is nearest to any query in the mask ``lanes``."""
    far = sixteen(tree.coordinates, np.inf)
    left = 2 * node
    right = left + 1
    to_left = smallest(where(lanes, _box_total(tree, left, queries, start, metric, 1.0), far))
    to_right = smallest(where(lanes, _box_total(tree, right, queries, start, metric, 1.0), far))
    if _is_rescaled(metric) and to_left == to_right:  # Both sums may be out of range.
        factor = RESCALING if to_left < LEAST_SUM else 1 / RESCALING
        to_left = smallest(where(lanes, _box_total(tree, left, queries, start, metric, factor), far))
        to_right = smallest(where(lanes, _box_total(tree, right, queries, start, metric, factor), far))
    return right if to_right < to_left else left
