"""The check of a distance matrix, in one pass."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import kernel

_SIDE = 32  # A square of this side and its mirror image stay in the L1 cache.


@kernel
def is_distance_matrix(matrix: ndarray) -> bool:
    """Whether a square matrix is finite, symmetric, not negative, and zero on its diagonal."""
    n = len(matrix)
    is_regular = True
    for top in range(0, n, _SIDE):
        for left in range(top, n, _SIDE):
            # Unsigned indices, and `&` in place of a branch, let the inner loop vectorise.
            for i in range(np.uint64(top), np.uint64(min(n, top + _SIDE))):
                for j in range(np.uint64(left), np.uint64(min(n, left + _SIDE))):
                    entry = matrix[i, j]
                    is_regular &= (entry == matrix[j, i]) & (entry >= 0) & (entry < np.inf)
    for i in range(n):
        is_regular &= matrix[i, i] == 0
    return is_regular
