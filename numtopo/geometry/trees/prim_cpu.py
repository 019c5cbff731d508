"""Prim's algorithm on dense distances. Edges are ordered by length, then by their vertices."""

import numpy as np
from numpy import ndarray

from numtopo.geometry.distances_cpu import distance_strip
from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cpu import STRIP_ROWS, transpose
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, lesser, load, lowest_bit, narrow, smallest, store, where
from numtopo.runtime.views import flipped, window

BLOCK = 2 * STRIP_ROWS  # Two square blocks of distances fit the L2 cache.


@helper
def grow_tree(forward: ndarray, backward: ndarray, split: int, edges: ndarray, lengths: ndarray) -> None:
    """Span the complete graph ``forward`` if ``split`` is 0, and a bipartite graph otherwise.

    There ``forward`` leads from the vertices below ``split`` to the rest, and ``backward`` is its
    transpose. The matrices are windows. Each edge comes out with its smaller vertex first.
    """
    n = len(edges) + 1
    far = narrow(forward, np.inf)
    padded = n + len(far)
    # For each vertex, its distance to the tree and the tree's vertex at that distance. NaN marks
    # the tree's own vertices, since every comparison with it fails.
    state = np.empty((2, padded), forward.dtype)
    for u in range(padded):
        state[0, u] = np.inf if 0 < u < n else np.nan
        state[1, u] = 0
    newest = 0
    for step in range(n - 1):
        matrix, row, first = (forward, newest, split)
        if 0 < split <= newest:
            matrix, row, first = (backward, newest - split, 0)
        for j in range(0, matrix.shape[1], len(far)):
            offer = load(far, matrix, (row, j), matrix.shape[1] - j)
            best, source = load(far, state, (0, first + j)), load(far, state, (1, first + j))
            better = (offer < best) | ((offer == best) & (source > newest))
            store(where(better, offer, best), state, (0, first + j))
            store(where(better, newest, source), state, (1, first + j))
        nearest = far
        for j in range(0, n, len(far)):
            nearest = lesser(load(far, state, (0, j)), nearest)
        length = smallest(nearest)
        low = high = n
        for j in range(0, n, len(far)):
            tied = bits(load(far, state, (0, j)) == length)
            while tied:
                u = j + lowest_bit(tied)
                v = int(state[1, u])
                if min(u, v) < low or (min(u, v) == low and max(u, v) < high):
                    newest, low, high = u, min(u, v), max(u, v)
                tied &= tied - 1
        state[0, newest] = np.nan
        edges[step, 0], edges[step, 1], lengths[step] = low, high, length


@helper
def tree_parents(edges: ndarray, n: int) -> ndarray:
    """Each vertex's neighbour towards vertex 0, from edges in the order in which the tree grew."""
    parent = np.empty(n, np.int64)
    for vertex in range(n):
        parent[vertex] = -1 if vertex else 0
    for k in range(n - 1):
        u, v = edges[k, 0], edges[k, 1]
        if parent[u] < 0:
            parent[u] = v
        else:
            parent[v] = u
    return parent


@kernel
def prim(matrix: ndarray, edges: ndarray, lengths: ndarray) -> None:
    """The minimum spanning tree of a symmetric matrix, in the order in which it grows."""
    whole = flipped(matrix, False)
    grow_tree(whole, whole, np.int64(0), edges, lengths)


@helper
def _block_tree(
    task: int, points: ndarray, metric: Formula, corners: ndarray, edges: ndarray, lengths: ndarray
) -> None:
    top, left = corners[task, 0], corners[task, 1]
    n_features = points.shape[1]
    rows, columns = (window(points, top, 0, BLOCK, n_features), window(points, left, 0, BLOCK, n_features))
    space = np.empty((2 * BLOCK, BLOCK + 16), lengths.dtype)  # Padded against cache conflicts.
    forward = window(space, 0, 0, len(rows), len(columns))
    backward = window(space, BLOCK, 0, len(columns), len(rows))
    for start in range(0, len(rows), STRIP_ROWS):
        strip = window(forward, start, 0, STRIP_ROWS, BLOCK)
        distance_strip(window(rows, start, 0, STRIP_ROWS, n_features), columns, strip, metric)
    split = 0 if top == left else len(rows)
    if split:
        transpose(forward, backward)
    n_edges = split + len(columns) - 1
    grow_tree(forward, backward, split, edges[task, :n_edges], lengths[task])
    for k in range(2 * BLOCK):
        edges[task, k, 0] = edges[task, k, 0] + top if k < n_edges else 0
        edges[task, k, 1] = edges[task, k, 1] + left - split if k < n_edges else 0
    space[0, 0] = 0  # Windows do not keep it alive.


@kernel
def block_trees(points: ndarray, metric: Formula, corners: ndarray, edges: ndarray, lengths: ndarray) -> None:
    """Span each block of the distance matrix at ``corners``, on or above the diagonal.

    An edge that its block's tree leaves out is the longest of a cycle, so the whole tree leaves it
    out too. A block fills ``2 * BLOCK`` edges, the spare ones with the loop (0, 0).
    """
    parallel_for(_block_tree, len(corners), (flipped(points, False), metric, corners, edges, lengths), True)
