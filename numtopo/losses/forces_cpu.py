"""The gradient of a term over all pairs of a batch, as forces between its codes."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import REORDER_SUMS, helper


@helper(fastmath=REORDER_SUMS)
def add_forces(z: ndarray, pulls: ndarray, gradient: ndarray) -> float:
    """Add the sum over j of ``pulls[i, j] * (z[i] - z[j])`` to each row i of the gradient.

    z: (m, components), the codes.
    pulls: (m, m), symmetric. A positive entry draws its two codes together.
    gradient: like z, in and out.

    Returns the work: the inner product of z with what was added, which is the slope as z is scaled up.
    """
    m = len(z)
    work = 0.0
    column = np.empty(m, z.dtype)  # Contiguous, so that the inner loop vectorises.
    for c in range(z.shape[1]):
        for i in range(m):
            column[i] = z[i, c]
        for i in range(m):
            own = column[i]
            force = z.dtype.type(0)
            for j in range(m):
                force += pulls[i, j] * (own - column[j])
            gradient[i, c] += force
            work += force * own
    return work
