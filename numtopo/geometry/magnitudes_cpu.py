"""Passes over points that tell whether their differences can be squared."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import inline, kernel

_MULTIPLIER = 0x1E3779B97F4A7C15  # Odd, so that multiplying by it loses no bit.


@kernel
def _extreme_patterns(patterns: ndarray, magnitude_bits: int, out: ndarray) -> None:
    """Put the least magnitude above zero and the greatest in ``out``, for floats viewed as integers."""
    integer = patterns.dtype.type
    below_least = integer(magnitude_bits)
    greatest = integer(0)
    for i in range(len(patterns)):
        magnitude = integer(patterns[i] & magnitude_bits)
        greatest = max(greatest, magnitude)
        below_least = min(below_least, integer((magnitude - 1) & magnitude_bits))  # Zero wraps round.
    out[0] = below_least + 1 if greatest else 0
    out[1] = greatest


def magnitude_range(array: ndarray) -> tuple[float, float]:
    """The least magnitude above zero and the greatest, in a read-only C-contiguous float array.

    Both are zero if all entries are. The greatest is NaN if any entry is.
    """
    integer = np.int32 if array.itemsize == 4 else np.int64
    out = np.empty(2, integer)
    _extreme_patterns(array.reshape(-1).view(integer), integer((1 << (8 * array.itemsize - 1)) - 1), out)
    least, greatest = out.view(array.dtype).tolist()
    return least, greatest


@inline
def _mixed(digest: int, value: float) -> int:
    bits = np.float64(value + 0.0).view(np.int64)  # Adding zero makes −0 and 0 alike.
    digest = (digest ^ bits ^ (bits >> 32 & 0xFFFFFFFF)) * _MULTIPLIER
    return digest ^ (digest >> 29 & 0x7FFFFFFFF)


@kernel
def row_digests(rows: ndarray, small: float) -> ndarray:
    """Two hashes of each row: first with its magnitudes below ``small`` taken as zero, then as it is."""
    digests = np.empty((2, len(rows)), np.int64)
    for i in range(len(rows)):
        coarse = exact = 1
        for j in range(rows.shape[1]):
            value = np.float64(rows[i, j])
            coarse = _mixed(coarse, value if abs(value) >= small else 0.0)
            exact = _mixed(exact, value)
        digests[0, i] = coarse
        digests[1, i] = exact
    return digests
