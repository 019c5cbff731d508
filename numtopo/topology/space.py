"""A user's points or distance matrix, checked and put in the form that the kernels take."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from numtopo.devices import in_place
from numtopo.kernels import metrics
from numtopo.kernels.cpu.distances import distances
from numtopo.kernels.cpu.elementwise import is_distance_matrix
from numtopo.kernels.cpu.tiles import STRIP_ROWS
from numtopo.limits import check_memory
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

POINT_METRICS = {
    "euclidean": metrics.EUCLIDEAN,
    "cosine": metrics.SQUARED_EUCLIDEAN,  # Of rows scaled to length 1, and halved.
    "manhattan": metrics.MANHATTAN,
}
METRICS = (*POINT_METRICS, "precomputed")
PRECOMPUTED = -1

# Magnitudes between 1/limit and limit can be squared and summed, by the size of the float type.
_SAFE_MAGNITUDE = {4: 1e9, 8: 1e100}
_ROUNDING = 1e-5  # The asymmetry, relative to the largest entry, that is put down to rounding.


class Space(NamedTuple):
    """A finite metric space, whose true distances are ``unit`` times those from ``rows``."""

    rows: Any
    metric: int
    dtype: np.dtype
    unit: float = 1.0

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

    def share_within(self, limit: float) -> float:
        """An estimate of the share of the distances that are at most ``limit``."""
        n = len(self.rows)
        chosen = np.random.default_rng(0).choice(n, min(n, 8 + (1 << 21) // n, 64), replace=False)
        return (np.count_nonzero(self.distances_from(chosen) <= limit) / len(chosen) - 1) / max(1, n - 1)

    @property
    def suits_kd_tree(self) -> bool:
        """Whether there are enough points for their dimension that a spatial tree beats all pairs."""
        n, n_features = self.rows.shape
        return self.metric != PRECOMPUTED and n_features <= 24 and n > max(300, 40 << n_features)

    def in_true_units(self, lengths: np.ndarray) -> np.ndarray:
        """Convert in place."""
        if self.unit != 1:
            lengths *= self.unit
        return lengths


def as_space(data: Any, metric: str, name: str = "X", gpu: bool = False) -> Space:
    """With ``gpu``, data that is on the GPU stays there if it can."""
    check_choice("metric", metric, METRICS)
    if metric != "precomputed":
        return point_spaces({name: data}, metric, gpu)[0]
    if is_sparse(data):
        raise ValueError("A precomputed matrix must be dense: a missing distance is not zero.")
    if not on_gpu(data) and np.ndim(data) == 1:
        data = _from_condensed(np.asarray(data), name)
    resident = in_place(data, as_distances=True) if gpu else None
    matrix = resident[0] if resident else read_only(_symmetric_matrix(as_floats(as_table(data, name)), name))
    return Space(matrix, PRECOMPUTED, matrix.dtype)


def point_spaces(named_data: dict[str, Any], metric: str, gpu: bool = False) -> list[Space]:
    """Several sets of points, with one float type and one unit."""
    checked = [(gpu and in_place(data)) or _on_host(data, name) for name, data in named_data.items()]
    arrays, peaks = zip(*checked, strict=True)
    if arrays[0].shape[1] != arrays[-1].shape[1]:
        raise ValueError(f"X has {arrays[0].shape[1]} columns and Y has {arrays[-1].shape[1]}.")
    dtype, peak = max([array.dtype for array in arrays]), max(peaks)
    unit, limit = 1.0, _SAFE_MAGNITUDE[dtype.itemsize]
    if metric == "cosine":
        unit, prepared = (
            0.5,
            [directions(as_floats(to_host(a)), name) for a, name in zip(arrays, named_data, strict=True)],
        )
    elif peak == 0 or 1 / limit < peak < limit:
        prepared = [array if array.dtype == dtype else to_host(array).astype(dtype) for array in arrays]
    else:  # A power of two changes no digit.
        unit = math.ldexp(0.5, math.frexp(peak)[1])
        prepared = [to_host(array).astype(dtype, copy=False) / unit for array in arrays]
    return [Space(rows if gpu else read_only(rows), POINT_METRICS[metric], dtype, unit) for rows in prepared]


def _from_condensed(entries: np.ndarray, name: str) -> np.ndarray:
    from scipy.spatial.distance import squareform

    n = math.isqrt(2 * len(entries)) + 1
    if n * (n - 1) != 2 * len(entries):
        raise ValueError(f"A condensed matrix has n(n − 1)/2 entries, and {name} has {len(entries)}.")
    return squareform(entries)


def coprime(stride: int, width: int) -> int:
    """The first stride from ``stride`` on with which a sample of a matrix meets every column."""
    return next(step for step in itertools.count(max(1, stride)) if math.gcd(step, width) == 1)


def _on_host(data: Any, name: str) -> tuple[np.ndarray, float]:
    table = as_table(data, name)
    if is_sparse(table):
        check_memory(8 * math.prod(table.shape), f"A dense copy of {name}", "Use fewer rows or columns.")
    array = as_floats(table)
    return array, check_finite(array, name, 0, column_names(data))


def directions(points: np.ndarray, name: str = "X", first_row: int = 0) -> np.ndarray:
    """Rows of length 1, in float64 because float32 would round small angles away."""
    peaks = np.maximum(points.max(axis=1), -points.min(axis=1))
    if not peaks.all():
        row = first_row + peaks.argmin()
        raise ValueError(f"Row {row} of {name} is all zeros, so it has no cosine distance.")
    scaled = np.divide(points, peaks[:, None], dtype=np.float64)
    scaled /= np.sqrt(np.einsum("ij,ij->i", scaled, scaled))[:, None]
    return scaled


def _symmetric_matrix(matrix: np.ndarray, name: str) -> np.ndarray:
    """Check a distance matrix. Where rounding broke its symmetry, the upper triangle counts."""
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"A precomputed matrix must be square, and {name} has shape {matrix.shape}.")
    if is_distance_matrix(read_only(matrix)):
        return matrix
    tolerance = _ROUNDING * check_finite(matrix, name)
    if matrix.min() < 0:
        i, j = divmod(int(matrix.argmin()), len(matrix))
        raise ValueError(f"The distance matrix is negative at [{i}, {j}]: {matrix[i, j]}.")
    diagonal = matrix.diagonal()
    if diagonal.max() > tolerance:
        i = int(diagonal.argmax())
        raise ValueError(f"The distance matrix has a non-zero diagonal at [{i}, {i}]: {diagonal[i]}.")
    upper = np.triu(matrix, 1)
    upper += upper.T
    gaps = abs(upper - matrix)
    if gaps.max() > tolerance:
        j, i = divmod(int(gaps.argmax()), len(matrix))
        raise ValueError(
            f"The distance matrix is asymmetric: [{i}, {j}] is {matrix[i, j]} and [{j}, {i}] is {matrix[j, i]}."
        )
    return upper
