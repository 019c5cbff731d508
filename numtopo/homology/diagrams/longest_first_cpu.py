"""The bottleneck distance of ordinary diagrams, by matching one bar at a time from the longest down.

*Rows* are the bars to be matched, and *columns* those of the other diagram. Each row takes the augmenting path
whose longest move is least, found as in Dijkstra's algorithm, and the radius grows to that move. It ends once
the rows left are within the radius of the diagonal, which is soon unless the diagrams are crowded.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.homology.diagrams.moves import PADDING
from numtopo.runtime.jit import inline, kernel
from numtopo.runtime.vectors import bits, greater, lesser, load, lowest_bit, narrow, smallest, store, where

_NONE = -1


class _Search(NamedTuple):
    """Padded arrays with an entry for each column. All hold floats, to share vectors."""

    slack: (
        ndarray  # The shortest move to it from a row that was met. NaN once it is passed, and in the padding.
    )
    via: ndarray  # That row.
    row_of: ndarray  # The row that it is matched with, or _NONE.


@inline
def _meet_row(search: _Search, rows: ndarray, i: int, columns: ndarray) -> float:
    """Offer row i's moves to all columns, and return the least slack."""
    least = narrow(columns, np.inf)
    for j in range(0, columns.shape[1] - PADDING, len(least)):
        along = abs(load(least, columns, (0, j)) - rows[0, i])
        across = abs(load(least, columns, (1, j)) - rows[1, i])
        moves = greater(along, across)
        slack = load(least, search.slack, j)
        store(where(moves < slack, i, load(least, search.via, j)), search.via, j)
        slack = lesser(moves, slack)  # NaN stays.
        store(slack, search.slack, j)
        least = lesser(slack, least)
    return smallest(least)


@inline
def _next_column(search: _Search, radius: float) -> int:
    """A column whose slack is within ``radius``, and a free one if there is such."""
    zero = narrow(search.slack, 0)
    found = _NONE
    for j in range(0, len(search.slack) - PADDING, len(zero)):
        within = bits(load(zero, search.slack, j) <= radius)
        free = within & bits(load(zero, search.row_of, j) == _NONE)
        if free:
            return j + lowest_bit(free)
        if within and found == _NONE:
            found = j + lowest_bit(within)
    return found


@inline
def _flip_path(search: _Search, column_of: ndarray, j: int) -> None:
    """Match the free column j, and pass each displaced column on, back to the row that began the search."""
    while j != _NONE:
        i = int(search.via[j])
        displaced = column_of[i]
        column_of[i] = j
        search.row_of[j] = i
        j = displaced


@kernel
def grow_radius(
    rows: ndarray, columns: ndarray, to_diagonal: ndarray, at_least: float, max_pairs: int
) -> tuple[float, bool]:
    """The least radius, from ``at_least`` up, within which each row has a column of its own or the diagonal.

    Parameters
    ----------
    rows : (2, n)
        The births and deaths of the bars to be matched, from the longest down.
    columns : (2, m + PADDING)
        Those of the other diagram, in any order.
    to_diagonal : (n,)
        Half of each row's length.
    at_least
        A lower bound on the result.
    max_pairs
        How many moves may be measured before the search gives up.

    Returns
    -------
    radius, is_final
        If the search gave up, the radius is a lower bound.
    """
    n_padded = columns.shape[1]
    search = _Search(np.empty(n_padded), np.empty(n_padded), np.empty(n_padded))
    for j in range(n_padded):
        search.row_of[j] = _NONE
    column_of = np.empty(len(to_diagonal), np.int64)
    radius = at_least
    n_pairs = 0
    for root in range(len(to_diagonal)):
        column_of[root] = _NONE
        for j in range(n_padded):
            search.slack[j] = np.inf if j < n_padded - PADDING else np.nan
        i = root
        while True:
            n_pairs += n_padded
            if n_pairs > max_pairs:
                return radius, False
            radius_needed = max(radius, _meet_row(search, rows, i, columns))
            if to_diagonal[root] <= radius_needed:  # No row met is shorter, and no later one is longer.
                return max(radius, to_diagonal[root]), True
            radius = radius_needed
            j = _next_column(search, radius)
            if search.row_of[j] == _NONE:
                _flip_path(search, column_of, j)
                break
            search.slack[j] = np.nan
            i = int(search.row_of[j])
    return radius, True
