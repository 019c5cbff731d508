"""Passes over a weight matrix, read as a complete bipartite graph with edges of length −|w|.

Row i is vertex ``bases[0] + i`` and column j is vertex ``bases[1] + j``. The rows are dealt to as
many tasks as the output arrays have rows.
"""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, lane_sum, largest, load, lowest_bit, narrow, smallest, store, where


def sample(matrix: ndarray, stride: int) -> ndarray:
    """Every ``stride``-th entry."""
    return matrix.reshape(-1)[::stride]


@helper
def _extremes_task(
    task: int, weights: ndarray, low: float, high: float, places: ndarray, values: ndarray, counts: ndarray
) -> None:
    n_rows, n_columns = weights.shape
    filler, ties_low, ties_high = narrow(weights, np.nan), narrow(weights, 0), narrow(weights, 0)
    n_high = n_low = at_high = at_low = 0
    room = places.shape[1]
    for i in range(n_rows * task // len(counts), n_rows * (task + 1) // len(counts)):
        for j in range(0, n_columns, len(filler)):
            w = abs(load(filler, weights, (i, j), n_columns - j))
            ties_low, ties_high = (
                where(w == low, ties_low + 1, ties_low),
                where(w == high, ties_high + 1, ties_high),
            )
            outside = bits((w >= low) & (w <= high)) ^ ((1 << min(len(filler), n_columns - j)) - 1)
            while outside:
                column = j + lowest_bit(outside)
                value = abs(weights[i, column])
                if value < low:
                    values[1, task, min(n_low, room - 1)] = value
                    n_low += 1
                else:
                    places[task, min(n_high, room - 1)] = i * n_columns + column
                    values[0, task, min(n_high, room - 1)] = value
                    n_high += 1
                outside &= outside - 1
        if i % 16 == 0 or n_columns > 1 << 16:  # While the float lanes still count exactly.
            at_high, at_low = at_high + int(lane_sum(ties_high)), at_low + int(lane_sum(ties_low))
            ties_low = ties_high = narrow(weights, 0)
    counts[task, 0], counts[task, 1] = n_high, n_low
    counts[task, 2], counts[task, 3] = at_high + int(lane_sum(ties_high)), at_low + int(lane_sum(ties_low))


@kernel
def extremes(
    weights: ndarray, low: float, high: float, places: ndarray, values: ndarray, counts: ndarray
) -> None:
    """Collect the magnitudes above ``high`` (NaN too) and below ``low``, as far as there is room.

    The large ones go to ``values[0]`` with their flat index in ``places``, the small ones to
    ``values[1]``. ``counts`` gets the numbers above, below, at ``high`` and at ``low``.
    """
    parallel_for(_extremes_task, len(counts), (weights, low, high, places, values, counts), True)


@helper
def _heaviest_task(
    task: int,
    weights: ndarray,
    rows: ndarray,
    columns: ndarray,
    busy: ndarray,
    giant: int,
    by_row: ndarray,
    by_column: ndarray,
) -> None:
    n_rows, n_columns = weights.shape
    none = narrow(weights, -1)
    lanes = load(none, by_column, (task, 2, 0))
    for i in range(n_rows * task // len(by_column), n_rows * (task + 1) // len(by_column)):
        own, best, best_start = rows[i], none, none
        in_giant = own == giant
        for k in range(len(busy) if in_giant else -(-n_columns // len(none))):
            j = busy[k] if in_giant else k * len(none)
            w = abs(load(narrow(weights, np.nan), weights, (i, j), n_columns - j))
            w = where(load(none, columns, j) == own, none, w)
            # Strict comparisons keep the first of equal weights.
            best, best_start = where(w > best, w, best), where(w > best, j, best_start)
            record = load(none, by_column, (task, 0, j))
            store(where(w > record, w, record), by_column, (task, 0, j))
            store(where(w > record, i, load(none, by_column, (task, 1, j))), by_column, (task, 1, j))
        by_row[0, i] = top = largest(best)
        by_row[1, i] = smallest(where(best == top, best_start + lanes, narrow(weights, np.inf)))


@kernel
def heaviest_edges(
    weights: ndarray,
    bases: tuple[int, int],
    n_tasks: int,
    component: ndarray,
    edges: ndarray,
    lengths: ndarray,
) -> None:
    """Give each vertex its first edge to another component, or the loop (0, 0) if it has none."""
    (n_rows, n_columns), width = weights.shape, len(narrow(weights, 0))
    # Components and indices are held as floats, to share vectors with the weights.
    rows, columns = np.empty(n_rows, weights.dtype), np.empty(n_columns + width, weights.dtype)
    sizes, giant = np.zeros(len(component), np.int64), 0
    for root in component:
        sizes[root] += 1
        giant = root if sizes[root] > sizes[giant] else giant
    for i in range(n_rows):
        rows[i] = component[bases[0] + i]
    # A row in the largest component can skip the vectors of columns that lie wholly in it too.
    busy, n_busy = np.empty(n_columns // width + 1, np.int64), 0
    for j in range(n_columns):
        columns[j] = component[bases[1] + j]
        if columns[j] != giant and (n_busy == 0 or busy[n_busy - 1] + width <= j):
            busy[n_busy] = j - j % width
            n_busy += 1
    by_row = np.empty((2, n_rows), weights.dtype)
    by_column = np.empty((n_tasks, 3, (n_columns // width + 1) * width), weights.dtype)
    for task in range(n_tasks):
        for j in range(by_column.shape[2]):
            by_column[task, 0, j] = -1
        for lane in range(width):
            by_column[task, 2, lane] = lane
    parallel_for(
        _heaviest_task, n_tasks, (weights, rows, columns, busy[:n_busy], giant, by_row, by_column), True
    )
    for i in range(n_rows):
        _set_edge(edges, lengths, bases[0] + i, bases[1] + int(by_row[1, i]), by_row[0, i])
    for j in range(n_columns):
        first = 0
        for task in range(1, n_tasks):
            first = task if by_column[task, 0, j] > by_column[first, 0, j] else first
        _set_edge(
            edges, lengths, bases[1] + j, bases[0] + int(by_column[first, 1, j]), by_column[first, 0, j]
        )


@helper(forceinline=True)
def _set_edge(edges: ndarray, lengths: ndarray, vertex: int, other: int, weight: float) -> None:
    edges[vertex, 0] = min(vertex, other) if weight >= 0 else 0
    edges[vertex, 1] = max(vertex, other) if weight >= 0 else 0
    lengths[vertex] = -weight
