"""The bottleneck distance of crowded diagrams, by bisecting a radius within which the long bars must be matched.

*Rows* are the bars to be matched, and *columns* those of the other diagram. Both are sorted by one of their
two coordinates, so a row's neighbours lie in one *window* of the columns. Taking each row's first free
neighbour is then optimal if the other coordinate does not matter, and a good start if it does. Hopcroft and
Karp's phases do the rest.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.homology.diagrams.moves import PADDING
from numtopo.runtime.jit import borrowing, helper, inline, kernel
from numtopo.runtime.signals import check_signals
from numtopo.runtime.vectors import bits, load, lowest_bit, wide

_SORTED, _OTHER = range(2)
_NONE = -1
_UNSEEN = (
    -1.0
)  # The level of a column that no search has met. Levels are floats, to share vectors with distances.
_USED = np.nan  # The level of a column that is taken. It equals no level.
_ALL_BITS = -1


class _Graph(NamedTuple):
    rows: ndarray  # A row for each of the two coordinates.
    columns: ndarray  # The same, padded.
    to_diagonal: ndarray  # For each row. One that is within the radius needs no match.
    windows: ndarray  # For each row, the first column and the one after the last.
    levels: ndarray  # For each column, how many matches lie on the shortest path to it from a free row.
    is_open: ndarray  # A bit for each column that a search may still take.


class _Matching(NamedTuple):
    column_of: ndarray  # For each row, or _NONE.
    row_of: ndarray  # For each column, or _NONE.


@inline
def _distance(graph: _Graph, i: int, j: int) -> float:
    along = abs(graph.columns[_SORTED, j] - graph.rows[_SORTED, i])
    across = abs(graph.columns[_OTHER, j] - graph.rows[_OTHER, i])
    return max(along, across)


@inline
def _count_up_to(graph: _Graph, i: int, offset: float) -> int:
    """The number of columns that lie at most ``offset`` beyond row i in the sorted coordinate."""
    low = 0
    high = graph.columns.shape[1] - PADDING
    while low < high:
        middle = (low + high) // 2
        if graph.columns[_SORTED, middle] - graph.rows[_SORTED, i] <= offset:
            low = middle + 1
        else:
            high = middle
    return low


@borrowing
def _set_window(graph: _Graph, i: int, radius: float) -> None:
    """Find the columns that are within ``radius`` of row i in the sorted coordinate."""
    graph.windows[i, 0] = _count_up_to(graph, i, np.nextafter(-radius, -np.inf))
    graph.windows[i, 1] = _count_up_to(graph, i, radius)


@inline
def _reset_search(graph: _Graph) -> None:
    graph.is_open.fill(_ALL_BITS)
    graph.levels.fill(_UNSEEN)


@inline
def _close(graph: _Graph, j: int, level: float) -> None:
    """Take column j out of the search, and note its level."""
    word = j >> 6
    bit = j & 63
    graph.is_open[word] &= ~(1 << bit)
    graph.levels[j] = level


@inline
def _neighbor(graph: _Graph, i: int, start: int, radius: float, level: float) -> int:
    """The first column from ``start`` on that is at ``level`` and within ``radius`` of row i, or none."""
    zero = wide(graph.levels, 0)
    j = max(start, graph.windows[i, 0])
    stop = graph.windows[i, 1]
    while j < stop:
        word = j >> 6
        open_ahead = graph.is_open[word] >> (j & 63)
        if not open_ahead:
            j = 64 * (word + 1)
            continue
        j += lowest_bit(open_ahead)
        if j >= stop:
            break
        near = abs(load(zero, graph.columns, (_OTHER, j)) - graph.rows[_OTHER, i]) <= radius
        hits = bits(near & (load(zero, graph.levels, j) == level))
        if hits:
            j += lowest_bit(hits)
            return j if j < stop else _NONE
        j += len(zero)
    return _NONE


@borrowing
def _fill(graph: _Graph, matching: _Matching, radius: float) -> int:
    """Drop the matches that are too long or needless, match rows greedily, and count those left over."""
    column_of, row_of = matching
    _reset_search(graph)
    row_of.fill(_NONE)
    for i in range(len(column_of)):
        j = column_of[i]
        if j != _NONE and _distance(graph, i, j) <= radius < graph.to_diagonal[i]:
            row_of[j] = i
            _close(graph, j, _USED)
        else:
            column_of[i] = _NONE
    n_free = 0
    for i in range(len(column_of)):
        if column_of[i] == _NONE and graph.to_diagonal[i] > radius:
            j = _neighbor(graph, i, 0, radius, _UNSEEN)
            column_of[i] = j
            if j == _NONE:
                n_free += 1
            else:
                row_of[j] = i
                _close(graph, j, _USED)
    return n_free


@borrowing
def _set_levels(graph: _Graph, matching: _Matching, radius: float, reached: ndarray) -> tuple[int, int, int]:
    """Search breadth first from the free rows, and list the rows met in ``reached``, the free ones first.

    Returns the numbers of free rows, of all rows met, and of free columns met.
    """
    _reset_search(graph)
    n_free = 0
    for i in range(len(matching.column_of)):
        if matching.column_of[i] == _NONE and graph.to_diagonal[i] > radius:
            reached[n_free] = i
            n_free += 1
    n_reached = n_free
    n_done = 0
    n_free_columns = 0
    while n_done < n_reached:
        i = reached[n_done]
        level = 0.0 if n_done < n_free else graph.levels[matching.column_of[i]] + 1
        n_done += 1
        j = _neighbor(graph, i, 0, radius, _UNSEEN)
        while j != _NONE:
            _close(graph, j, level)
            if matching.row_of[j] == _NONE:
                n_free_columns += 1
            else:
                reached[n_reached] = matching.row_of[j]
                n_reached += 1
            j = _neighbor(graph, i, j + 1, radius, _UNSEEN)
    return n_free, n_reached, n_free_columns


@borrowing
def _augment(graph: _Graph, matching: _Matching, radius: float, root: int, path: ndarray) -> None:
    """Search depth first, up the levels, from a free row to a free column, and flip the ``path`` of columns."""
    column_of, row_of = matching
    depth = 0
    path[0] = _NONE
    while depth >= 0:
        i = row_of[path[depth - 1]] if depth else root
        j = _neighbor(graph, i, path[depth] + 1, radius, np.float64(depth))
        path[depth] = j
        if j == _NONE:
            depth -= 1
            continue
        _close(graph, j, _USED)
        if row_of[j] == _NONE:
            break
        depth += 1
        path[depth] = _NONE
    i = root
    for j in path[: depth + 1]:
        displaced = row_of[j]
        column_of[i] = j
        row_of[j] = i
        i = displaced


@borrowing
def _first_way_out(graph: _Graph, crowded: ndarray, bound: float) -> float:
    """The least radius, up to ``bound``, at which ``crowded`` rows reach an unseen column or the diagonal."""
    for i in crowded:
        bound = min(bound, graph.to_diagonal[i])
    for i in crowded:
        j = _NONE
        while True:
            closer = np.nextafter(bound, 0.0)
            _set_window(graph, i, closer)
            j = _neighbor(graph, i, j + 1, closer, _UNSEEN)
            if j == _NONE:
                break
            bound = _distance(graph, i, j)
    return bound


@helper
def _empty_matching(graph: _Graph) -> _Matching:
    return _Matching(np.full(graph.rows.shape[1], _NONE), np.full(graph.columns.shape[1], _NONE))


@helper
def _better_start(graph: _Graph, previous: _Matching, radius: float) -> _Matching:
    """What is left of the ``previous`` matching at ``radius``, or a new greedy one if that is larger."""
    for i in range(len(graph.to_diagonal)):
        if graph.to_diagonal[i] > radius:
            _set_window(graph, i, radius)
    fresh = _empty_matching(graph)
    n_free_in_fresh = _fill(graph, fresh, radius)
    n_free_in_previous = _fill(graph, previous, radius)
    return fresh if n_free_in_fresh <= n_free_in_previous else previous


@borrowing
def _longest_move(graph: _Graph, matching: _Matching) -> float:
    longest = 0.0
    for i, j in enumerate(matching.column_of):
        move = graph.to_diagonal[i] if j == _NONE else _distance(graph, i, j)
        longest = max(longest, move)
    return longest


@kernel
def bisect_radius(rows: ndarray, columns: ndarray, to_diagonal: ndarray, at_least: float) -> float:
    """The least radius, from ``at_least`` up, within which each row has a column of its own or the diagonal.

    Parameters
    ----------
    rows : (2, n)
        The two coordinates of the bars to be matched, sorted by the first.
    columns : (2, m + PADDING)
        The same for the other diagram.
    to_diagonal : (n,)
        Half of each row's length.
    at_least
        A lower bound on the result.
    """
    n = rows.shape[1]
    n_padded = columns.shape[1]
    windows = np.empty((n, 2), np.int64)
    levels = np.empty(n_padded)
    is_open = np.empty(n_padded // 64 + 1, np.int64)
    graph = _Graph(rows, columns, to_diagonal, windows, levels, is_open)
    matching = _empty_matching(graph)
    reached = np.empty(n, np.int64)
    path = np.empty(n + 1, np.int64)
    low = at_least
    high = _longest_move(graph, matching)
    radius = low
    while low < high:
        matching = _better_start(graph, matching, radius)
        while True:  # Hopcroft and Karp's phases, until the radius proves enough or too small.
            check_signals()
            n_free, n_reached, n_free_columns = _set_levels(graph, matching, radius, reached)
            if n_free == 0:
                high = _longest_move(graph, matching)
                break
            if n_free_columns < n_free:  # The rows met outnumber their neighbours (Hall).
                low = _first_way_out(graph, reached[:n_reached], high)
                break
            graph.is_open.fill(_ALL_BITS)
            for root in reached[:n_free]:
                _augment(graph, matching, radius, root, path)
        middle = np.sqrt(low) * np.sqrt(high)  # The bounds may be many powers of ten apart.
        radius = middle if low < middle < high else low
    return low
