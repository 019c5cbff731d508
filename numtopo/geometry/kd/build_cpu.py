"""Building a k-d tree, a level at a time, by splitting each node at the median of its box's widest side.

A split sorts one integer *key* for each point: the upper half holds its coordinate, rounded, and the lower
half its present place. Rounding can only make the boxes overlap a little, since they are measured afterwards.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from numtopo.geometry.kd.tree_cpu import HIGH, LEAF, LOW, NO_NAME, ROOT, KdTree, points_under
from numtopo.runtime.jit import borrowing, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import greater, highest_bit, largest, lesser, load, sixteen, smallest
from numtopo.runtime.views import item

_TASKS_PER_LEVEL = 64
_PLACE_BITS = 32
_PLACE_MASK = 2**_PLACE_BITS - 1
_COORDINATE_BITS = 31
_RANDOM_MULTIPLIER = 6364136223846793005  # Of Knuth's linear congruential generator.

# In a kernel these are casts. An unsigned index spares the test for a negative one.
_unsigned: Any = np.uint64
_signed: Any = np.int64

# A step of `_split_task` is pasted into it before compiling, so that its loops are optimised only once.
_step = inline(inline="always")


@_step
def _describe(tree: KdTree, node: int, start: int, stop: int) -> int:
    """Set the box and the first name of the node that holds these points, and return its widest feature."""
    infinity = sixteen(tree.coordinates, np.inf)
    widest = 0
    widest_extent = 0.0
    for feature in range(len(tree.coordinates)):
        least = infinity
        greatest = 0 - infinity
        for k in range(start, stop, LEAF):
            values = load(infinity, tree.coordinates, (feature, k))
            least = lesser(values, least)
            greatest = greater(values, greatest)
        low = smallest(least)
        high = largest(greatest)
        tree.boxes[node, feature, LOW] = low
        tree.boxes[node, feature, HIGH] = high
        if high - low > widest_extent:
            widest = feature
            widest_extent = high - low
    first_name = NO_NAME
    for k in range(start, stop):
        first_name = min(first_name, item(tree.names, k))
    tree.first_names[node] = first_name
    return widest


@inline
def _ordinal(value: float) -> Any:
    """Half the signed count of the floats from zero to ``value``, so that differences cannot overflow."""
    count = np.float64(abs(value)).view(np.int64) >> 1
    return count if value >= 0 else -count


@_step
def _make_keys(tree: KdTree, node: int, feature: int, start: int, stop: int, keys: ndarray) -> None:
    """Keys count floats and not length, so that one far point does not give all others the same key."""
    origin = _ordinal(tree.boxes[node, feature, LOW])
    span = _ordinal(tree.boxes[node, feature, HIGH]) - origin
    span_bits = highest_bit(max(span, 1)) + 1
    dropped_bits = max(0, span_bits - _COORDINATE_BITS)
    for k in range(start, stop):
        rounded = (_ordinal(item(tree.coordinates, (feature, k))) - origin) >> dropped_bits
        keys[_unsigned(k)] = (rounded << _PLACE_BITS) | k


@borrowing
def _select(keys: ndarray, low: int, high: int, middle: int) -> None:
    """Hoare's quickselect: bring the least of the distinct ``keys[low:high]`` before ``middle``."""
    seed = high
    while low < middle < high:
        # The pivot is the median of three keys, one from each third, at a pseudo-random offset.
        seed = (seed * _RANDOM_MULTIPLIER + 1) & 0x7FFFFFFFFFFFFFFF
        third = max(1, (high - low) // 3)
        place = low + (seed >> 33) % third
        x = keys[place]
        y = keys[min(place + third, high - 1)]
        z = keys[min(place + 2 * third, high - 1)]
        pivot = max(min(x, y), min(max(x, y), z))

        # Lomuto's partition. Always swapping, and adding the comparison, keeps the loop free of branches.
        split = _unsigned(low)
        for k in range(_unsigned(low), _unsigned(high)):
            key = keys[k]
            keys[k] = keys[split]
            keys[split] = key
            split += _unsigned(key < pivot)

        if _signed(split) <= middle:
            low = _signed(split)
        else:
            high = _signed(split)


@_step
def _reorder(tree: KdTree, start: int, stop: int, keys: ndarray, spare: ndarray) -> None:
    """Put these points in the order of their keys. float64, the type of ``spare``, also holds any name."""
    coordinates = tree.coordinates
    first = _unsigned(start)
    last = _unsigned(stop)
    for feature in range(len(coordinates)):
        for k in range(first, last):
            spare[k] = item(coordinates, (feature, keys[k] & _PLACE_MASK))
        for k in range(first, last):
            coordinates[feature, k] = spare[k]
        if stop == tree.n:  # The padding repeats the last point, which may be another one.
            for k in range(stop, coordinates.shape[1]):
                coordinates[feature, k] = coordinates[feature, stop - 1]
    for k in range(first, last):
        spare[k] = item(tree.names, keys[k] & _PLACE_MASK)
    for k in range(first, last):
        tree.names[k] = spare[k]


@borrowing
def _split_task(task: int, tree: KdTree, first_node: int, count: int, keys: ndarray, spare: ndarray) -> None:
    """Describe and split ``count`` nodes of the level that begins at ``first_node``."""
    for node in range(first_node + task * count, first_node + (task + 1) * count):
        start, stop = points_under(node, tree.n)
        widest = _describe(tree, node, start, stop)
        if stop - start > LEAF:
            _, middle = points_under(2 * node, tree.n)
            _make_keys(tree, node, widest, start, stop, keys)
            _select(keys, start, stop, middle)
            _reorder(tree, start, stop, keys, spare)


@kernel
def build(tree: KdTree) -> None:
    """Reorder the tree's ``coordinates`` and ``names``, and fill its ``boxes`` and ``first_names``."""
    keys = np.empty(tree.n, np.int64)
    spare = np.empty(tree.n, np.float64)
    first_node = ROOT  # A level that begins at node k has k nodes.
    while first_node < len(tree.boxes):
        n_tasks = min(first_node, _TASKS_PER_LEVEL)
        parallel_for(_split_task, n_tasks, (tree, first_node, first_node // n_tasks, keys, spare), True)
        first_node *= 2
