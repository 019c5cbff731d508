"""Single passes over arrays that NumPy would make in several."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import REORDER_SUMS, kernel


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
