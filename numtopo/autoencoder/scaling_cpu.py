"""Passes over the user's rows on their way to the network."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import REORDER_SUMS, kernel


@kernel
def add_moments(rows: ndarray, origin: ndarray, sums: ndarray) -> None:
    """Add up the rows' offsets from a point, and their squares.

    rows: (n, features). origin: (features,), the point.
    sums: (2, features), in and out: each column's sum in the first row, and its sum of squares in the second.
    """
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            shifted = rows[i, j] - origin[j]
            sums[0, j] += shifted
            sums[1, j] += shifted * shifted


@kernel
def standardize(rows: ndarray, centre: ndarray, factor: ndarray, out: ndarray) -> None:
    """``(rows - centre) * factor``, computed in float64 so that a large offset cancels.

    rows, out: (n, features). centre, factor: (features,), in float64.
    """
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            out[i, j] = (rows[i, j] - centre[j]) * factor[j]


@kernel(fastmath=REORDER_SUMS)
def squared_norms(rows: ndarray, centre: ndarray, factor: ndarray, out: ndarray) -> None:
    """The squared length of each of ``(rows - centre) * factor``.

    rows: (n, features). centre, factor: (features,), in float64. out: (n,).
    """
    for i in range(rows.shape[0]):
        total = 0.0
        for j in range(rows.shape[1]):
            offset = (rows[i, j] - centre[j]) * factor[j]
            total += offset * offset
        out[i] = total


@kernel
def add_residuals(distances: ndarray, residuals: ndarray, root: bool) -> ndarray:
    """Distances in the whole space, if each row's part outside a subspace is orthogonal to the others'.

    distances: (m, m), within the subspace. Rows that are equal there are taken to be equal.
    residuals: (m,), each row's squared distance from the subspace.
    root: whether the distances are Euclidean, and not the squares of those.
    """
    out = np.empty(distances.shape, distances.dtype)
    for i in range(len(out)):
        for j in range(len(out)):
            within = distances[i, j]
            outside = residuals[i] + residuals[j]
            total = np.sqrt(within * within + outside) if root else within + outside
            out[i, j] = total if within > 0 else within
    return out
