"""Scans of a whole array for entries that are not allowed."""

from numpy import ndarray

from numtopo.runtime.jit import kernel


@kernel
def largest_pattern(patterns: ndarray, magnitude_bits: int) -> int:
    """The bits of the largest magnitude among floats.

    ``patterns`` (n,) are the floats viewed as integers, and ``magnitude_bits`` is all bits but the sign. Without
    their signs, floats are ordered as their bits are, with NaN above infinity. So no NaN needs a test of its own.
    """
    largest = patterns.dtype.type(0)
    for i in range(len(patterns)):
        magnitude = patterns.dtype.type(patterns[i] & magnitude_bits)  # Numba would widen it to 64 bits.
        largest = max(largest, magnitude)
    return largest
