"""Ripser's text format for the lower triangle of a distance matrix."""

import math
from pathlib import Path

import numpy as np


def read_lower_distances(path: Path) -> np.ndarray:
    """The square matrix whose entries below the diagonal the file lists row by row."""
    try:
        entries = np.array(path.read_text("utf-8-sig").replace(",", " ").split(), float)
    except ValueError as error:
        raise ValueError(f"Cannot use {path}: it must hold numbers only ({error}).") from None
    n = math.isqrt(2 * len(entries)) + 1
    if n * (n - 1) != 2 * len(entries) or n == 1:
        raise ValueError(
            f"Cannot use {path}: a lower triangle has n(n − 1)/2 numbers, and it has {len(entries)}."
        )
    lower = np.zeros((n, n))
    lower[np.tri(n, k=-1, dtype=bool)] = entries
    return lower + lower.T
