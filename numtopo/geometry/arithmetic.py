"""The float type and the unit in which no distance between given points overflows or vanishes.

Nearly all data is computed as it is, and data that is all huge or all tiny in a unit of its own size.
What remains has distances too far apart for one unit to hold their squares: ordinary rows beside a fill
value, say. There float32 is computed in float64, and float64 with a unit for each distance.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.geometry.formulas import Formula
from numtopo.geometry.magnitudes_cpu import row_digests
from numtopo.geometry.metrics import Metric
from numtopo.geometry.points import Points
from numtopo.validation import as_floats, read_only, to_host

_FLOAT32 = np.dtype(np.float32)
_FLOAT64 = np.dtype(np.float64)


class _Range(NamedTuple):
    """What a float type can hold."""

    safe_peak: float  # Data whose largest magnitude is from 1/this to this needs no unit.
    safe_gap: float  # The least difference whose square keeps all its digits.
    safe_floor: float  # From here up, a float is that far from every other.
    largest: float


_RANGES = {
    _FLOAT32: _Range(1e9, 2.0**-63, 2.0**-39, float(np.finfo(np.float32).max)),
    _FLOAT64: _Range(1e100, 2.0**-511, 2.0**-458, float(np.finfo(np.float64).max)),
}


class Arithmetic(NamedTuple):
    """How distances are computed."""

    formula: Formula
    row_type: np.dtype
    distance_type: np.dtype
    unit: float = 1.0  # A power of two that the rows are divided by, which changes no digit.
    is_extreme: bool = False  # At the ends of float64, which only the CPU's kernels handle.

    def convert(self, rows: Any) -> Any:
        """The rows of some ``Points`` as the kernels take them. Those that need no change are not copied."""
        if self.unit == 1 and rows.dtype == self.row_type and not self.is_extreme:
            return rows
        given = np.ascontiguousarray(to_host(rows), self.row_type)
        if self.unit == 1:
            return read_only(given)
        scaled = given / self.unit
        if self.is_extreme and (scaled * self.unit != given).any():
            raise ValueError(
                "The data has values near both ends of float64's range, and no unit holds all its distances. "
                "If the largest mark missing values, drop their rows."
            )
        return read_only(scaled)


def choose_arithmetic(sets: Sequence[Points], metric: Metric) -> Arithmetic:
    """The fastest arithmetic that gets every distance among one or two ``sets`` right, for a metric of degree 1."""
    first, last = sets[0], sets[-1]
    dtype = max(first.rows.dtype, last.rows.dtype)
    peak = max(first.peak, last.peak)
    n_features = first.rows.shape[1]
    limits = _RANGES[dtype]
    may_overflow = 4 * n_features * peak > limits.largest

    # One unit in the data's own type.
    if not may_overflow:
        is_ordinary = peak == 0 or 1 / limits.safe_peak < peak < limits.safe_peak
        unit = 1.0 if is_ordinary else power_of_two_below(peak)
        may_vanish = metric.extreme_formula is not None or unit != 1  # By squaring, or by dividing.
        if not may_vanish or not _has_close_rows(sets, limits, unit):
            return Arithmetic(metric.formula, dtype, dtype, unit)

    # float64 holds the square of every difference in float32.
    if dtype == _FLOAT32:
        fits = not may_overflow or _diameter_bound(sets, metric) <= limits.largest
        return Arithmetic(metric.formula, _FLOAT64, _FLOAT32 if fits else _FLOAT64)

    unit = power_of_two_below(8 * n_features) if may_overflow else 1.0
    formula = metric.formula if metric.extreme_formula is None else metric.extreme_formula
    return Arithmetic(formula, _FLOAT64, _FLOAT64, unit, is_extreme=True)


def power_of_two_below(value: float) -> float:
    """The greatest power of two that is at most a positive ``value``."""
    _, exponent = math.frexp(value)
    return math.ldexp(0.5, exponent)


def _has_close_rows(sets: Sequence[Points], limits: _Range, unit: float) -> bool:
    """Whether two different rows may be so close, in ``unit``, that their squared distance loses digits.

    Such rows agree in all but their small coordinates, and some of those are close too.
    """
    small = limits.safe_floor * unit
    if not any(0 < points.floor < small for points in sets):
        return False
    arrays = [read_only(as_floats(to_host(points.rows))) for points in sets]
    suspects = _rows_that_differ_only_below(arrays, small)
    small_values = np.unique(suspects[abs(suspects) < small])
    gaps = np.diff(small_values.astype(float))
    return bool((gaps < limits.safe_gap * unit).any())


def _rows_that_differ_only_below(arrays: list[np.ndarray], small: float) -> np.ndarray:
    """The rows that equal a different row once all magnitudes below ``small`` are taken as zero."""
    coarse, exact = np.hstack([row_digests(rows, small) for rows in arrays])
    order = coarse.argsort()
    coarse_in_order = coarse[order]
    nearly_equals_previous = (np.diff(coarse_in_order) == 0) & (np.diff(exact[order]) != 0)
    is_suspect = np.isin(coarse, coarse_in_order[1:][nearly_equals_previous])
    suspects = []
    top = 0
    for rows in arrays:
        suspects.append(rows[is_suspect[top : top + len(rows)]])
        top += len(rows)
    return np.concatenate(suspects)


def _diameter_bound(sets: Sequence[Points], metric: Metric) -> float:
    """The diagonal of the box around float32 points."""
    assert metric.norm_order is not None, "A metric of degree 1 must give its norm's order."
    arrays = [to_host(points.rows) for points in sets]
    low = np.min([rows.min(axis=0) for rows in arrays], axis=0).astype(float)
    high = np.max([rows.max(axis=0) for rows in arrays], axis=0).astype(float)
    return float(np.linalg.norm(high - low, metric.norm_order))
