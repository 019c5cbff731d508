"""A batch's two minimum spanning trees, whose edges are the persistence pairing in dimension 0."""

import numpy as np
from numpy import ndarray

from numtopo.geometry.trees.prim_cpu import grow_tree, tree_parents
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.views import flipped

_THREADED_ROWS = 200  # With fewer, a tree is done before a second thread has woken.


@helper
def _span_one(task: int, data: ndarray, latent: ndarray, edges: ndarray) -> None:
    """Task 0 spans the data, and task 1 the codes. The two matrices may differ in type."""
    n_edges = len(data) - 1
    no_split = np.int64(0)  # With a literal, Numba would compile `grow_tree` once more.
    if task == 0:
        grow_tree(data, data, no_split, edges[:n_edges], np.empty(n_edges, data.dtype))
    else:
        grow_tree(latent, latent, no_split, edges[n_edges:], np.empty(n_edges, latent.dtype))


@kernel
def span_both(data: ndarray, latent: ndarray, edges: ndarray) -> int:
    """Find both trees, and return the number of edges that they share.

    data, latent: (m, m), the distances in the two spaces.
    edges: (2(m − 1), 2), out: the data's tree and then the codes', each in the order in which it grew.
    """
    m = len(data)
    arguments = (flipped(data, False), flipped(latent, False), edges)
    parallel_for(_span_one, 2, arguments, m > _THREADED_ROWS)

    parent_in_data = tree_parents(edges, m)
    n_shared = 0
    for k in range(m - 1, len(edges)):
        u, v = edges[k, 0], edges[k, 1]
        if parent_in_data[u] == v or parent_in_data[v] == u:
            n_shared += 1
    return n_shared
