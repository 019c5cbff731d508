"""Neighbour ranks in rows of a distance matrix, by counting instead of sorting.

Row i of a block belongs to point ``first + i``. Ties go by index, and a point is not its own
neighbour: its entry is NaN while its row is searched, and NaN precedes nothing.
"""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, lane_sum, load, lowest_bit, narrow, where, wide

_PLAIN_STEPS = 10  # A bisection that takes more has started from an outlier.


@helper
def _rank(row: ndarray, length: float, index: int) -> int:
    """One more than the number of entries that precede an entry ``length`` at ``index``."""
    count = wide(row, 0)
    nothing = wide(row, np.nan)
    for j in range(0, index, len(count)):
        count = where(load(nothing, row, j, index - j) <= length, count + 1, count)
    for j in range(index, len(row), len(count)):
        count = where(load(nothing, row, j, len(row) - j) < length, count + 1, count)
    return int(lane_sum(count)) + 1


@helper
def _bound(row: ndarray, k: int, high: float) -> float:
    """A length with at least ``k`` entries at or below it, and few more unless they are tied.

    It is found by bisection, from the ``high`` length that no entry exceeds.
    """
    low = row.dtype.type(0)
    if _rank(row, low, len(row)) > k:
        return low
    tiny = np.finfo(row.dtype).tiny
    n_steps = 0
    while True:
        middle = row.dtype.type(low + (high - low) / 2)
        n_steps += 1
        if n_steps > _PLAIN_STEPS and high / 4 > max(low, tiny):  # Halve the range of exponents.
            middle = row.dtype.type(np.sqrt(max(low, tiny)) * np.sqrt(high))
        if not low < middle < high:
            return high
        count = _rank(row, middle, len(row)) - 1
        if count < k:
            low = middle
        elif count <= k + k // 4:
            return middle
        else:
            high = middle


@helper
def _nearest_task(i: int, block: ndarray, first: int, diameter: float, neighbours: ndarray) -> None:
    row = block[i]
    k = neighbours.shape[1]
    row[first + i] = np.nan
    bound = _bound(row, k, row.dtype.type(diameter))

    # Gather the candidates: all entries below the bound, and the first k at it.
    lengths = np.empty(3 * k, row.dtype)
    indices = np.empty(3 * k, np.int64)
    nothing = narrow(row, np.nan)
    n_found = 0
    n_tied = 0
    for start in range(0, len(row), len(nothing)):
        within = bits(load(nothing, row, start, len(row) - start) <= bound)
        while within:
            j = start + lowest_bit(within)
            within &= within - 1  # Clears that bit.
            if row[j] == bound:
                n_tied += 1
                if n_tied > k:
                    continue
            lengths[n_found] = row[j]
            indices[n_found] = j
            n_found += 1

    found = lengths[:n_found]
    for candidate in range(n_found):
        rank = _rank(found, found[candidate], candidate)
        if rank <= k:
            neighbours[i, rank - 1] = indices[candidate]
    row[first + i] = 0


@kernel
def nearest(block: ndarray, first: int, diameter: float, neighbours: ndarray) -> None:
    """Find each point's nearest neighbours.

    Parameters
    ----------
    block : (n_rows, n)
        Rows of a distance matrix. They are written to, and restored.
    first
        The point of the block's first row.
    diameter
        The largest distance.
    neighbours : (n_rows, k), out
        The points' indices, from the nearest on.
    """
    parallel_for(_nearest_task, len(block), (block, first, diameter, neighbours), True)


@helper
def _ranks_task(i: int, block: ndarray, first: int, own: ndarray, queries: ndarray, ranks: ndarray) -> None:
    row = block[i]
    row[first + i] = np.nan
    known = np.zeros(len(row), np.uint8)  # The ranks of the point's own neighbours, and 0 for the others.
    for position in range(own.shape[1]):
        known[own[i, position]] = position + 1
    for position in range(queries.shape[1]):
        j = queries[i, position]
        ranks[i, position] = known[j] if known[j] else _rank(row, row[j], j)
    row[first + i] = 0


@kernel
def rank_queries(block: ndarray, first: int, own: ndarray, queries: ndarray, ranks: ndarray) -> None:
    """Find the ranks that given points have among each point's neighbours.

    Parameters
    ----------
    block, first
        As for ``nearest``.
    own : (n_rows, k)
        What ``nearest`` found in this block, with k at most 255. Their ranks need no counting.
    queries : (n_rows, k)
        The points to rank.
    ranks : (n_rows, k), out
        Their ranks, from 1.
    """
    parallel_for(_ranks_task, len(block), (block, first, own, queries, ranks), True)
