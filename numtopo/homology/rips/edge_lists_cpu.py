"""Picking edges from a matrix of distances, and sorting them."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import borrowing, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, count_bits, load, lowest_bit, narrow
from numtopo.runtime.views import item

_ROWS_PER_TASK = 16
_THREADED_FROM = 50_000  # Entries of a block.
_MOVES_PER_EDGE = 4  # Past this, an insertion sort gives way to a proper one.


@borrowing
def _pick_task(
    task: int,
    block: ndarray,
    top: int,
    low: float,
    high: float,
    starts: ndarray,
    edges: ndarray,
    lengths: ndarray,
) -> None:
    """Write some rows' edges from ``starts[task]`` on. With no room for edges, leave their count there."""
    nothing = narrow(block, np.nan)
    width = block.shape[1]
    only_counts = len(edges) == 0
    count = 0 if only_counts else starts[task]
    for i in range(task * _ROWS_PER_TASK, min(len(block), (task + 1) * _ROWS_PER_TASK)):
        for start in range(i + 1, width, len(nothing)):
            values = load(nothing, block, (i, start), width - start)
            picked = bits((values > low) & (values <= high))
            if only_counts:
                count += count_bits(picked)
                continue
            while picked:
                j = start + lowest_bit(picked)
                place = np.uint64(count)
                edges[place, 0] = top + i
                edges[place, 1] = top + j
                lengths[place] = abs(item(block, (i, j)))  # The bits of −0.0 would sort first.
                count += 1
                picked &= picked - 1
    starts[task] = count


@kernel
def pick_edges(block: ndarray, top: int, low: float, high: float) -> tuple[ndarray, ndarray]:
    """The edges with lengths in (low, high], in the order of their vertices, and those lengths.

    ``block`` is a part of the distance matrix whose corner lies on the diagonal at (top, top).
    """
    n_tasks = ceil_divide(len(block), _ROWS_PER_TASK)
    starts = np.empty(n_tasks, np.int64)
    total = 0
    for _ in range(2):  # The first pass counts the edges, and the second writes them.
        edges = np.empty((total, 2), np.int32)
        lengths = np.empty(total, block.dtype)
        arguments = (block, top, low, high, starts, edges, lengths)
        parallel_for(_pick_task, n_tasks, arguments, block.size > _THREADED_FROM)
        total = 0
        for task in range(n_tasks):
            count = starts[task]
            starts[task] = total
            total += count
    return edges, lengths


@kernel
def sort_keys(lengths: ndarray, place_mask: int) -> ndarray:
    """Integers that sort nearly as the ``lengths`` do: their bits, with their places in the ``place_mask``."""
    keys = np.empty(len(lengths), np.int64)
    for place in range(len(lengths)):
        leading_bits = np.float64(lengths[place]).view(np.int64) & ~place_mask
        keys[place] = leading_bits | place
    return keys


@kernel
def take_sorted(
    keys: ndarray, place_mask: int, edges: ndarray, lengths: ndarray
) -> tuple[ndarray, ndarray, bool]:
    """The ``edges`` and ``lengths`` in the order of their sorted ``keys``, and whether that order is exact.

    The keys lack the lengths' last bits, which an insertion sort makes up for if it has little to do.
    """
    new_edges = np.empty((len(keys), 2), edges.dtype)
    new_lengths = np.empty(len(keys), lengths.dtype)
    moves_left = _MOVES_PER_EDGE * len(keys)
    for k in range(len(keys)):
        source = keys[k] & place_mask
        length = item(lengths, source)
        place = k
        while place and moves_left and item(new_lengths, place - 1) > length:
            for side in range(2):
                new_edges[place, side] = new_edges[place - 1, side]
            new_lengths[place] = new_lengths[place - 1]
            place -= 1
            moves_left -= 1
        u, v = item(edges, (source, 0)), item(edges, (source, 1))
        new_edges[np.uint64(place), 0] = u
        new_edges[np.uint64(place), 1] = v
        new_lengths[np.uint64(place)] = length
    return new_edges, new_lengths, moves_left > 0
