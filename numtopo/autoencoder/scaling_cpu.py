"""Passes over the user's rows on their way to the network."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import REORDER_SUMS, kernel


@kernel
def add_moments(rows: ndarray, origin: ndarray, sums: ndarray) -> None:
    """Add each column's sum and sum of squares about ``origin`` to the two rows of ``sums``."""
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            shifted = rows[i, j] - origin[j]
            sums[0, j] += shifted
            sums[1, j] += shifted * shifted


@kernel
def standardize(rows: ndarray, centre: ndarray, factor: ndarray, out: ndarray) -> None:
    """``(rows - centre) * factor``, computed in float64 so that a large offset cancels."""
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            out[i, j] = (rows[i, j] - centre[j]) * factor[j]


@kernel(fastmath=REORDER_SUMS)
def squared_norms(rows: ndarray, centre: ndarray, factor: ndarray, out: ndarray) -> None:
    """Fill ``out`` with the squared length of each of ``(rows - centre) * factor``, in float64."""
    for i in range(rows.shape[0]):
        total = 0.0
        for j in range(rows.shape[1]):
            offset = (rows[i, j] - centre[j]) * factor[j]
            total += offset * offset
        out[i] = total


@kernel
def add_residuals(distances: ndarray, residuals: ndarray, root: bool) -> ndarray:
    """Distances within a subspace, with each row's squared residual taken as orthogonal to the others'.

    ``root`` says that they are Euclidean, and not squared.
    """
    out = np.empty(distances.shape, distances.dtype)
    for i in range(len(out)):
        for j in range(len(out)):
            within, outside = distances[i, j], residuals[i] + residuals[j]
            total = np.sqrt(within * within + outside) if root else within + outside
            out[i, j] = total if within > 0 else within
    return out
