"""Spaces whose rows are made dense and prepared for their metric only when read, a block at a time.

Such a space is a ``Space`` whose ``rows`` are ``StreamedRows``. Its ``take``, ``fill`` and ``in_true_units``
work as ever, and the functions here take both kinds.
"""

import itertools
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from numtopo.geometry.arithmetic import choose_arithmetic
from numtopo.geometry.magnitudes_cpu import magnitude_range
from numtopo.geometry.metrics import METRIC_CHOICES, METRICS, PRECOMPUTED, Metric
from numtopo.geometry.points import EXACT_INTEGERS_BELOW, Points
from numtopo.geometry.space import Space, as_space
from numtopo.runtime.limits import check_memory
from numtopo.validation import (
    Rows,
    as_floats,
    as_table,
    check_choice,
    check_finite,
    column_names,
    is_sparse,
    read_only,
)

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
    check_choice("metric", metric, METRIC_CHOICES)
    if metric == PRECOMPUTED:
        return as_space(data, metric, name)
    table = as_table(data, name)
    named_table = Rows(table, None, column_names(data))
    if math.prod(table.shape) <= HELD_ENTRIES:
        return as_space(named_table, metric, name)
    entry = METRICS[metric]
    if is_sparse(table):
        table = _canonical(table)
        floor, peak = _check_sparse(table, entry, name, column_names(data))
    else:
        floor, peak = _check_blocks(table, block_slices(table), entry, name, column_names(data))
    first_row = as_floats(table[:1])
    if entry.degree == 1:
        how = choose_arithmetic([_hardest_points(first_row, floor, peak)], entry)
        rows = StreamedRows(table, how.convert)
        return Space(rows, how.formula, how.distance_type, how.unit, how.is_extreme, entry.has_kd_tree)
    compares_values = entry.keeps_rows and entry.prepared_degree is None
    if compares_values and table.dtype.kind in "iu" and peak >= EXACT_INTEGERS_BELOW:
        return as_space(named_table, metric, name)  # It numbers the values, for which it needs them all.
    model = as_space(first_row, metric, name)
    rows = StreamedRows(table, lambda block: entry.prepare(block).astype(model.rows.dtype, copy=False))
    return model._replace(rows=rows)


def _canonical(table: Any) -> Any:
    """A copy of a CSR matrix that stores each entry other than zero once, in order."""
    table = table.copy()
    table.sum_duplicates()
    table.eliminate_zeros()
    return table


def _check_blocks(
    table: Any, slices: Iterator[slice], metric: Metric, name: str, columns: list[str] | None
) -> tuple[float, float]:
    """Refuse bad rows. Returns the least magnitude above zero and the greatest."""
    floor = math.inf
    peak = 0.0
    for block in slices:
        rows = read_only(as_floats(table[block]))
        least, greatest = magnitude_range(rows)
        if not math.isfinite(greatest):
            check_finite(rows, name, block.start, columns)
        metric.prepare(rows, name, block.start)
        floor = min(floor, least or math.inf)
        peak = max(peak, greatest)
    return min(floor, peak), peak


def _check_sparse(table: Any, metric: Metric, name: str, columns: list[str] | None) -> tuple[float, float]:
    """As ``_check_blocks``. It makes dense only the rows that may be refused: those not finite, or constant."""
    lengths = np.diff(table.indptr)
    not_finite = table.indptr.searchsorted(np.flatnonzero(~np.isfinite(table.data))[:1], "right") - 1
    empty = np.flatnonzero(lengths == 0)[:1]
    full = np.flatnonzero(lengths == table.shape[1])
    suspects = np.concatenate([not_finite, empty, full])
    _check_blocks(table, (slice(row, row + 1) for row in suspects), metric, name, columns)
    return magnitude_range(read_only(as_floats(table.data)))


def _hardest_points(like: np.ndarray, floor: float, peak: float) -> Points:
    """The closest and the farthest pair in a range of magnitudes. What suits them suits any rows in it."""
    least = like.dtype.type(floor)
    values = np.array([least, np.nextafter(least, like.dtype.type(1)), peak, -peak], like.dtype)
    return Points(read_only(np.repeat(values[:, None], like.shape[1], axis=1)), floor, peak)


def entries_per_row(rows: Any) -> int:
    """How many coordinates it takes to hold one of the ``rows``, on average."""
    return int(1 + rows.nnz // max(1, rows.shape[0]) if is_sparse(rows) else rows.shape[1])


def block_slices(rows: Any, at_most: int = sys.maxsize) -> Iterator[slice]:
    """Consecutive blocks of ``rows``, each of about ``BLOCK_ENTRIES`` coordinates and ``at_most`` rows."""
    n = rows.shape[0]
    height = max(1, min(at_most, BLOCK_ENTRIES // entries_per_row(rows)))
    for top in range(0, n, height):
        yield slice(top, min(n, top + height))


def blocks(space: Space) -> Iterator[tuple[slice, Space]]:
    """The rows of a space of points, in consecutive blocks that are in memory."""
    for block in block_slices(space.rows):
        yield block, space._replace(rows=space.rows[block])


def loaded(space: Space, chosen: np.ndarray | slice) -> Space:
    """As ``space.take(chosen)`` for points, whose rows may be sparse."""
    rows = space.rows[chosen]
    return space._replace(rows=rows if is_sparse(rows) else read_only(rows))


def subspace(space: Space, chosen: np.ndarray) -> Space:
    """As ``loaded``, but a large dense part is not copied."""
    rows = space.rows
    if is_sparse(rows) or len(chosen) * rows.shape[1] <= HELD_ENTRIES:
        return loaded(space, chosen)
    if not isinstance(rows, StreamedRows):
        return space._replace(rows=StreamedRows(rows, np.asarray, chosen))
    in_table = chosen if rows.chosen is None else rows.chosen[chosen]
    return space._replace(rows=StreamedRows(rows.table, rows.prepare, in_table))


def held_subspace(space: Space, chosen: np.ndarray) -> Space:
    """A few rows as a space in memory: their coordinates or, if those are many, their distances."""
    n = len(chosen)
    if space.is_precomputed or n * space.rows.shape[1] <= max(HELD_ENTRIES, n * n):
        return space.take(chosen)
    check_memory(n * n * space.dtype.itemsize, "The matrix of all distances", "Use fewer points.")
    part = subspace(space, chosen)
    matrix = np.empty((n, n), space.dtype)
    for rows, columns in itertools.combinations_with_replacement(block_slices(part.rows), 2):
        block = part.fill(np.empty_like(matrix[rows, columns]), rows.start, columns.start)
        matrix[rows, columns] = block
        matrix[columns, rows] = block.T
    return space._replace(rows=read_only(matrix), metric=PRECOMPUTED, has_kd_tree=False)
