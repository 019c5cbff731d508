"""Matching the lengths of chosen edges, as in the loss of Moor et al. (2020)."""

import numpy as np
from numpy import ndarray

from numtopo.geometry.formulas_cpu import rescaled_root
from numtopo.runtime.jit import kernel


@kernel
def edge_loss(
    z: ndarray, edges: ndarray, data: ndarray, factor: float, weight: float, gradient: ndarray
) -> float:
    """Half the squared error of the edges' lengths in ``z`` against ``factor * data``.

    z: (m, components), the codes.
    edges: (k, 2), pairs of rows. One that is listed twice counts twice.
    data: (m, m), the data's distances.
    gradient: like z, in and out: ``weight`` times the loss's is added. An edge of length zero adds none.
    """
    may_leave_range = z.itemsize == 8  # Squares of float32 always fit in float64.
    loss = 0.0
    for k in range(len(edges)):
        u, v = edges[k, 0], edges[k, 1]
        squared = 0.0
        for c in range(z.shape[1]):
            difference = np.float64(z[u, c]) - z[v, c]
            squared += difference * difference
        length = rescaled_root(squared, z, u, z, v) if may_leave_range else np.sqrt(squared)
        error = length - factor * data[u, v]
        loss += 0.5 * error * error
        if length > 0:
            pull = weight * error / length
            for c in range(z.shape[1]):
                step = pull * (np.float64(z[u, c]) - z[v, c])
                gradient[u, c] += step
                gradient[v, c] -= step
    return loss
