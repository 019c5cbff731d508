"""The robust error of Barron (2019) with shape ½."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import kernel


@kernel
def robust_error(z: ndarray, places: ndarray, tolerance: float, gradient: ndarray) -> float:
    """The sum over the rows of 2t((1 + e²/t²)^¼ − 1), where e is a row's error and t the ``tolerance``.

    z, places: (m, components), the codes and where they should be.
    gradient: like z, out.
    """
    total = 0.0
    for i in range(len(z)):
        base = 1.0
        for c in range(z.shape[1]):
            base += ((z[i, c] - places[i, c]) / tolerance) ** 2
        root = np.sqrt(np.sqrt(base))
        total += 2 * tolerance * (root - 1)
        slope = root / (base * tolerance)
        for c in range(z.shape[1]):
            gradient[i, c] = slope * (z[i, c] - places[i, c])
    return total
