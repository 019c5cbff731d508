"""Rows that lie so far out that they would set the scale for all others.

A fill value such as −9999 makes one, and so does a real but distant rare cluster. The network is trained
without them, so the other rows get the map of the clean data. They are then drawn at their distance from the
centre, in a direction that depends on their own, so that those which lie together stay together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.autoencoder.scaling import Scaling, product
from numtopo.autoencoder.scaling_cpu import squared_norms
from numtopo.autoencoder.spreads import medians_and_deviations, sample_for_spreads, spreads_of_deviating
from numtopo.geometry.distances import pairwise_distances
from numtopo.geometry.metrics import Metric, metric_named
from numtopo.validation import as_floats, check_finite, read_only
from numtopo.validation.row_blocks import checked_blocks, draw_rows

_RARE = 0.1  # Values that more of a column's cells hold are the data's shape, not its outliers.
_MIN_ORDINARY_SHARE = 0.1  # In a wide table, a few wild cells in each column can spoil most of the rows.
_MIN_ORDINARY_ROWS = 8
_GAP = 1.5  # The ratio of two successive rows' distances that sets the second apart.
_TAIL = 3  # How many times further out a tail with no such gap is cut.
_MIN_EVIDENCE = 10  # Cells off a column's median, below which its spread is not known.
_N_PROJECTIONS = 200
_N_ANCHORS = 100
_MAP_SAMPLE_ROWS = 2048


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
class FarMap:
    """Where far rows are drawn: ``stretch`` times their distance from ``origin``, along their ``projection``."""

    boundary: Boundary
    origin: np.ndarray
    stretch: float
    projection: np.ndarray  # Columns of the data × columns of the map.

    def place(self, rows: np.ndarray) -> np.ndarray:
        """The coordinates of far ``rows``, in float64, and at most at its largest number."""
        sizes, vectors = self.boundary.offsets(rows)
        with np.errstate(over="ignore"):
            power = self.boundary.power
            reach = sizes**power * (self.stretch * self.boundary.norms(vectors) ** power)
        reach = np.minimum(reach, np.finfo(float).max)
        return self.origin + reach[:, None] * _unit_rows(product(vectors, self.projection))

    def describe(self) -> dict[str, Any]:
        return {
            "median": self.boundary.median,
            "weights": self.boundary.weights,
            "limit": self.boundary.limit,
            "origin": self.origin,
            "stretch": self.stretch,
            "projection": self.projection,
        }

    @classmethod
    def from_description(cls, fields: dict[str, Any], scaling: Scaling, n_components: int) -> "FarMap":
        """Kernels check no bounds, so each array is held to its shape."""
        n_features = scaling.n_features
        median = np.array(fields["median"], float).reshape(n_features)
        weights = np.array(fields["weights"], float).reshape(n_features)
        return cls(
            boundary=Boundary(median, weights, fields["limit"], scaling.metric),
            origin=np.array(fields["origin"], float).reshape(n_components),
            stretch=fields["stretch"],
            projection=np.array(fields["projection"], float).reshape(n_features, n_components),
        )


@dataclass(frozen=True)
class FarRows:
    """The numbers of a table's far ``rows``, and of the ``outermost`` of the others."""

    boundary: Boundary
    rows: np.ndarray
    outermost: np.ndarray

    def fit_map(self, table: Any, encode: Callable[[Any], np.ndarray], rng: np.random.Generator) -> FarMap:
        """Put the far rows round the map that ``encode`` draws of the others.

        Of some random projections, this takes the one that best keeps the angles among the far rows, and
        those to the outermost others, so that a long tail goes on in the direction in which it began.
        """
        _, sample = draw_rows(table, _MAP_SAMPLE_ROWS, rng)
        sample = sample[~self.boundary.excludes(sample)]
        codes = encode(sample).astype(float)
        origin = codes.mean(axis=0)
        stretch = np.sqrt(codes.var(axis=0).sum()) / self.boundary.radius(sample)

        far = as_floats(table[np.sort(rng.permutation(self.rows)[:_N_ANCHORS])])
        outermost = as_floats(table[self.outermost])
        far_in_data = _unit_rows(self.boundary.offsets(far)[1])
        outermost_in_data = _unit_rows(self.boundary.offsets(outermost)[1])
        outermost_in_map = _unit_rows(encode(outermost) - origin)
        in_data = pairwise_distances(far_in_data, np.vstack([far_in_data, outermost_in_data]))

        def stress(projection: np.ndarray) -> float:
            far_in_map = _unit_rows(product(far_in_data, projection))
            in_map = pairwise_distances(far_in_map, np.vstack([far_in_map, outermost_in_map]))
            # Relative errors, so that rows which lie together count most, in either space.
            return float((np.square(in_map - in_data) / np.square(in_map + in_data + 0.1)).sum())

        shape = (table.shape[1], codes.shape[1])
        candidates = (rng.standard_normal(shape) for _ in range(_N_PROJECTIONS))
        return FarMap(self.boundary, origin, float(stretch), min(candidates, key=stress))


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
    median, weights, common_reach = _centre_and_spread(table, columns, entry, standardize)
    unbounded = Boundary(median, weights, np.inf, entry)
    squares = np.empty(table.shape[0])
    for top, block in checked_blocks(table, "X", columns):
        squares[top : top + len(block)] = unbounded.squared_lengths(block, top)

    limit = _limit(squares, radius, common_reach)
    is_far = squares > limit**2
    if not is_far.any():
        return None
    squares[is_far] = -1
    n_outermost = min(_N_ANCHORS, int(np.count_nonzero(~is_far)))
    outermost = np.sort(np.argpartition(squares, -n_outermost)[-n_outermost:])
    return FarRows(Boundary(median, weights, limit, entry), np.flatnonzero(is_far), outermost)


def ordinary_places(
    rows: np.ndarray, radius: float | None, metric: str = "euclidean", standardize: bool = False
) -> np.ndarray:
    """The places of the ``rows`` that ``find_far_rows`` does not find."""
    places = np.arange(len(rows))
    far = find_far_rows(rows, None, radius, metric, standardize)
    return np.delete(places, far.rows) if far else places


def _centre_and_spread(
    table: Any, columns: Sequence[str] | None, metric: Metric, standardize: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    """From a sample: the columns' medians and weights, and the length of the offsets that are common in them."""
    sample = sample_for_spreads(table)
    try:
        check_finite(sample)
        sample = metric.prepare(sample)
    except ValueError:  # The sample's row numbers are not the user's, and a pass over all rows has those.
        for top, block in checked_blocks(table, "X", columns):
            metric.prepare(block, "X", top)
        raise
    median, deviations = medians_and_deviations(sample)
    common = deviations[:, -1 - int(_RARE * len(sample))]
    with np.errstate(all="ignore"):
        weights = _inverse_spreads(deviations) if standardize else _inverse_size(deviations, common)
        return median, weights, float(np.linalg.norm(common * weights))


def _inverse_spreads(deviations: np.ndarray) -> np.ndarray:
    """One over each column's common deviation, among its cells that deviate at all."""
    is_known = np.count_nonzero(deviations, axis=1) >= _MIN_EVIDENCE
    return np.where(is_known, 1 / spreads_of_deviating(deviations, _RARE), 0)


def _inverse_size(deviations: np.ndarray, common: np.ndarray) -> np.ndarray:
    """One weight for all columns, with which ordinary offsets can be squared in any unit."""
    deviating = deviations[deviations > 0]
    size = common.max() or (np.median(deviating) if len(deviating) else 1.0)
    return np.full(len(deviations), 1 / size)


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


def _unit_rows(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors.astype(float), axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
