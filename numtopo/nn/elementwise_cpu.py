"""Single passes over arrays that NumPy would make in several."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import REORDER_SUMS, kernel


@kernel(fastmath=REORDER_SUMS)
def squared_error(output: ndarray, target: ndarray, residual: ndarray) -> float:
    """The sum of squares of ``output - target``, which is left in ``residual``. All have one shape."""
    total = 0.0
    for i in range(output.shape[0]):
        row_total = output.dtype.type(0)  # In the array's own type, which vectorises best.
        for j in range(output.shape[1]):
            difference = output[i, j] - target[i, j]
            residual[i, j] = difference
            row_total += difference * difference
        total += np.float64(row_total)
    return total


@kernel
def tanh_backward(upstream: ndarray, output: ndarray, gradient: ndarray) -> None:
    """Fill ``gradient`` with ``upstream * (1 - output**2)``, the gradient in x if ``output`` is tanh(x)."""
    for i in range(output.shape[0]):
        for j in range(output.shape[1]):
            g = upstream[i, j]
            y = output[i, j]
            gradient[i, j] = g - g * y * y
