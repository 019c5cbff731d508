"""Lists of the nearest rows found so far, filled from each block of distances while it is in the cache.

A list is ordered by distance and then by row number, so it does not depend on the order of the offers.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.geometry.distances_cpu import distance_strip
from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cpu import STRIP_ROWS, THREADED_TERMS, TILE_ROWS
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import borrowing, helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, count_bits, lesser, load, lowest_bit, narrow, sixteen, store, wide
from numtopo.runtime.views import flipped, item, prefetch, stack_vectors, window

NOBODY = 2**62  # The row number in a place that is still empty. Its distance is infinite.
BLOCK_COLUMNS = 512  # A strip of so many distances fits the L2 cache.
_PADDING = 16  # Keeps the rows of a block from sharing their places in the cache.
_SELECTION_COST = 8  # For each distance, in terms of the tile.


class Neighbors(NamedTuple):
    """For each of n queries, k rows, nearest first.

    Attributes
    ----------
    rows : ndarray of int64, shape (n, k)
        The neighbours' row numbers.
    distances : ndarray, shape (n, k)
        The distances to them.
    """

    rows: ndarray
    distances: ndarray


@inline
def _precedes(distance: float, row: int, lists: Neighbors, query: int, place: int) -> bool:
    listed = item(lists.distances, (query, place))
    return distance < listed or (distance == listed and row < item(lists.rows, (query, place)))


@inline
def insert(lists: Neighbors, query: int, distance: float, row: int) -> None:
    """Put ``row`` in its place in the list of ``query``, unless it comes after the last."""
    place = lists.rows.shape[1] - 1
    if not _precedes(distance, row, lists, query, place):
        return
    distances = sixteen(lists.distances, 0)
    rows = sixteen(lists.rows, 0)
    while place >= len(rows) and _precedes(distance, row, lists, query, place - len(rows)):
        place -= len(rows)  # A long list moves a vector at a time.
        store(load(distances, lists.distances, (query, place)), lists.distances, (query, place + 1))
        store(load(rows, lists.rows, (query, place)), lists.rows, (query, place + 1))
    while place > 0 and _precedes(distance, row, lists, query, place - 1):
        lists.distances[query, place] = item(lists.distances, (query, place - 1))
        lists.rows[query, place] = item(lists.rows, (query, place - 1))
        place -= 1
    lists.distances[query, place] = distance
    lists.rows[query, place] = row


@inline
def _kth_smallest(values: Any, k: int, room: ndarray) -> float:
    """The k-th smallest lane of a vector: the least that has k lanes at or below it."""
    store(values, room, (0, 0))
    least = room.dtype.type(np.inf)
    for lane in range(len(values)):
        value = item(room, (0, lane))
        least = min(least, value if count_bits(bits(values <= value)) >= k else least)
    return least


@inline
def _offer_row(block: ndarray, i: int, names: ndarray, left: int, lists: Neighbors, query: int) -> None:
    """Offer the rows ``names[left:]``, at the distances ``block[i]``, to the list of ``query``."""
    width = block.shape[1]
    k = lists.rows.shape[1]
    limit = item(lists.distances, (query, k - 1))
    absent = wide(block, np.nan)  # Fails every comparison.
    minima = wide(block, np.inf)
    for j in range(0, width, len(absent)):
        minima = lesser(load(absent, block, (i, j), width - j), minima)
    loses_ties = item(names, left) > item(lists.rows, (query, k - 1))
    hopeful = bits(minima < limit) if loses_ties else bits(minima <= limit)
    if not hopeful:
        return
    if count_bits(hopeful) > 2 * k:
        # Each lane's minimum is another row's distance, so k of them bound the list. Few rows pass that bound.
        limit = _kth_smallest(minima, k, stack_vectors(absent, 1))
    for j in range(0, width, len(absent)):
        passed = bits(load(absent, block, (i, j), width - j) <= limit)
        while passed:
            column = j + lowest_bit(passed)
            insert(lists, query, item(block, (i, column)), item(names, left + column))
            passed &= passed - 1


@helper
def _offer_strip(
    strip: ndarray,
    asking: ndarray,
    references: ndarray,
    names: ndarray,
    metric: Formula,
    lists: Neighbors,
    room: ndarray,
) -> None:
    """Offer all ``references`` to the queries ``asking``, whose coordinates are the rows of ``strip``."""
    for left in range(0, len(references), BLOCK_COLUMNS):
        columns = window(references, left, 0, BLOCK_COLUMNS, references.shape[1])
        block = window(room, 0, 0, len(strip), len(columns))
        distance_strip(flipped(strip, False), columns, block, metric)
        for i in range(len(strip)):
            _offer_row(block, i, names, left, lists, item(asking, i))


@borrowing
def _gather(rows: ndarray, chosen: ndarray, out: ndarray) -> None:
    """``out[:] = rows[chosen]``."""
    zero = narrow(rows, 0)
    width = rows.shape[1]
    for i in range(len(chosen)):
        prefetch(rows, (item(chosen, min(i + 8, len(chosen) - 1)), 0), 192)
        for j in range(0, width, len(zero)):
            store(load(zero, rows, (item(chosen, i), j), width - j), out, (i, j), width - j)


@helper
def _offer_task(
    task: int,
    height: int,
    queries: ndarray,
    asking: ndarray,
    references: ndarray,
    names: ndarray,
    metric: Formula,
    lists: Neighbors,
) -> None:
    own = asking[task * height : (task + 1) * height]
    strip = np.empty((len(own), queries.shape[1]), queries.dtype)
    _gather(queries, own, strip)
    room = np.empty((len(own), BLOCK_COLUMNS + _PADDING), lists.distances.dtype)
    _offer_strip(strip, own, references, names, metric, lists, room)


@kernel
def offer(
    queries: ndarray, asking: ndarray, references: ndarray, names: ndarray, metric: Formula, lists: Neighbors
) -> None:
    """Offer each row of ``references`` to some of the queries.

    queries: (n, d), in. asking: the distinct queries to serve, at least one.
    references: (m, d), in. names: (m,), their row numbers, ascending. None may be on those lists yet.
    lists: one for each of the n queries, in and out.
    """
    n_strips = 2 * ceil_divide(len(asking), 2 * STRIP_ROWS)  # An even number is shared more evenly.
    height = TILE_ROWS * ceil_divide(len(asking), n_strips * TILE_ROWS)
    n_terms = len(asking) * len(references) * (queries.shape[1] + _SELECTION_COST)
    arguments = (height, queries, asking, references, names, metric, lists)
    parallel_for(_offer_task, ceil_divide(len(asking), height), arguments, n_terms > THREADED_TERMS // 2)


@helper
def _matrix_task(task: int, matrix: ndarray, names: ndarray, lists: Neighbors) -> None:
    _offer_row(flipped(matrix, False), task, names, 0, lists, task)


@kernel
def offer_matrix(matrix: ndarray, names: ndarray, lists: Neighbors) -> None:
    """As ``offer``, for given distances: ``matrix[i, j]`` is that from query i to the row ``names[j]``."""
    parallel_for(_matrix_task, len(matrix), (matrix, names, lists), matrix.size > THREADED_TERMS // 16)
