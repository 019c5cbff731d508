"""The check of a distance matrix, in one pass."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import kernel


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
