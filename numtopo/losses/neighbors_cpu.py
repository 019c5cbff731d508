"""The divergence of t-SNE (van der Maaten and Hinton, 2008) on a spanning tree."""

import numpy as np
from numpy import ndarray

from numtopo.losses.forces_cpu import add_forces
from numtopo.runtime.jit import REORDER_SUMS, kernel

_WIDTH = 0.2  # Of the codes' affinity 1 / (1 + (d / width)²), in radii of the data.
_LEAST_TOTAL = 1e-6  # Far codes' affinities round to nothing beside those of the diagonal.


@kernel(fastmath=REORDER_SUMS)
def neighbor_divergence(
    z: ndarray, latent: ndarray, tree: ndarray, weight: float, gradient: ndarray
) -> float:
    """KL(P ‖ Q), where P is uniform on the tree's edges and Q is proportional to the codes' affinities.

    z, latent: (m, components) and (m, m), the codes and their distances.
    tree: (m − 1, 2), the data's spanning tree.
    gradient: like z, in and out: ``weight`` times the divergence's is added.
    """
    m = len(z)
    n_edges = len(tree)
    real = z.dtype.type  # A float64 among the constants would halve the vectors' lanes.
    sharpness = real(_WIDTH**-2)
    pulls = np.empty((m, m), z.dtype)

    # The sum that normalises Q, through which all pairs repel.
    total = -float(m)  # Cancels each code's affinity with itself.
    for i in range(m):
        row_total = real(0)
        for j in range(m):
            affinity = real(1) / (real(1) + sharpness * latent[i, j] * latent[i, j])
            row_total += affinity
            pulls[i, j] = affinity * affinity
        total += row_total
    total = max(total, _LEAST_TOTAL)
    repulsion = real(-4 * weight * sharpness / total)
    loss = np.log(total / (2 * n_edges))
    for i in range(m):
        for j in range(m):
            pulls[i, j] *= repulsion

    # The tree's edges attract.
    for k in range(n_edges):
        u, v = tree[k, 0], tree[k, 1]
        inverse_affinity = 1 + sharpness * np.float64(latent[u, v]) ** 2
        loss += np.log(inverse_affinity) / n_edges
        pull = pulls[u, v] + 2 * weight * sharpness / (inverse_affinity * n_edges)
        pulls[u, v] = pull
        pulls[v, u] = pull

    add_forces(z, pulls, gradient)
    return loss
