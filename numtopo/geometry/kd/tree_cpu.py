"""A k-d tree whose leaves are one vector of 16 points, and its search for a Borůvka round.

Points are numbered in the tree's order. Node 1 is the root, node k has the children 2k and 2k + 1, and
the second half of the nodes are the leaves, some of them empty.
"""

from typing import Any, NamedTuple, get_args

import numpy as np
from numpy import ndarray

from numtopo.geometry.formulas import Formula, RescaledEuclidean
from numtopo.geometry.formulas_cpu import LEAST_SUM, RESCALING, add_term_of, finish_total_of
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.variants import by_class
from numtopo.runtime.vectors import bits, greater, highest_bit, load, sixteen, smallest, sqrt, store, where
from numtopo.runtime.views import item, stack_vectors

LEAF = 16
LEAVES_PER_TASK = 32
MAX_DEPTH = 64
_MIXED = -1
_NO_NAME = 2**31 - 1


class KdTree(NamedTuple):
    n: int  # The number of points.
    coordinates: ndarray  # A row for each feature, padded to whole leaves.
    names: ndarray  # The points' true numbers.
    boxes: ndarray  # For each node and feature, the least and the greatest value.
    first_names: ndarray  # The least name under each node.


@inline
def points_under(node: int, n: int) -> tuple[int, int]:
    depth, n_leaves = highest_bit(node), -(-n // LEAF)
    place = node - (1 << depth)
    return LEAF * (place * n_leaves >> depth), min(n, LEAF * ((place + 1) * n_leaves >> depth))


@helper(_nrt=False)
def _select(keys: ndarray, low: int, high: int, middle: int) -> None:
    """Quickselect on distinct keys, with no branch in its inner loop."""
    seed = high
    while low < middle < high:
        seed = (seed * 6364136223846793005 + 1) & 0x7FFFFFFFFFFFFFFF
        third = max(1, (high - low) // 3)
        a = low + (seed >> 33) % third
        x, y, z = keys[a], keys[min(a + third, high - 1)], keys[min(a + 2 * third, high - 1)]
        pivot, split = max(min(x, y), min(max(x, y), z)), np.uint64(low)
        for k in range(np.uint64(low), np.uint64(high)):
            key = keys[k]
            keys[k], keys[split] = keys[split], key
            split += np.uint64(key < pivot)
        low, high = (np.int64(split), high) if split <= middle else (low, np.int64(split))


@inline
def _ordinal(value: float) -> int:
    """Half the signed count of the floats from zero to ``value``, so that differences cannot overflow."""
    count = np.float64(abs(value)).view(np.int64) >> 1
    return count if value >= 0 else -count


@helper(_nrt=False)
def _split_task(task: int, tree: KdTree, level: int, count: int, keys: ndarray, spare: ndarray) -> None:
    n, coordinates, names, boxes, first_names = tree
    for node in range(level + task * count, level + (task + 1) * count):
        start, stop = points_under(node, n)
        widest, width = 0, 0.0
        for feature in range(len(coordinates)):
            least, most = sixteen(coordinates, np.inf), sixteen(coordinates, np.inf)
            for k in range(start, stop, LEAF):
                values = load(least, coordinates, (feature, k))
                least, most = where(values < least, values, least), where(0 - values < most, 0 - values, most)
            boxes[node, feature, 0], boxes[node, feature, 1] = low, high = smallest(least), -smallest(most)
            widest, width = (feature, high - low) if high - low > width else (widest, width)
        first = _NO_NAME
        for k in range(start, stop):
            first = min(first, item(names, k))
        first_names[node] = first
        if stop - start <= LEAF:
            continue
        # Keys count floats and not length, so that one far point does not give all others the same key.
        origin = _ordinal(boxes[node, widest, 0])
        shift = max(0, highest_bit((_ordinal(boxes[node, widest, 1]) - origin) | 1) - 30)
        for k in range(start, stop):
            keys[np.uint64(k)] = (_ordinal(item(coordinates, (widest, k))) - origin) >> shift << 32 | k
        _select(keys, start, stop, points_under(2 * node, n)[1])
        for feature in range(len(coordinates) + 1):
            for k in range(np.uint64(start), np.uint64(stop)):
                source = keys[k] & 0xFFFFFFFF
                spare[k] = (
                    item(coordinates, (feature, source))
                    if feature < len(coordinates)
                    else item(names, source)
                )
            for k in range(np.uint64(start), np.uint64(stop)):
                if feature < len(coordinates):
                    coordinates[feature, k] = spare[k]
                else:
                    names[k] = spare[k]
        for feature in range(len(coordinates) if stop == n else 0):  # The padding repeats the last point.
            for k in range(n, coordinates.shape[1]):
                coordinates[feature, k] = coordinates[feature, n - 1]


@kernel
def build(tree: KdTree) -> None:
    """Reorder the points by median splits along the widest side, and describe the nodes."""
    keys, spare, level = np.empty(tree.n, np.int64), np.empty(tree.n, np.float64), 1
    while level < len(tree.boxes):
        n_tasks = min(level, 64)
        parallel_for(_split_task, n_tasks, (tree, level, level // n_tasks, keys, spare), True)
        level *= 2


@inline
def _yes() -> bool:
    return True


@inline
def _no() -> bool:
    return False


_is_rescaled = by_class(dict.fromkeys(get_args(Formula), _no) | {RescaledEuclidean: _yes})


@inline
def _length(total: Any, metric: Formula, rounding: ndarray) -> Any:
    """A sum as the distance kernel would store it."""
    store(finish_total_of(metric)(total, metric), rounding, (0, 0))
    return load(total, rounding, (0, 0))


@inline
def _rescaled_root(total: Any, enlarged: Any, shrunk: Any) -> Any:
    """The root of ``total`` or, where that is out of range, of the same sum in a unit that suits it."""
    root = where(total < LEAST_SUM, sqrt(enlarged) / RESCALING, sqrt(total))
    return where(total == np.inf, sqrt(shrunk) * RESCALING, root)


@inline
def _box_sum(tree: KdTree, node: int, queries: KdTree, start: int, metric: Formula, factor: float) -> Any:
    zero = total = sixteen(tree.coordinates, 0)
    for feature in range(len(tree.coordinates)):
        x = load(zero, queries.coordinates, (feature, start))
        below = item(tree.boxes, (node, feature, 0)) - x
        above = x - item(tree.boxes, (node, feature, 1))
        total = add_term_of(metric)(total, 0.0, greater(greater(below, above), zero) * factor)
    return total


@inline
def _point_sum(tree: KdTree, k: int, queries: KdTree, start: int, metric: Formula, factor: float) -> Any:
    zero = total = sixteen(tree.coordinates, 0)
    for feature in range(len(tree.coordinates)):
        difference = load(zero, queries.coordinates, (feature, start)) - item(tree.coordinates, (feature, k))
        total = add_term_of(metric)(total, 0.0, difference * factor)
    return total


@inline
def box_distances(
    tree: KdTree, node: int, queries: KdTree, start: int, metric: Formula, rounding: ndarray
) -> Any:
    """From the leaf of ``queries`` at point ``start`` to a node's box.

    They round as the distances do, so they are never above those to the node's points. ``rounding`` is room
    for a vector of the distances' type.
    """
    total = _box_sum(tree, node, queries, start, metric, 1.0)
    if _is_rescaled(metric)():
        enlarged = _box_sum(tree, node, queries, start, metric, RESCALING)
        total = _rescaled_root(total, enlarged, _box_sum(tree, node, queries, start, metric, 1 / RESCALING))
    return _length(total, metric, rounding)


@inline
def point_distances(
    tree: KdTree, k: int, queries: KdTree, start: int, metric: Formula, rounding: ndarray
) -> Any:
    """As ``box_distances``, to the tree's point k."""
    total = _point_sum(tree, k, queries, start, metric, 1.0)
    if _is_rescaled(metric)():
        enlarged = _point_sum(tree, k, queries, start, metric, RESCALING)
        total = _rescaled_root(total, enlarged, _point_sum(tree, k, queries, start, metric, 1 / RESCALING))
    return _length(total, metric, rounding)


@inline
def nearer_child(tree: KdTree, node: int, queries: KdTree, start: int, metric: Formula, lanes: Any) -> int:
    """The child of ``node`` to search first, for those ``lanes`` of the leaf of ``queries`` at ``start``."""
    far = sixteen(tree.coordinates, np.inf)
    left = smallest(where(lanes, _box_sum(tree, 2 * node, queries, start, metric, 1.0), far))
    right = smallest(where(lanes, _box_sum(tree, 2 * node + 1, queries, start, metric, 1.0), far))
    if _is_rescaled(metric)() and left == right:  # Both sums may be out of range.
        factor = RESCALING if left < LEAST_SUM else 1 / RESCALING
        left = smallest(where(lanes, _box_sum(tree, 2 * node, queries, start, metric, factor), far))
        right = smallest(where(lanes, _box_sum(tree, 2 * node + 1, queries, start, metric, factor), far))
    return 2 * node + 1 if right < left else 2 * node


@helper
def _search_task(
    task: int,
    tree: KdTree,
    metric: Formula,
    labels: ndarray,
    node_labels: ndarray,
    asked: ndarray,
    bounds: ndarray,
    lengths: ndarray,
    others: ndarray,
) -> None:
    n, coordinates, names, _, first_names = tree
    n_inner = len(node_labels) // 2
    zero, nobody = sixteen(coordinates, 0), sixteen(labels, _NO_NAME)
    rounding = stack_vectors(sixteen(lengths, 0), 1)
    limits, chosen, stack = stack_vectors(zero, 1), stack_vectors(nobody, 1), np.empty(MAX_DEPTH, np.int64)
    for leaf in range(
        n_inner + task * LEAVES_PER_TASK, min(2 * n_inner, n_inner + (task + 1) * LEAVES_PER_TASK)
    ):
        start, stop = points_under(leaf, n)
        if start >= stop or not bits(load(nobody, asked, start) != 0):
            continue
        for lane in range(LEAF):
            # Looking further than the component needs now gives a bound that lasts for later rounds.
            limits[0, lane] = 2 * bounds[labels[start + lane]] if asked[start + lane] else -1
        own, best, best_name, other = load(nobody, labels, start), load(zero, limits, (0, 0)), nobody, nobody
        node = leaf
        while node > 1:  # The leaf comes first, and then the siblings of its ancestors from below.
            stack[highest_bit(node) - 1], node = node ^ 1, node >> 1
        depth = highest_bit(leaf) + 1
        stack[depth - 1] = leaf
        while depth:
            depth -= 1
            node = item(stack, depth)
            gap = box_distances(tree, node, tree, start, metric, rounding)
            hopeful = (gap < best) | ((gap == best) & (best_name > item(first_names, node)))
            hopeful = hopeful & (own != item(node_labels, node))
            if not bits(hopeful):
                continue
            if node < n_inner:
                near = nearer_child(tree, node, tree, start, metric, hopeful)
                stack[depth], stack[depth + 1], depth = near ^ 1, near, depth + 2
                continue
            first, last = points_under(node, n)
            for k in range(first, last):
                length = point_distances(tree, k, tree, start, metric, rounding)
                name = item(names, k)
                better = ((length < best) | ((length == best) & (best_name > name))) & (
                    own != item(labels, k)
                )
                best, best_name, other = (
                    where(better, length, best),
                    where(better, name, best_name),
                    where(better, k, other),
                )
        store(best, limits, (0, 0))
        store(other, chosen, (0, 0))
        for k in range(start, stop):
            if asked[k]:
                lengths[k] = limits[0, k - start]
                if chosen[0, k - start] != _NO_NAME:
                    others[k] = chosen[0, k - start]
                    # Threads may race here, but each value is the length of a real edge, and so a bound.
                    bounds[labels[k]] = min(bounds[labels[k]], lengths[k])


@kernel
def nearest_outside(
    tree: KdTree, metric: Formula, component: ndarray, queries: ndarray, lengths: ndarray, others: ndarray
) -> None:
    """For each of ``queries``, set the distance to its first nearest point in another component, or a bound."""
    n, n_nodes = len(component), len(tree.boxes)
    labels, asked = np.zeros(len(tree.names), np.int32), np.zeros(len(tree.names), np.int32)
    bounds, node_labels = np.full(n, np.inf), np.empty(n_nodes, np.int32)
    for k in range(n):
        labels[k] = root = component[k]
        if component[others[k]] != root:
            bounds[root] = min(bounds[root], lengths[k])
    for k in queries:
        asked[k] = 1
    for node in range(n_nodes - 1, 0, -1):
        start, stop = points_under(node, n)
        label = labels[min(start, n - 1)]
        if 2 * node >= n_nodes:
            uniform = bits(load(sixteen(labels, label), labels, start, stop - start) != label) == 0
        else:
            uniform = node_labels[2 * node] == label and node_labels[2 * node + 1] == label
        node_labels[node] = label if uniform else _MIXED
    n_tasks = -(-n_nodes // (2 * LEAVES_PER_TASK))
    parallel_for(
        _search_task, n_tasks, (tree, metric, labels, node_labels, asked, bounds, lengths, others), True
    )
