"""Finding NaN and infinity in one pass over an array, which also gives its largest magnitude."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from numtopo.validation.point_tables import read_only
from numtopo.validation.scans_cpu import largest_pattern

# By a float's size in bytes: the integer type of that size, and all its bits but the sign.
_INTEGER_TWINS: dict[int, Any] = {4: (np.int32, np.int32(2**31 - 1)), 8: (np.int64, np.int64(2**63 - 1))}


def largest_magnitude(array: np.ndarray) -> float:
    """The largest absolute value in a C-contiguous float array, or NaN if it holds one."""
    integer, magnitude_bits = _INTEGER_TWINS[array.itemsize]
    patterns = read_only(array.reshape(-1).view(integer))
    largest = integer(largest_pattern(patterns, magnitude_bits))
    return float(largest.view(array.dtype))


def check_finite(
    array: np.ndarray, name: str = "X", first_row: int = 0, columns: Sequence[str] | None = None
) -> float:
    """Return the largest magnitude in ``array``, or name its first entry that is not finite.

    If ``array`` is a block of a larger table, ``first_row`` is where it begins. ``columns`` are names.
    """
    peak = largest_magnitude(array)
    if not math.isfinite(peak):
        first_fault = int(np.isfinite(array).argmin())
        row, column = divmod(first_fault, array.shape[1])
        value = "NaN" if np.isnan(array[row, column]) else "infinity"
        named = "" if columns is None else f" ({columns[column]!r})"
        raise ValueError(
            f"{name} has {value} at row {first_row + row}, column {column}{named}, counting from 0."
        )
    return peak
