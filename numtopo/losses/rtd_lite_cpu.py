"""The gradient of a tree's length, of which RTD-Lite's is made."""

from numpy import ndarray

from numtopo.runtime.jit import kernel


@kernel
def add_length_gradient(
    z: ndarray, latent: ndarray, edges: ndarray, weight: float, gradient: ndarray
) -> None:
    """Add the gradient of ``weight`` times the edges' total length.

    z, latent: (m, components) and (m, m), the codes and their distances.
    edges: (k, 2), pairs of rows. One of length zero adds nothing.
    gradient: like z, in and out.
    """
    for k in range(len(edges)):
        u, v = edges[k, 0], edges[k, 1]
        length = latent[u, v]
        if length > 0:
            for c in range(z.shape[1]):
                step = weight * (z[u, c] - z[v, c]) / length
                gradient[u, c] += step
                gradient[v, c] -= step
