"""Passes over points that tell whether their differences can be squared."""

from typing import Any

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import inline, kernel

# By the size of a float: the integer type that holds its bits, and a mask of all of them but the sign.
_PATTERN_TYPES = {4: (np.int32, np.int32(2**31 - 1)), 8: (np.int64, np.int64(2**63 - 1))}

_MULTIPLIER = 0x1E3779B97F4A7C15  # Odd, so that multiplying by it loses no bit.


@kernel
def _extreme_patterns(patterns: ndarray, magnitude_bits: int, out: ndarray) -> None:
    """Put the least magnitude above zero and the greatest in ``out``, all as floats viewed as integers.

    Magnitudes are in the same order as their bit patterns, with NaN last, and integer comparisons vectorise.
    """
    integer = patterns.dtype.type
    below_least = integer(magnitude_bits)
    greatest = integer(0)
    for i in range(len(patterns)):
        magnitude = integer(patterns[i] & magnitude_bits)
        greatest = max(greatest, magnitude)
        below = integer((magnitude - 1) & magnitude_bits)  # Zero wraps round to the top, and so never counts.
        below_least = min(below_least, below)
    out[0] = below_least + 1 if greatest else 0
    out[1] = greatest


def magnitude_range(array: ndarray) -> tuple[float, float]:
    """The least magnitude above zero and the greatest, in a read-only C-contiguous float array.

    Both are zero if all entries are. The greatest is NaN if any entry is.
    """
    integer, magnitude_bits = _PATTERN_TYPES[array.itemsize]
    out = np.empty(2, integer)
    _extreme_patterns(array.ravel().view(integer), magnitude_bits, out)
    least, greatest = out.view(array.dtype).tolist()
    return least, greatest


@inline
def _mixed(digest: Any, value: float) -> Any:
    """A hash that takes in one more value. A product moves bits only upwards, so the shifts bring them down."""
    pattern = np.float64(value + 0.0).view(np.int64)  # Adding zero makes −0 and 0 alike.
    upper_half = (pattern >> 32) & 0xFFFFFFFF
    product = (digest ^ pattern ^ upper_half) * _MULTIPLIER
    upper_bits = (product >> 29) & 0x7FFFFFFFF
    return product ^ upper_bits


@kernel
def row_digests(rows: ndarray, small: float) -> ndarray:
    """(2, n) hashes of the n ``rows``: with their magnitudes below ``small`` taken as zero, and as they are."""
    digests = np.empty((2, len(rows)), np.int64)
    for i in range(len(rows)):
        coarse = 1
        exact = 1
        for j in range(rows.shape[1]):
            value = np.float64(rows[i, j])
            coarse = _mixed(coarse, value if abs(value) >= small else 0.0)
            exact = _mixed(exact, value)
        digests[0, i] = coarse
        digests[1, i] = exact
    return digests
