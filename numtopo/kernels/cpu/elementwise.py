"""Single passes over arrays that NumPy would make in several."""

import numpy as np
from numpy import ndarray

from numtopo.kernels.jit import REORDER_SUMS, kernel


@kernel
def largest_pattern(patterns: ndarray, magnitude_bits: int) -> int:
    """The largest magnitude among floats viewed as integers, where NaN exceeds infinity."""
    largest = patterns.dtype.type(0)
    for i in range(len(patterns)):
        largest = max(largest, patterns.dtype.type(patterns[i] & magnitude_bits))
    return largest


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


@kernel(fastmath=REORDER_SUMS)
def squared_error(output: ndarray, target: ndarray, residual: ndarray) -> float:
    """The sum of squares of ``output - target``, which is left in ``residual``."""
    total = 0.0
    for i in range(output.shape[0]):
        row = output.dtype.type(0)
        for j in range(output.shape[1]):
            difference = output[i, j] - target[i, j]
            residual[i, j] = difference
            row += difference * difference
        total += np.float64(row)
    return total


@kernel
def tanh_backward(upstream: ndarray, output: ndarray, gradient: ndarray) -> None:
    for i in range(output.shape[0]):
        for j in range(output.shape[1]):
            g, y = upstream[i, j], output[i, j]
            gradient[i, j] = g - g * y * y


@kernel
def is_distance_matrix(matrix: ndarray) -> bool:
    """Whether a square matrix is finite, symmetric, not negative, and zero on its diagonal."""
    n, side, regular = len(matrix), 32, True
    for top in range(0, n, side):
        for left in range(top, n, side):
            for i in range(np.uint64(top), np.uint64(min(n, top + side))):
                for j in range(np.uint64(left), np.uint64(min(n, left + side))):
                    regular &= (matrix[i, j] == matrix[j, i]) & (matrix[i, j] >= 0) & (matrix[i, j] < np.inf)
    for i in range(n):
        regular &= matrix[i, i] == 0
    return regular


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
