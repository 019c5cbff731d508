"""Spaces whose rows are made dense and prepared for their metric only when read, a block at a time.

Such a space is a ``Space`` whose ``rows`` are ``StreamedRows``. Its ``take``, ``fill`` and ``in_true_units``
work as ever, and the functions here take both kinds.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from numtopo.geometry.arithmetic import choose_arithmetic
from numtopo.geometry.magnitudes_cpu import magnitude_range
from numtopo.geometry.metrics import METRICS, PRECOMPUTED
from numtopo.geometry.points import Points
from numtopo.geometry.space import Space, as_space
from numtopo.runtime.limits import check_memory
from numtopo.validation import Rows, as_floats, as_table, check_choice, check_finite, column_names, read_only

BLOCK_ENTRIES = 1 << 22  # Coordinates that are read at once.
HELD_ENTRIES = 1 << 23  # A copy of no more coordinates than this is made once and kept.


class StreamedRows:
    """Some rows of a table. Indexing by a slice or an array gives them as the kernels take them."""

    def __init__(
        self, table: Any, prepare: Callable[[np.ndarray], np.ndarray], chosen: np.ndarray | None = None
    ) -> None:
        self.table = table
        self.prepare = prepare
        self.chosen = chosen
        self.shape = table.shape if chosen is None else (len(chosen), table.shape[1])

    def __len__(self) -> int:
        return int(self.shape[0])

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        stored = self.table[rows if self.chosen is None else self.chosen[rows]]
        return read_only(self.prepare(as_floats(stored)))


def streamed_space(data: Any, metric: str, name: str = "X") -> Space:
    """As ``as_space``, with the same checks, but a large table is never copied as a whole."""
    check_choice("metric", metric, (*METRICS, PRECOMPUTED))
    if metric == PRECOMPUTED:
        return as_space(data, metric, name)
    entry = METRICS[metric]
    table = as_table(data, name)
    if math.prod(table.shape) <= HELD_ENTRIES:
        return as_space(Rows(table, None, column_names(data)), metric, name)
    floor = math.inf
    peak = 0.0
    for block in block_slices(*table.shape):
        rows = read_only(as_floats(table[block]))
        least, greatest = magnitude_range(rows)
        if not math.isfinite(greatest):
            check_finite(rows, name, block.start, column_names(data))
        entry.prepare(rows, name, block.start)  # Refuses a row that has no distance.
        floor = min(floor, least or math.inf)
        peak = max(peak, greatest)
    if entry.degree == 0:
        return Space(StreamedRows(table, entry.prepare), entry.formula, rows.dtype, entry.unit)
    how = choose_arithmetic([_hardest_points(rows, min(floor, peak), peak)], entry)
    return Space(StreamedRows(table, how.convert), how.formula, how.distance_type, how.unit, how.is_extreme)


def _hardest_points(like: np.ndarray, floor: float, peak: float) -> Points:
    """The closest and the farthest pair in a range of magnitudes. What suits them suits any rows in it."""
    least = like.dtype.type(floor)
    values = np.array([least, np.nextafter(least, like.dtype.type(1)), peak, -peak], like.dtype)
    return Points(np.repeat(values[:, None], like.shape[1], axis=1), floor, peak)


def block_slices(n_rows: int, n_features: int, n_entries: int | None = None) -> Iterator[slice]:
    """Consecutive blocks of rows, each of about ``n_entries`` coordinates."""
    height = max(1, (n_entries or BLOCK_ENTRIES) // n_features)
    for top in range(0, n_rows, height):
        yield slice(top, min(n_rows, top + height))


def blocks(space: Space) -> Iterator[tuple[slice, Space]]:
    """The rows of a space of points, in consecutive blocks that are in memory."""
    for block in block_slices(*space.rows.shape):
        yield block, space._replace(rows=space.rows[block])


def subspace(space: Space, chosen: np.ndarray) -> Space:
    """As ``space.take(chosen)`` for points, but a large part is not copied."""
    rows = space.rows
    if len(chosen) * rows.shape[1] <= HELD_ENTRIES:
        return space.take(chosen)
    if not isinstance(rows, StreamedRows):
        return space._replace(rows=StreamedRows(rows, np.asarray, chosen))
    in_table = chosen if rows.chosen is None else rows.chosen[chosen]
    return space._replace(rows=StreamedRows(rows.table, rows.prepare, in_table))


def held_subspace(space: Space, chosen: np.ndarray) -> Space:
    """A few rows as a space in memory: their coordinates or, if those are many, their distances."""
    if space.metric == PRECOMPUTED or len(chosen) * space.rows.shape[1] <= max(
        HELD_ENTRIES, len(chosen) ** 2
    ):
        return space.take(chosen)
    check_memory(len(chosen) ** 2 * space.dtype.itemsize, "The matrix of all distances", "Use fewer points.")
    part = subspace(space, chosen)
    matrix = np.empty((len(chosen), len(chosen)), space.dtype)
    for rows in block_slices(*part.rows.shape):
        for columns in block_slices(rows.stop, part.rows.shape[1]):
            block = part.fill(np.empty_like(matrix[rows, columns]), rows.start, columns.start)
            matrix[rows, columns] = block
            matrix[columns, rows] = block.T
    return space._replace(rows=read_only(matrix), metric=PRECOMPUTED)
