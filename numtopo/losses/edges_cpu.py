"""The two halves of the topological loss: choosing edges, and matching their lengths."""

import numpy as np
from numpy import ndarray

from numtopo.geometry.distances_cpu import rescaled_root
from numtopo.geometry.trees.prim_cpu import grow_tree, tree_parents
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.views import flipped


@helper
def _pairing_task(space: int, data: ndarray, latent: ndarray, edges: ndarray) -> None:
    n_edges = len(data) - 1
    if space == 0:
        grow_tree(data, data, space, edges[:n_edges], np.empty(n_edges, data.dtype))
    else:
        grow_tree(latent, latent, space - 1, edges[n_edges:], np.empty(n_edges, latent.dtype))


@kernel
def pair_both(data: ndarray, latent: ndarray, edges: ndarray) -> int:
    """Fill ``edges`` with the trees of two distance matrices, and count the edges they share."""
    n = len(data)
    parallel_for(_pairing_task, 2, (flipped(data, False), flipped(latent, False), edges), n > 200)
    parent, n_shared = tree_parents(edges, n), 0
    for k in range(n - 1, 2 * n - 2):
        u, v = edges[k, 0], edges[k, 1]
        n_shared += parent[u] == v or parent[v] == u
    return n_shared


@kernel
def edge_loss(
    z: ndarray, edges: ndarray, data: ndarray, factor: float, weight: float, gradient: ndarray
) -> float:
    """Half the squared error of the edges' lengths in ``z`` against ``factor * data``.

    ``weight`` times its gradient in ``z`` is added to ``gradient``. An edge of length zero adds none.
    """
    loss = 0.0
    for k in range(len(edges)):
        u, v = edges[k, 0], edges[k, 1]
        squared = 0.0
        for c in range(z.shape[1]):
            difference = np.float64(z[u, c]) - z[v, c]
            squared += difference * difference
        length = rescaled_root(squared, z, u, z, v) if z.itemsize == 8 else np.sqrt(squared)
        error = length - factor * data[u, v]
        loss += 0.5 * error * error
        if length > 0:
            pull = weight * error / length
            for c in range(z.shape[1]):
                step = pull * (np.float64(z[u, c]) - z[v, c])
                gradient[u, c] += step
                gradient[v, c] -= step
    return loss


@kernel
def add_length_gradient(
    z: ndarray, latent: ndarray, edges: ndarray, weight: float, gradient: ndarray
) -> None:
    """Add the gradient in ``z`` of ``weight`` times the edges' total length."""
    for k in range(len(edges)):
        u, v = edges[k, 0], edges[k, 1]
        for c in range(z.shape[1] if latent[u, v] > 0 else 0):
            step = weight * (z[u, c] - z[v, c]) / latent[u, v]
            gradient[u, c] += step
            gradient[v, c] -= step
