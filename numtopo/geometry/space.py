"""A user's points or distance matrix, checked and put in the form that the kernels take."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from numtopo.geometry.arithmetic import choose_arithmetic
from numtopo.geometry.distances_cpu import distances
from numtopo.geometry.formulas import Formula
from numtopo.geometry.metrics import METRIC_CHOICES, Metric, metric_named
from numtopo.geometry.metrics import PRECOMPUTED as PRECOMPUTED
from numtopo.geometry.points import Points, checked_points
from numtopo.geometry.precomputed import distance_matrix
from numtopo.geometry.tiles_cpu import STRIP_ROWS
from numtopo.runtime.limits import check_memory
from numtopo.validation import as_floats, check_choice, is_sparse, read_only, to_host
from numtopo.validation.devices import in_place

_KD_TREE_UP_TO_FEATURES = 24
_FLOAT32_COUNTS_UP_TO_FEATURES = 2**23  # Twice this is the last count before float32 skips integers.


class Space(NamedTuple):
    """A finite metric space, whose true distances are ``unit`` times those that its methods give."""

    rows: Any  # The prepared rows, or the matrix of distances.
    metric: Formula | str  # What the kernels take as their `metric`, or PRECOMPUTED.
    dtype: np.dtype  # Of the distances.
    unit: float = 1.0
    is_extreme: bool = False  # At the ends of float64, which only the CPU's kernels handle.
    has_kd_tree: bool = False  # As in `Metric`.

    @property
    def is_precomputed(self) -> bool:
        """Whether ``rows`` is the matrix of distances."""
        return self.metric == PRECOMPUTED

    @property
    def suits_kd_tree(self) -> bool:
        """Whether a k-d tree serves the metric, and has enough points for their dimension to beat all pairs."""
        n, n_features = self.rows.shape
        if self.is_precomputed or not self.has_kd_tree or n_features > _KD_TREE_UP_TO_FEATURES:
            return False
        return n > max(300, 40 * 2**n_features)

    def matrix(self) -> np.ndarray:
        """All distances. For a precomputed space this may be the caller's own array."""
        if self.is_precomputed:
            return self.rows
        n = len(self.rows)
        check_memory(n * n * self.dtype.itemsize, "The matrix of all distances", "Use fewer points.")
        out = np.empty((n, n), self.dtype)
        distances(self.rows, self.rows, out, self.metric, True, 1.0)
        return read_only(out)

    def fill(self, out: np.ndarray, top: int, left: int = 0) -> np.ndarray:
        """Fill ``out`` with the block of the distance matrix whose corner is (top, left), and return it."""
        height, width = out.shape
        down = slice(top, top + height)
        across = slice(left, left + width)
        if self.is_precomputed:
            out[:] = self.rows[down, across]
        else:
            distances(self.rows[down], self.rows[across], out, self.metric, False, 1.0)
        return out

    def row_blocks(self, upper: bool = False) -> Iterator[tuple[int, np.ndarray]]:
        """Blocks of whole rows of the matrix, each after the number of its first row, all in one buffer.

        With ``upper``, a block holds only the columns from that number on.
        """
        n = len(self.rows)
        buffer = np.empty(min(n, STRIP_ROWS) * n, self.dtype)
        for top in range(0, n, STRIP_ROWS):
            left = top if upper else 0
            height = min(STRIP_ROWS, n - top)
            width = n - left
            block = buffer[: height * width].reshape(height, width)
            yield top, self.fill(block, top, left)

    def distances_from(self, chosen: np.ndarray) -> np.ndarray:
        """The ``chosen`` rows of the matrix."""
        if self.is_precomputed:
            return self.rows[chosen]
        out = np.empty((len(chosen), len(self.rows)), self.dtype)
        distances(read_only(self.rows[chosen]), self.rows, out, self.metric, False, 1.0)
        return out

    def take(self, chosen: np.ndarray) -> "Space":
        """The space of the ``chosen`` points."""
        index = np.ix_(chosen, chosen) if self.is_precomputed else chosen
        return self._replace(rows=read_only(self.rows[index]))

    def in_true_units(self, lengths: np.ndarray) -> np.ndarray:
        """Multiply ``lengths`` by the unit in place, and return them."""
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
    """Check ``data``, called ``name`` in messages. With ``gpu``, data on the GPU stays there if it can."""
    check_choice("metric", metric, METRIC_CHOICES)
    if metric == PRECOMPUTED:
        return _precomputed_space(data, name, gpu)
    return point_spaces({name: data}, metric, gpu)[0]


def point_spaces(named_data: dict[str, Any], metric: str, gpu: bool = False) -> list[Space]:
    """A space for each of one or two sets of points, with one float type and one unit."""
    entry = metric_named(metric)
    if gpu and not entry.runs_on_gpu:
        raise ValueError(f"The {metric} metric has no GPU kernel. Use device='cpu'.")
    sets = checked_points(named_data, entry, gpu)
    if entry.degree == 0:
        return _scale_free_spaces(sets, entry)
    how = choose_arithmetic(sets, entry)
    shared = (how.formula, how.distance_type, how.unit, how.is_extreme, entry.has_kd_tree)
    return [Space(how.convert(points.rows), *shared) for points in sets]


def _scale_free_spaces(sets: list[Points], metric: Metric) -> list[Space]:
    """For a metric whose distances lie near 1 whatever the data's magnitude."""
    distance_type = max(points.rows.dtype for points in sets)
    prepared = [metric.prepare(as_floats(to_host(points.rows)), points.name) for points in sets]
    row_type = max(rows.dtype for rows in prepared)
    if prepared[0].shape[1] > _FLOAT32_COUNTS_UP_TO_FEATURES:
        row_type = np.dtype(np.float64)
    prepared = [read_only(rows.astype(row_type, copy=False)) for rows in prepared]
    return [
        Space(rows, metric.formula, distance_type, metric.unit, has_kd_tree=metric.has_kd_tree)
        for rows in prepared
    ]


def _precomputed_space(data: Any, name: str, gpu: bool) -> Space:
    if is_sparse(data):
        raise ValueError("A precomputed matrix must be dense: a missing distance is not zero.")
    resident = in_place(data, as_distances=True) if gpu else None
    if resident is None:
        matrix = read_only(distance_matrix(data, name))
    else:
        matrix, _ = resident
    return Space(matrix, PRECOMPUTED, matrix.dtype)


def coprime(stride: int, width: int) -> int:
    """The first stride from ``stride`` on with which a sample of a matrix meets every column."""
    return next(step for step in itertools.count(max(1, stride)) if math.gcd(step, width) == 1)
