"""Rows that lie so far out that they would set the scale for all others.

A fill value such as −9999 makes one, and so does a real but distant rare cluster. The network is trained
without them, so the other rows get the map of the clean data. ``far_map`` then places them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.autoencoder.scaling_cpu import squared_norms
from numtopo.autoencoder.spreads import medians_and_deviations, sample_for_spreads, spreads_of_deviating
from numtopo.geometry.metrics import Metric, metric_named
from numtopo.validation import as_floats, check_finite, read_only
from numtopo.validation.row_blocks import checked_blocks

_RARE = 0.1  # Values that more of a column's cells hold are the data's shape, not its outliers.
_MIN_ORDINARY_SHARE = 0.1  # In a wide table, a few wild cells in each column can spoil most of the rows.
_MIN_ORDINARY_ROWS = 8
_GAP = 1.5  # The ratio of two successive rows' distances that sets the second apart.
_TAIL = 3  # How many times further out a tail with no such gap is cut.
_MIN_EVIDENCE = 10  # Cells off a column's median, below which its spread is not known.
_VAST = 30  # A cell this many typical distances out is wild even if up to half of its column are like it.
_N_OUTERMOST = 100


@dataclass(frozen=True)
class Boundary:
    """A row is far if ``(row - median) * weights`` is longer than ``limit``, once ``metric`` has prepared it."""

    median: np.ndarray
    weights: np.ndarray
    limit: float
    metric: Metric

    def squared_lengths(self, rows: np.ndarray, first_row: int = 0) -> np.ndarray:
        """Those that overflow are infinite."""
        out = np.empty(len(rows))
        prepared = self.metric.prepare(rows, "X", first_row)
        squared_norms(read_only(prepared), self.median, self.weights, out)
        return out

    def excludes(self, rows: np.ndarray, first_row: int = 0) -> np.ndarray:
        """Which of the dense ``rows`` are far."""
        return self.squared_lengths(rows, first_row) > self.limit**2

    def offsets(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's offset from the median as a size, and a vector whose entries cannot overflow."""
        differences = self.metric.prepare(rows) - self.median
        sizes = abs(differences).max(axis=1)
        sizes[sizes == 0] = 1
        return sizes, differences / sizes[:, None] * self.weights

    def farthest_columns(self, rows: np.ndarray) -> np.ndarray:
        """For each row, the column that adds most to its distance."""
        return abs(self.offsets(rows)[1]).argmax(axis=1)

    def norms(self, vectors: np.ndarray) -> np.ndarray:
        """The sizes of offsets, of which the metric's distances are a multiple of the ``power``."""
        return np.linalg.norm(vectors, self.metric.norm_order or 2, axis=1)

    @property
    def power(self) -> int:
        return self.metric.euclidean_power or 1

    def radius(self, rows: np.ndarray) -> float:
        """The typical distance between two of the ``rows`` over √2, in units of ``norms ** power``."""
        sizes, vectors = self.offsets(rows)
        mean_square = np.square(sizes * self.norms(vectors)).mean()
        return float(np.sqrt((2 * mean_square) ** self.power / 2))


@dataclass(frozen=True)
class FarRows:
    """The numbers of a table's far ``rows``, and of the ``outermost`` of the others."""

    boundary: Boundary
    rows: np.ndarray
    outermost: np.ndarray


def find_far_rows(
    table: Any, columns: Sequence[str] | None, radius: float | None, metric: str, standardize: bool
) -> FarRows | None:
    """The rows more than ``radius`` radii from the columns' medians, or None if there are none.

    The radius of the data is the root mean square distance of the rows that are not far. With
    ``standardize``, each column counts in units of its own spread. A metric that only compares values, and
    measures no offsets, has no far rows.
    """
    entry = metric_named(metric)
    if radius is None or entry.prepared_degree is None:
        return None
    median, deviations = _sampled_deviations(table, columns, entry)
    with np.errstate(all="ignore"):
        weights = _inverse_spreads(deviations) if standardize else _inverse_size(deviations)
        typical_reach, common_reach = _reaches(deviations * weights[:, None])
    unbounded = Boundary(median, weights, np.inf, entry)
    squares = np.empty(table.shape[0])
    for top, block in checked_blocks(table, "X", columns):
        squares[top : top + len(block)] = unbounded.squared_lengths(block, top)

    limit = _limit(squares, radius, common_reach)
    is_far = squares > limit**2
    if typical_reach and np.median(squares[~is_far]) > (_VAST * common_reach) ** 2:
        if _are_measurements(deviations[(deviations[:, -1] * weights).argmax()]):
            return None  # Tight clusters, each far out in columns of its own.
        _refuse_spoilt_table(table, columns, unbounded, int(squares.argmax()))
    if not is_far.any():
        return None
    squares[is_far] = -1
    n_outermost = min(_N_OUTERMOST, int(np.count_nonzero(~is_far)))
    outermost = np.sort(np.argpartition(squares, -n_outermost)[-n_outermost:])
    return FarRows(Boundary(median, weights, limit, entry), np.flatnonzero(is_far), outermost)


def ordinary_places(
    rows: np.ndarray, radius: float | None, metric: str = "euclidean", standardize: bool = False
) -> np.ndarray:
    """The places of the ``rows`` that ``find_far_rows`` does not find."""
    places = np.arange(len(rows))
    far = find_far_rows(rows, None, radius, metric, standardize)
    return np.delete(places, far.rows) if far else places


def _sampled_deviations(
    table: Any, columns: Sequence[str] | None, metric: Metric
) -> tuple[np.ndarray, np.ndarray]:
    """``medians_and_deviations`` of a sample of the prepared rows."""
    sample = sample_for_spreads(table)
    try:
        check_finite(sample)
        sample = metric.prepare(sample)
    except ValueError:  # The sample's row numbers are not the user's, and a pass over all rows has those.
        for top, block in checked_blocks(table, "X", columns):
            metric.prepare(block, "X", top)
        raise
    return medians_and_deviations(sample)


def _inverse_spreads(deviations: np.ndarray) -> np.ndarray:
    """One over each column's median deviation, among its cells that deviate at all.

    A column with too few of those, which may all be fill values, counts like the widest of the others.
    """
    is_known = np.count_nonzero(deviations, axis=1) >= _MIN_EVIDENCE
    if not is_known.any():
        return _inverse_size(deviations)
    spreads = spreads_of_deviating(deviations, 0.5)
    return 1 / np.where(is_known, spreads, spreads[is_known].max())


def _inverse_size(deviations: np.ndarray) -> np.ndarray:
    """One weight for all columns, with which ordinary offsets can be squared in any unit."""
    size = deviations[:, deviations.shape[1] // 2].max()
    if size == 0 and deviations.any():
        size = np.median(deviations[deviations > 0])
    return np.full(len(deviations), 1 / (size or 1.0))


def _reaches(deviations: np.ndarray) -> tuple[float, float]:
    """The length of an offset that is typical in every column, and of one that is common in every column.

    The first is 0 for a sparse table, whose typical cells say nothing of its size.
    """
    n_cells = deviations.shape[1]
    typical = deviations[:, n_cells // 2]
    is_dense = np.count_nonzero(typical) > len(typical) / 2
    typical_reach = float(np.linalg.norm(typical)) if is_dense else 0.0
    common = deviations[:, -1 - int(_RARE * n_cells)]
    if is_dense:
        common = np.where(common > _VAST * typical_reach, typical, common)
    return typical_reach, float(np.linalg.norm(common))


def _are_measurements(deviations: np.ndarray) -> bool:
    """Whether a column's wildest cells are many and differ from each other, which fill values do not."""
    return len(np.unique(deviations[deviations > deviations[-1] / 2])) >= _MIN_EVIDENCE


def _refuse_spoilt_table(
    table: Any, columns: Sequence[str] | None, boundary: Boundary, farthest: int
) -> None:
    row = as_floats(table[farthest : farthest + 1])
    column = int(boundary.farthest_columns(row)[0])
    name = f" ({columns[column]!r})" if columns else ""
    raise ValueError(
        "Nearly every row of X has a cell that lies far beyond the rest of its column, "
        f"such as {row[0, column]:g} at row {farthest}, column {column}{name}, counting from 0. "
        "If those mark missing values, fill them in. Otherwise pass outlier_radius=None."
    )


def _limit(squares: np.ndarray, radius: float, common_reach: float) -> float:
    """Going outwards, the first distance past which the next row lies ``radius`` radii of those before it.

    A long tail with no gap in it is the data's own shape, and is cut much further out.
    """
    least = (2 * common_reach) ** 2
    if squares.max() <= least:
        return np.inf
    ascending = np.sort(squares[squares > 0])  # A mass of rows at the very centre has no radius.
    with np.errstate(over="ignore"):
        nearest_cut = radius**2 * ascending.cumsum() / np.arange(1, len(ascending) + 1)
        limits = np.clip(_GAP**2 * ascending, nearest_cut, _TAIL**2 * nearest_cut)
    limits = np.maximum(limits, least)
    is_passed = ascending[1:] > limits[:-1]
    is_passed[: max(_MIN_ORDINARY_ROWS, int(_MIN_ORDINARY_SHARE * len(ascending)))] = False
    return float(np.sqrt(limits[is_passed.argmax()])) if is_passed.any() else np.inf
