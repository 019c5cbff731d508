"""Scans of a whole array for entries that are not allowed."""

from numpy import ndarray

from numtopo.runtime.jit import kernel


@kernel
def largest_pattern(patterns: ndarray, magnitude_bits: int) -> int:
    """The largest magnitude among floats viewed as integers, where NaN exceeds infinity."""
    largest = patterns.dtype.type(0)
    for i in range(len(patterns)):
        largest = max(largest, patterns.dtype.type(patterns[i] & magnitude_bits))
    return largest
