"""The search of a Borůvka round on a weight matrix, whose entries are edges of length −|w|.

One pass serves both sides: each row finds its heaviest entry in a column of another component, and each column
the like among the rows. Components and indices are held as floats, to share vectors with the weights.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import borrowing, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import largest, load, narrow, smallest, store, where

_NO_WEIGHT = -1  # Below every magnitude.


class _Components(NamedTuple):
    of_row: ndarray
    of_column: ndarray  # Padded to whole vectors.
    giant: int  # The largest.
    mixed_starts: ndarray  # The first column of each vector of columns that is not wholly in the giant.


class _Heaviest(NamedTuple):
    """The first of the heaviest entries that lead to another component."""

    in_row: ndarray  # (n_rows,): its magnitude.
    column: ndarray  # (n_rows,)
    in_column: ndarray  # (n_tasks, padded n_columns): its magnitude, among each task's rows.
    row: ndarray  # (n_tasks, padded n_columns)


@borrowing
def _heaviest_task(
    task: int, weights: ndarray, components: _Components, lane_numbers: ndarray, heaviest: _Heaviest
) -> None:
    n_rows, n_columns = weights.shape
    n_tasks = len(heaviest.in_column)
    none = narrow(weights, _NO_WEIGHT)
    past_the_end = narrow(weights, np.nan)
    lanes = load(none, lane_numbers, 0)
    for i in range(n_rows * task // n_tasks, n_rows * (task + 1) // n_tasks):
        own = components.of_row[i]
        in_giant = (
            own == components.giant
        )  # Such a row can skip the vectors that lie wholly in the giant too.
        n_vectors = len(components.mixed_starts) if in_giant else ceil_divide(n_columns, len(none))
        best = none  # Each lane keeps its heaviest, and the start of the vector that held it.
        best_start = none
        for k in range(n_vectors):
            j = components.mixed_starts[k] if in_giant else k * len(none)
            magnitudes = abs(load(past_the_end, weights, (i, j), n_columns - j))
            offers = where(load(none, components.of_column, j) == own, none, magnitudes)
            # Strict comparisons keep the first of equal weights.
            is_best_in_row = offers > best
            best = where(is_best_in_row, offers, best)
            best_start = where(is_best_in_row, j, best_start)
            records = load(none, heaviest.in_column, (task, j))
            holders = load(none, heaviest.row, (task, j))
            is_best_in_column = offers > records
            store(where(is_best_in_column, offers, records), heaviest.in_column, (task, j))
            store(where(is_best_in_column, i, holders), heaviest.row, (task, j))
        top = largest(best)
        heaviest.in_row[i] = top
        heaviest.column[i] = smallest(where(best == top, best_start + lanes, narrow(weights, np.inf)))


@inline
def _largest_component(component: ndarray, sizes: ndarray) -> int:
    """``sizes`` is scratch space that starts at zero."""
    giant = 0
    for root in component:
        sizes[root] += 1
        if sizes[root] > sizes[giant]:
            giant = root
    return giant


@inline
def _set_edge(edges: ndarray, lengths: ndarray, vertex: int, other: int, weight: float) -> None:
    lengths[vertex] = -weight
    if weight == _NO_WEIGHT:
        edges[vertex, 0] = 0
        edges[vertex, 1] = 0
    else:
        edges[vertex, 0] = min(vertex, other)
        edges[vertex, 1] = max(vertex, other)


@kernel
def heaviest_edges(
    weights: ndarray,
    first_vertices: tuple[int, int],
    n_tasks: int,
    component: ndarray,
    edges: ndarray,
    lengths: ndarray,
) -> None:
    """Give each vertex its first edge to another component, or the loop (0, 0) if it has none.

    Parameters
    ----------
    weights : (n_rows, n_columns)
        The matrix. There are n = n_rows + n_columns vertices.
    first_vertices
        The vertex of the first row, and that of the first column.
    n_tasks
        Into how many runs the rows are dealt.
    component : (n,)
        Each vertex's root.
    edges : (n, 2), out
        The edges, each with its smaller vertex first.
    lengths : (n,), out
        Minus their magnitudes.
    """
    n_rows, n_columns = weights.shape
    first_row, first_column = first_vertices
    dtype = weights.dtype
    width = len(narrow(weights, 0))
    n_vectors = ceil_divide(n_columns, width)
    n_padded = n_vectors * width

    giant = _largest_component(component, np.zeros(len(component), np.int64))
    of_row = np.empty(n_rows, dtype)
    for i in range(n_rows):
        of_row[i] = component[first_row + i]
    of_column = np.empty(n_padded, dtype)
    mixed_starts = np.empty(n_vectors, np.int64)
    n_mixed = 0
    for start in range(0, n_columns, width):
        is_mixed = False
        for j in range(start, min(start + width, n_columns)):
            of_column[j] = component[first_column + j]
            if component[first_column + j] != giant:
                is_mixed = True
        if is_mixed:
            mixed_starts[n_mixed] = start
            n_mixed += 1
    components = _Components(of_row, of_column, giant, mixed_starts[:n_mixed])

    lane_numbers = np.empty(width, dtype)
    for lane in range(width):
        lane_numbers[lane] = lane
    in_column = np.empty((n_tasks, n_padded), dtype)
    for task in range(n_tasks):
        for j in range(n_padded):
            in_column[task, j] = _NO_WEIGHT
    heaviest = _Heaviest(
        np.empty(n_rows, dtype), np.empty(n_rows, dtype), in_column, np.empty((n_tasks, n_padded), dtype)
    )
    parallel_for(_heaviest_task, n_tasks, (weights, components, lane_numbers, heaviest), True)

    for i in range(n_rows):
        _set_edge(edges, lengths, first_row + i, first_column + int(heaviest.column[i]), heaviest.in_row[i])
    for j in range(n_columns):
        winner = 0
        for task in range(1, n_tasks):
            if in_column[task, j] > in_column[winner, j]:
                winner = task
        row = int(heaviest.row[winner, j])
        _set_edge(edges, lengths, first_column + j, first_row + row, in_column[winner, j])
