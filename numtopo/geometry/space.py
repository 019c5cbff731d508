"""A user's points or distance matrix, checked and put in the form that the kernels take."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from numtopo.geometry import metrics
from numtopo.geometry.arithmetic import Points, choose_arithmetic
from numtopo.geometry.distances_cpu import distances
from numtopo.geometry.magnitudes_cpu import magnitude_range
from numtopo.geometry.precomputed import distance_matrix
from numtopo.geometry.tiles_cpu import STRIP_ROWS
from numtopo.runtime.limits import check_memory
from numtopo.validation import (
    as_floats,
    as_table,
    check_choice,
    check_finite,
    column_names,
    is_sparse,
    on_gpu,
    read_only,
    to_host,
)
from numtopo.validation.devices import in_place, kernels

POINT_METRICS = {
    "euclidean": metrics.EUCLIDEAN,
    "cosine": metrics.SQUARED_EUCLIDEAN,  # Of rows scaled to length 1, and halved.
    "manhattan": metrics.MANHATTAN,
}
METRICS = (*POINT_METRICS, "precomputed")
PRECOMPUTED = -1


class Space(NamedTuple):
    """A finite metric space, whose true distances are ``unit`` times those from ``rows``."""

    rows: Any
    metric: int
    dtype: np.dtype
    unit: float = 1.0
    is_extreme: bool = False  # As in `Arithmetic`.

    def matrix(self) -> np.ndarray:
        """All distances. For a precomputed space this may be the caller's own array."""
        if self.metric == PRECOMPUTED:
            return self.rows
        n = len(self.rows)
        check_memory(n * n * self.dtype.itemsize, "The matrix of all distances", "Use fewer points.")
        out = np.empty((n, n), self.dtype)
        distances(self.rows, self.rows, out, self.metric, True, 1.0)
        return read_only(out)

    def fill(self, out: np.ndarray, top: int, left: int = 0) -> np.ndarray:
        """Fill ``out`` with the block of the distance matrix whose corner is (top, left)."""
        height, width = out.shape
        if self.metric == PRECOMPUTED:
            out[:] = self.rows[top : top + height, left : left + width]
        else:
            x, y = self.rows[top : top + height], self.rows[left : left + width]
            distances(x, y, out, self.metric, False, 1.0)
        return out

    def row_blocks(self, upper: bool = False) -> Iterator[tuple[int, np.ndarray]]:
        """Blocks of whole rows of the matrix, or of their part from the diagonal on, all in one buffer."""
        n = len(self.rows)
        buffer = np.empty(min(n, STRIP_ROWS) * n, self.dtype)
        for top in range(0, n, STRIP_ROWS):
            left = top if upper else 0
            shape = min(STRIP_ROWS, n - top), n - left
            yield top, self.fill(buffer[: shape[0] * shape[1]].reshape(shape), top, left)

    def distances_from(self, chosen: np.ndarray) -> np.ndarray:
        """Some rows of the matrix."""
        if self.metric == PRECOMPUTED:
            return self.rows[chosen]
        out = np.empty((len(chosen), len(self.rows)), self.dtype)
        distances(read_only(self.rows[chosen]), self.rows, out, self.metric, False, 1.0)
        return out

    def take(self, chosen: np.ndarray) -> "Space":
        rows = self.rows[np.ix_(chosen, chosen)] if self.metric == PRECOMPUTED else self.rows[chosen]
        return self._replace(rows=read_only(rows))

    @property
    def suits_kd_tree(self) -> bool:
        """Whether there are enough points for their dimension that a spatial tree beats all pairs."""
        n, n_features = self.rows.shape
        return self.metric != PRECOMPUTED and n_features <= 24 and n > max(300, 40 << n_features)

    def in_true_units(self, lengths: np.ndarray) -> np.ndarray:
        """Convert in place."""
        if self.unit == 1:
            return lengths
        try:
            with np.errstate(over="raise"):
                lengths *= self.unit
        except FloatingPointError:
            raise ValueError(
                "A distance exceeds 1.8e308, the largest float64. If the data's largest values mark missing ones, "
                "drop their rows. Otherwise divide the data by a constant."
            ) from None
        return lengths


def as_space(data: Any, metric: str, name: str = "X", gpu: bool = False) -> Space:
    """With ``gpu``, data that is on the GPU stays there if it can."""
    check_choice("metric", metric, METRICS)
    if metric != "precomputed":
        return point_spaces({name: data}, metric, gpu)[0]
    if is_sparse(data):
        raise ValueError("A precomputed matrix must be dense: a missing distance is not zero.")
    if gpu and (resident := in_place(data, as_distances=True)):
        return Space(resident[0], PRECOMPUTED, resident[0].dtype)
    data = to_host(data, name)
    if data.ndim == 1:
        data = _from_condensed(np.asarray(data), name)
    matrix = read_only(distance_matrix(data, name))
    return Space(matrix, PRECOMPUTED, matrix.dtype)


def point_spaces(named_data: dict[str, Any], metric: str, gpu: bool = False) -> list[Space]:
    """Several sets of points, with one float type and one unit."""
    sets = [(gpu and _on_gpu(data)) or _on_host(data, name) for name, data in named_data.items()]
    arrays = [points.rows for points in sets]
    if arrays[0].shape[1] != arrays[-1].shape[1]:
        raise ValueError(f"X has {arrays[0].shape[1]} columns and Y has {arrays[-1].shape[1]}.")
    if metric == "cosine":
        dtype = max(rows.dtype for rows in arrays)
        return [
            Space(read_only(directions(as_floats(to_host(rows)), name)), POINT_METRICS[metric], dtype, 0.5)
            for rows, name in zip(arrays, named_data, strict=True)
        ]
    how = choose_arithmetic(sets, POINT_METRICS[metric])
    return [
        Space(
            rows if on_gpu(rows) else read_only(rows), how.metric, how.distance_type, how.unit, how.is_extreme
        )
        for rows in map(how.convert, arrays)
    ]


def _from_condensed(entries: np.ndarray, name: str) -> np.ndarray:
    from scipy.spatial.distance import squareform

    n = math.isqrt(2 * len(entries)) + 1
    if n * (n - 1) != 2 * len(entries):
        raise ValueError(f"A condensed matrix has n(n − 1)/2 entries, and {name} has {len(entries)}.")
    return squareform(entries)


def coprime(stride: int, width: int) -> int:
    """The first stride from ``stride`` on with which a sample of a matrix meets every column."""
    return next(step for step in itertools.count(max(1, stride)) if math.gcd(step, width) == 1)


def _on_gpu(data: Any) -> Points | None:
    resident = in_place(data)
    if resident is None:
        return None
    rows, peak = resident
    return Points(rows, kernels("geometry.magnitudes", gpu=True).smallest_magnitude(rows), peak)


def _on_host(data: Any, name: str) -> Points:
    table = as_table(data, name)
    if is_sparse(table):
        check_memory(8 * math.prod(table.shape), f"A dense copy of {name}", "Use fewer rows or columns.")
    rows = read_only(as_floats(table))
    floor, peak = magnitude_range(rows)
    if not math.isfinite(peak):
        check_finite(rows, name, 0, column_names(data))
    return Points(rows, floor, peak)


def directions(points: np.ndarray, name: str = "X", first_row: int = 0) -> np.ndarray:
    """Rows of length 1, in float64 because float32 would round small angles away."""
    peaks = np.maximum(points.max(axis=1), -points.min(axis=1))
    if not peaks.all():
        row = first_row + peaks.argmin()
        raise ValueError(f"Row {row} of {name} is all zeros, so it has no cosine distance.")
    scaled = np.divide(points, peaks[:, None], dtype=np.float64)
    scaled /= np.sqrt(np.einsum("ij,ij->i", scaled, scaled))[:, None]
    return scaled
