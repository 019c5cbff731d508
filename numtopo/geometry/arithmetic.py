"""The float type and the unit in which no distance between given points overflows or vanishes.

Nearly all data is computed as it is, and data that is all huge or all tiny in a unit of its own size.
What remains has distances too far apart for one unit to hold their squares: ordinary rows beside a fill
value, say. There float32 is computed in float64, and float64 with a unit for each distance.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.geometry import metrics
from numtopo.geometry.magnitudes_cpu import row_digests
from numtopo.validation import as_floats, read_only, to_host

_FLOAT64 = np.dtype(np.float64)

# By the size of the float type:
_SAFE_PEAK = {4: 1e9, 8: 1e100}  # Data whose largest magnitude is from 1/this to this needs no unit.
_SAFE_GAP = {4: 2.0**-63, 8: 2.0**-511}  # The least difference whose square keeps all its digits.
_SAFE_FLOOR = {4: 2.0**-39, 8: 2.0**-458}  # From here up, a float is that far from every other.
_LARGEST = {4: float(np.finfo(np.float32).max), 8: float(np.finfo(np.float64).max)}


class Points(NamedTuple):
    """Finite rows, on the host or the GPU, with their least magnitude above zero and their greatest."""

    rows: Any
    floor: float
    peak: float


class Arithmetic(NamedTuple):
    """How distances are computed."""

    metric: int
    row_type: np.dtype
    distance_type: np.dtype
    unit: float = 1.0  # A power of two that the rows are divided by, which changes no digit.
    is_extreme: bool = False  # At the ends of float64, which only the CPU's kernels handle.

    def convert(self, rows: Any) -> Any:
        """The rows as the kernels take them. Those that need no change are not copied."""
        if self.unit == 1 and rows.dtype == self.row_type and not self.is_extreme:
            return rows
        given = np.ascontiguousarray(to_host(rows), self.row_type)
        if self.unit == 1:
            return given
        scaled = given / self.unit
        if self.is_extreme and (scaled * self.unit != given).any():
            raise ValueError(
                "The data has values near both ends of float64's range, and no unit holds all its distances. "
                "If the largest mark missing values, drop their rows."
            )
        return scaled


def choose_arithmetic(sets: Sequence[Points], metric: int) -> Arithmetic:
    """The fastest arithmetic that gets every Euclidean or Manhattan distance among the ``sets`` right."""
    dtype = max(points.rows.dtype for points in sets)
    peak = max(points.peak for points in sets)
    n_features = sets[0].rows.shape[1]
    may_overflow = 4 * n_features * peak > _LARGEST[dtype.itemsize]
    if not may_overflow:
        safe_peak = _SAFE_PEAK[dtype.itemsize]
        unit = 1.0 if peak == 0 or 1 / safe_peak < peak < safe_peak else power_of_two_below(peak)
        if (metric == metrics.MANHATTAN and unit == 1) or not _has_close_rows(sets, dtype, unit):
            return Arithmetic(metric, dtype, dtype, unit)
    if dtype != _FLOAT64:
        fits = not may_overflow or _diameter_bound(sets, metric) <= _LARGEST[dtype.itemsize]
        return Arithmetic(metric, _FLOAT64, dtype if fits else _FLOAT64)
    unit = power_of_two_below(8 * n_features) if may_overflow else 1.0
    rescaled = metrics.RESCALED_EUCLIDEAN if metric == metrics.EUCLIDEAN else metric
    return Arithmetic(rescaled, _FLOAT64, _FLOAT64, unit, is_extreme=True)


def power_of_two_below(value: float) -> float:
    """The greatest power of two that is at most a positive ``value``."""
    return math.ldexp(0.5, math.frexp(value)[1])


def _has_close_rows(sets: Sequence[Points], dtype: np.dtype, unit: float) -> bool:
    """Whether two different rows may be so close, in ``unit``, that their squared distance loses digits.

    Such rows agree in all but their small coordinates, and some of those are close too.
    """
    small = _SAFE_FLOOR[dtype.itemsize] * unit
    if all(points.peak == 0 or points.floor >= small for points in sets):
        return False
    arrays = [read_only(as_floats(to_host(points.rows))) for points in sets]
    coarse, exact = np.hstack([row_digests(rows, small) for rows in arrays])
    order = coarse.argsort()
    coarse_in_order = coarse[order]
    nearly_equal = (np.diff(coarse_in_order) == 0) & (np.diff(exact[order]) != 0)
    if not nearly_equal.any():
        return False
    is_suspect = np.isin(coarse, coarse_in_order[1:][nearly_equal])
    masks = np.split(is_suspect, np.cumsum([len(rows) for rows in arrays[:-1]], dtype=int))
    values = np.concatenate([rows[mask] for rows, mask in zip(arrays, masks, strict=True)], axis=None)
    gaps = np.diff(np.unique(values[abs(values) < small]).astype(float))
    return bool((gaps < _SAFE_GAP[dtype.itemsize] * unit).any())


def _diameter_bound(sets: Sequence[Points], metric: int) -> float:
    """The diagonal of the box around float32 points."""
    arrays = [to_host(points.rows) for points in sets]
    low = np.min([rows.min(axis=0) for rows in arrays], axis=0).astype(float)
    high = np.max([rows.max(axis=0) for rows in arrays], axis=0).astype(float)
    return float(np.linalg.norm(high - low, 1 if metric == metrics.MANHATTAN else 2))
