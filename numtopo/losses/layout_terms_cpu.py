"""Two loss terms over all pairs of a batch, each with its gradient in the codes ``z``.

``data`` and ``latent`` are the batch's distance matrices. Gradients are added, times ``weight``.
"""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import REORDER_SUMS, helper, inline, kernel

_WIDTH = 0.2  # Of the neighbour kernel, in radii of the data.
_SIGMA = 0.1  # As in the measure kl_0.1.
_OWN_SHARE = 0.05  # A point's weight in its own density. In the whole data it would be one of many more.


@helper(fastmath=REORDER_SUMS)
def _add_forces(z: ndarray, pulls: ndarray, gradient: ndarray) -> float:
    """Add ``pulls[i, j] * (z[i] - z[j])`` to each row i, and return the sum of all that times ``z``."""
    m, work = len(z), 0.0
    column = np.empty(m, z.dtype)
    for c in range(z.shape[1]):
        for i in range(m):
            column[i] = z[i, c]
        for i in range(m):
            force, own = z.dtype.type(0), column[i]
            for j in range(m):
                force += pulls[i, j] * (own - column[j])
            gradient[i, c] += force
            work += force * own
    return work


@kernel(fastmath=REORDER_SUMS)
def neighbor_term(z: ndarray, latent: ndarray, tree: ndarray, weight: float, gradient: ndarray) -> float:
    """t-SNE's divergence, with the edges of the data's spanning ``tree`` as its only affinities."""
    m, real = len(z), z.dtype.type
    pulls, total, sharpness = np.empty((m, m), z.dtype), -float(m), real(_WIDTH**-2)
    for i in range(m):
        row = real(0)
        for j in range(m):
            affinity = real(1) / (real(1) + sharpness * latent[i, j] * latent[i, j])
            row += affinity
            pulls[i, j] = affinity * affinity
        total += row
    total = max(total, 1e-6)
    factor, loss = real(-4 * weight * sharpness / total), np.log(total / (2 * len(tree)))
    for i in range(m):
        for j in range(m):
            pulls[i, j] *= factor
    for k in range(len(tree)):
        u, v = tree[k, 0], tree[k, 1]
        stretch = 1 + sharpness * np.float64(latent[u, v]) ** 2
        loss += np.log(stretch) / len(tree)
        pulls[u, v] = pulls[v, u] = pulls[u, v] + 2 * weight * sharpness / (stretch * len(tree))
    _add_forces(z, pulls, gradient)
    return loss


@inline
def _bell(distance: float, sharpness: float, one: float) -> tuple[float, float]:
    """(1 − sd²)^32, which is close to a Gaussian and far cheaper, and the 31st power for its slope."""
    base = max(one - sharpness * distance * distance, one / (one + one))
    square = base * base
    fourth = square * square
    eighth = fourth * fourth
    slope = base * square * fourth * eighth * (eighth * eighth)
    return slope * base, slope


@kernel(fastmath=REORDER_SUMS)
def density_term(
    z: ndarray, data: ndarray, latent: ndarray, diameter: float, widest: int, weight: float, gradient: ndarray
) -> float:
    """The divergence of the two spaces' densities. ``widest`` is the flat index of the largest latent distance."""
    m, real = len(z), z.dtype.type
    u, v = divmod(widest, m)
    span = np.float64(latent[u, v])
    if not (diameter > 1e-12 and span > 1e-12):
        return 0.0
    in_data, in_latent = real(1 / (32 * _SIGMA * diameter**2)), real(1 / (32 * _SIGMA * span**2))
    pulls, p, q = np.empty((m, m), z.dtype), np.empty(m), np.empty(m)
    p_total = q_total = loss = 0.0
    for i in range(m):
        p_row = q_row = real(0)
        for j in range(m):
            bell, pulls[i, j] = _bell(latent[i, j], in_latent, real(1))
            p_row, q_row = p_row + _bell(data[i, j], in_data, real(1))[0], q_row + bell
        p[i], q[i] = p_row - 1 + _OWN_SHARE, q_row - 1 + _OWN_SHARE
        p_total, q_total = p_total + p[i], q_total + q[i]
    shares = np.empty(m, z.dtype)
    for i in range(m):
        loss += p[i] / p_total * np.log(p[i] / p_total * q_total / q[i])
        shares[i] = 64 * weight * in_latent * (p[i] / p_total / q[i] - 1 / q_total)
    for i in range(m):
        for j in range(m):
            pulls[i, j] *= shares[i] + shares[j]
    # The term does not change with the scale of z, so the widest pair takes up the work of the rest.
    balance = _add_forces(z, pulls, gradient) / span**2
    for c in range(z.shape[1]):
        gradient[u, c] -= balance * (z[u, c] - z[v, c])
        gradient[v, c] += balance * (z[u, c] - z[v, c])
    return loss
