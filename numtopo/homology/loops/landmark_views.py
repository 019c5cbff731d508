"""Sets of landmarks that stand for the data.

No one set serves all data. Evenly spread landmarks reach the sparse stretches of a loop, and also every
outlier within it. Those from the dense core leave the hole empty, and may leave a gap in the loop.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array

from numtopo.geometry.landmarks import farthest_points
from numtopo.geometry.metrics import PRECOMPUTED, metric_named
from numtopo.geometry.neighbors.exact import nearest_among
from numtopo.geometry.precomputed import breaks_triangle_inequality
from numtopo.geometry.space import Space, as_space, point_spaces
from numtopo.geometry.streaming import streamed_space
from numtopo.homology.loops.coordinates import Frame
from numtopo.validation import Rows, as_floats, as_table, column_names

_POOL_ROWS = 20_000
_POOL_ENTRIES = 1 << 24
_MATRIX_POOL_ROWS = 6000
_TRIANGLE_PROBES = 80
_ALL_ROWS_UP_TO = 1.5  # Times the number of landmarks. So few rows gain nothing from being averaged.
_CORE_SHARE = 0.8
_CORE_FROM_ROWS = 100
_DENSITY_NEIGHBOR = 5


class Landmarks(Protocol):
    """What is kept of a view, to place any row among its landmarks."""

    @property
    def n_columns(self) -> int: ...

    def nearest(self, rows: np.ndarray, k: int, first_row: int) -> tuple[np.ndarray, np.ndarray]:
        """For dense, finite ``rows``, the ``k`` nearest landmarks and their distances, nearest first."""

    def true_length(self, length: float) -> float:
        """One of those distances in the units of the user's metric."""


@dataclass(frozen=True)
class PointLandmarks:
    frame: Frame
    points: np.ndarray
    n_columns: int

    def nearest(self, rows: np.ndarray, k: int, first_row: int) -> tuple[np.ndarray, np.ndarray]:
        return _nearest_points(self.frame.points(rows, "X", first_row), self.points, self.frame, k)

    def true_length(self, length: float) -> float:
        return self.frame.true_length(length)


@dataclass(frozen=True)
class MatrixLandmarks:
    """A row is its distances to the data's rows, of which the landmarks are some."""

    columns: np.ndarray
    n_columns: int
    power: int  # 2 if the distances are squares of those between the landmarks, and otherwise 1.

    def nearest(self, rows: np.ndarray, k: int, first_row: int) -> tuple[np.ndarray, np.ndarray]:
        distances = rows[:, self.columns]
        places = np.argsort(distances, axis=1, kind="stable")[:, :k]
        nearest = np.maximum(np.take_along_axis(distances, places, axis=1), 0)
        return places, nearest ** (1 / self.power)

    def true_length(self, length: float) -> float:
        return length**self.power


@dataclass(frozen=True)
class View:
    space: Space  # Of the landmarks.
    rows: np.ndarray  # The row of the data that stands for each.
    landmarks: Landmarks
    spread: float = 0.0  # The noise that averaging took from the landmarks, and that rows still have.


@dataclass(frozen=True)
class Pool:
    """Rows of the data in random order, from which landmarks are chosen. With no ``frame``, their distances."""

    space: Space
    rows: np.ndarray
    n_columns: int
    frame: Frame | None = None
    points: np.ndarray | None = None
    power: int = 1  # As in `MatrixLandmarks`.

    def even_view(self, count: int) -> View:
        """All distinct rows or, of many, the means of the cells of ``count`` farthest points."""
        takes_all = len(self.rows) <= _ALL_ROWS_UP_TO * count
        places, radius = farthest_points(self.space, len(self.rows) if takes_all else count)
        if radius > 0 and self.frame is not None and self.points is not None and self.frame.is_euclidean:
            return self._averaged_view(places, self.frame, self.points)
        return self._view_of(places)

    def core_view(self, count: int) -> View | None:
        """Rows drawn at random, without the sparsest fifth. None if there are too few to tell."""
        drawn = np.arange(min(len(self.rows), round(count / _CORE_SHARE)))
        distinct = farthest_points(self.space.take(drawn), len(drawn)).rows
        if len(distinct) < _CORE_FROM_ROWS:
            return None
        reach = np.partition(self.space.take(distinct).matrix(), _DENSITY_NEIGHBOR)[:, _DENSITY_NEIGHBOR]
        return self._view_of(distinct[reach <= np.quantile(reach, _CORE_SHARE, method="lower")])

    def is_coarser_than_its_rows(self, count: int) -> bool:
        """Whether more than ``count`` landmarks would show more."""
        return len(self.rows) > _ALL_ROWS_UP_TO * count

    def _view_of(self, places: np.ndarray) -> View:
        landmarks: Landmarks
        if self.frame is None or self.points is None:
            landmarks = MatrixLandmarks(self.rows[places], self.n_columns, self.power)
        else:
            landmarks = PointLandmarks(self.frame, self.points[places], self.n_columns)
        return View(self.space.take(places), self.rows[places], landmarks)

    def _averaged_view(self, places: np.ndarray, frame: Frame, points: np.ndarray) -> View:
        """One step of Lloyd's algorithm, which averages the rows' noise away."""
        nearest = nearest_among(self.space, self.space.take(places), 1)
        cells = nearest.rows[:, 0]
        shares = 1 / np.bincount(cells)[cells]
        averaging = csr_array((shares, (cells, np.arange(len(cells)))))
        means = (averaging @ points).astype(points.dtype)
        central, _ = _nearest_points(means, points, frame, 1)
        landmarks = PointLandmarks(frame, means, self.n_columns)
        space = as_space(means, frame.point_metric)
        spread = self.space.unit * float(np.quantile(nearest.distances, 0.9))
        return View(space, self.rows[central[:, 0]], landmarks, spread)


def draw_pools(X: Any, metric: str, count: int, rng: np.random.Generator) -> tuple[Any, list[Pool]]:
    """The checked table, and a pool in each frame. ``count`` is the number of landmarks."""
    if metric == PRECOMPUTED:
        whole = as_space(X, metric)
        return whole.rows, [_matrix_pool(whole, count, rng)]

    frame = Frame(metric_named(metric))
    table = as_table(X)
    n_rows, n_columns = table.shape
    streamed_space(Rows(table, None, column_names(X)), metric)  # It checks every row, drawn or not.

    size = max(min(_POOL_ROWS, _POOL_ENTRIES // n_columns), int(_ALL_ROWS_UP_TO * count))
    rows = rng.choice(n_rows, min(n_rows, size), replace=False)
    points = frame.points(as_floats(table[rows]))
    pools = [Pool(as_space(points, frame.point_metric), rows, n_columns, frame, points)]
    if denoised := frame.denoised(points):
        projected = denoised.project(points)
        pools.append(Pool(as_space(projected, frame.point_metric), rows, n_columns, denoised, projected))
    return table, pools


def _matrix_pool(whole: Space, count: int, rng: np.random.Generator) -> Pool:
    """Distances that break the triangle inequality, as cosine distances do, are taken by their roots."""
    n_rows = len(whole.rows)
    rows = rng.permutation(n_rows)[: max(_MATRIX_POOL_ROWS, int(_ALL_ROWS_UP_TO * count))]
    space = whole.take(rows)
    if not breaks_triangle_inequality(space.rows[:_TRIANGLE_PROBES, :_TRIANGLE_PROBES]):
        return Pool(space, rows, n_rows)
    return Pool(as_space(np.sqrt(space.rows), PRECOMPUTED), rows, n_rows, power=2)


def _nearest_points(
    queries: np.ndarray, references: np.ndarray, frame: Frame, k: int
) -> tuple[np.ndarray, np.ndarray]:
    asking, offered = point_spaces({"X": queries, "the landmarks": references}, frame.point_metric)
    places, distances = nearest_among(asking, offered, k)
    with np.errstate(over="ignore"):
        return places, asking.unit * distances.astype(float)
