"""The divergence of two kernel density estimates, after the measure KL_σ of Moor et al. (2020)."""

import numpy as np
from numpy import ndarray

from numtopo.losses.forces_cpu import add_forces
from numtopo.runtime.jit import REORDER_SUMS, inline, kernel

_SIGMA = 0.1  # As in the measure kl_0.1.
_OWN_SHARE = 0.05  # A point's weight in its own density. In the whole data it would be one of many more.
_POWER = 32  # That which `_bell` multiplies out.
_LEAST_DIAMETER = 1e-12


@inline
def _bell(distance: float, sharpness: float, one: float) -> tuple[float, float]:
    """(1 − sd²)^32, which is close to a Gaussian and far cheaper, and the 31st power for its slope.

    ``one`` is 1 in the type to compute in.
    """
    half = one / (one + one)
    base = max(one - sharpness * distance * distance, half)
    square = base * base
    fourth = square * square
    eighth = fourth * fourth
    slope = base * square * fourth * eighth * (eighth * eighth)
    return slope * base, slope


@kernel(fastmath=REORDER_SUMS)
def density_divergence(
    z: ndarray, data: ndarray, latent: ndarray, diameter: float, widest: int, weight: float, gradient: ndarray
) -> float:
    """KL(p ‖ q) of the rows' densities p in the data and q in the codes.

    z: (m, components), the codes.
    data, latent: (m, m), the distances in the two spaces.
    diameter: the largest entry of data.
    widest: the flat index of the largest entry of latent.
    gradient: like z, in and out: ``weight`` times the divergence's is added.
    """
    m = len(z)
    real = z.dtype.type  # A float64 among the constants would halve the vectors' lanes.
    u, v = divmod(widest, m)
    span = np.float64(latent[u, v])
    if not (diameter > _LEAST_DIAMETER and span > _LEAST_DIAMETER):
        return 0.0
    data_sharpness = real(1 / (_POWER * _SIGMA * diameter**2))
    code_sharpness = real(1 / (_POWER * _SIGMA * span**2))

    # The densities, not yet normalised.
    pulls = np.empty((m, m), z.dtype)
    p = np.empty(m)
    q = np.empty(m)
    p_total = 0.0
    q_total = 0.0
    for i in range(m):
        p_row = real(0)
        q_row = real(0)
        for j in range(m):
            in_codes, slope = _bell(latent[i, j], code_sharpness, real(1))
            pulls[i, j] = slope
            in_data, _ = _bell(data[i, j], data_sharpness, real(1))
            p_row += in_data
            q_row += in_codes
        p[i] = p_row - 1 + _OWN_SHARE
        q[i] = q_row - 1 + _OWN_SHARE
        p_total += p[i]
        q_total += q[i]

    # A row whose codes are too sparse around it pulls the others in.
    loss = 0.0
    shortfall = np.empty(m, z.dtype)
    for i in range(m):
        loss += p[i] / p_total * np.log(p[i] / p_total * q_total / q[i])
        shortfall[i] = 2 * _POWER * weight * code_sharpness * (p[i] / p_total / q[i] - 1 / q_total)
    for i in range(m):
        for j in range(m):
            pulls[i, j] *= shortfall[i] + shortfall[j]

    # The term does not change with the scale of z, so the widest pair takes up the work of the rest.
    balance = add_forces(z, pulls, gradient) / span**2
    for c in range(z.shape[1]):
        gradient[u, c] -= balance * (z[u, c] - z[v, c])
        gradient[v, c] += balance * (z[u, c] - z[v, c])
    return loss
