"""Sums over rows of two distance matrices: kernel densities and second moments."""

import math
from typing import Any

from numpy import ndarray

from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, lane_sum, load, narrow, where

_TAYLOR = tuple((-1) ** k / math.factorial(k) for k in reversed(range(10)))


@helper(forceinline=True)
def _tenth_power(x: Any) -> Any:
    square = x * x
    fifth = square * square * x
    return fifth * fifth


@helper
def _densities_task(i: int, block: ndarray, scale: float, factor: float, out: ndarray) -> None:
    zero = narrow(out, 0)
    broad = medium = sharp = zero
    n = block.shape[1]
    for j in range(0, n, len(zero)):
        distance = load(zero - 1, block, (i, j), n - j)
        scaled = distance * scale * factor
        # exp(-t) for t in [0, 1], as the tenth power of a series that is exact to rounding.
        t, series = 0.1 * scaled * scaled, zero
        for coefficient in _TAYLOR:
            series = fma(series, t, coefficient)
        first = _tenth_power(where(distance < 0, zero, series))
        second = _tenth_power(first)
        broad, medium, sharp = broad + first, medium + second, sharp + _tenth_power(second)
    out[i, 0], out[i, 1], out[i, 2] = lane_sum(sharp), lane_sum(medium), lane_sum(broad)


@kernel
def densities(block: ndarray, scale: float, factor: float, out: ndarray) -> None:
    """Each row's sum of ``exp(-t² / σ)`` for σ = 0.01, 0.1 and 1, where ``t = d * scale * factor <= 1``.

    The product of ``scale`` and ``factor`` need not fit a float.
    """
    parallel_for(_densities_task, len(block), (block, scale, factor, out), True)


@helper
def _moments_task(
    i: int, x: ndarray, z: ndarray, units: ndarray, scales: ndarray, centres: ndarray, out: ndarray
) -> None:
    zero = narrow(out, 0)
    sum_x = sum_z = sum_xx = sum_zz = sum_xz = sum_errors = zero
    n = x.shape[1]
    for j in range(0, n, len(zero)):
        a, b = load(zero, x, (i, j), n - j), load(zero, z, (i, j), n - j)
        error = a * units[0] - b * units[1]
        present = load(zero - 1, x, (i, j), n - j) >= 0
        a = where(present, a * scales[0] - centres[0], zero)
        b = where(present, b * scales[1] - centres[1], zero)
        sum_x, sum_z, sum_errors = sum_x + a, sum_z + b, fma(error, error, sum_errors)
        sum_xx, sum_zz, sum_xz = fma(a, a, sum_xx), fma(b, b, sum_zz), fma(a, b, sum_xz)
    for column, total in enumerate((sum_x, sum_z, sum_xx, sum_zz, sum_xz, sum_errors)):
        out[i, column] = lane_sum(total)


@kernel
def moments(x: ndarray, z: ndarray, units: ndarray, scales: ndarray, centres: ndarray, out: ndarray) -> None:
    """Each row's sums of x, z, x², z² and xz, and of (x − z)².

    For the first five, x and z are multiplied by their ``scales`` and taken about their ``centres``. For the last
    they are multiplied by their ``units``.
    """
    parallel_for(_moments_task, len(x), (x, z, units, scales, centres, out), True)
