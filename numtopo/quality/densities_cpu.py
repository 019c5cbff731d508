"""Gaussian kernel densities from rows of a distance matrix."""

import math
from typing import Any

from numpy import ndarray

from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, lane_sum, load, narrow, where

# The series of exp(−t) from its highest term down. For t up to 0.1 it is exact to rounding.
_TAYLOR = tuple((-1) ** k / math.factorial(k) for k in reversed(range(10)))


@inline
def _tenth_power(x: Any) -> Any:
    square = x * x
    fifth = square * square * x
    return fifth * fifth


@helper
def _densities_task(i: int, block: ndarray, scale: float, factor: float, out: ndarray) -> None:
    zero = narrow(out, 0)
    past_the_end = narrow(out, -1)
    broad_sum = zero
    medium_sum = zero
    sharp_sum = zero
    n = block.shape[1]
    for j in range(0, n, len(zero)):
        distance = load(past_the_end, block, (i, j), n - j)
        share = distance * scale * factor
        t = 0.1 * share * share
        series = zero
        for coefficient in _TAYLOR:
            series = fma(series, t, coefficient)
        # The series is the kernel for σ = 10, and each tenth power divides σ by ten.
        broad = _tenth_power(where(distance < 0, zero, series))
        medium = _tenth_power(broad)
        sharp = _tenth_power(medium)
        broad_sum = broad_sum + broad
        medium_sum = medium_sum + medium
        sharp_sum = sharp_sum + sharp
    out[i, 0] = lane_sum(sharp_sum)
    out[i, 1] = lane_sum(medium_sum)
    out[i, 2] = lane_sum(broad_sum)


@kernel
def sum_densities(block: ndarray, scale: float, factor: float, out: ndarray) -> None:
    """Each row's sum of ``exp(-t² / σ)``, where ``t = distance * scale * factor`` is at most 1.

    Parameters
    ----------
    block : (n_rows, n)
        Rows of a distance matrix.
    scale, factor
        Their product is one over the diameter, and need not fit a float.
    out : (n_rows, 3), out
        The sums for σ = 0.01, 0.1 and 1.
    """
    parallel_for(_densities_task, len(block), (block, scale, factor, out), True)
