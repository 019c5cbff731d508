"""Prim's algorithm (1957) on dense distances. Edges are ordered by length, then by their vertices.

The tree grows from vertex 0. Each other vertex has a *gap*, its distance to the tree, and a *source*, the
tree's vertex at that distance. Sources are floats, so that they share the gaps' vectors and masks.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.vectors import bits, lesser, load, lowest_bit, narrow, smallest, store, where
from numtopo.runtime.views import flipped

COMPLETE = 0  # The `split` of a graph that is not bipartite.

_GAP, _SOURCE = range(2)  # The rows of the state.
_IN_TREE = np.nan  # As a gap it is never chosen or replaced, since every comparison with it fails.
_NO_PARENT = -1


@inline
def _offer_edges(state: ndarray, newest: int, matrix: ndarray, row: int, first: int) -> None:
    """Shorten the gaps by ``matrix[row]``: the distances from ``newest`` to the vertices from ``first`` on."""
    far = narrow(state, np.inf)
    for j in range(0, matrix.shape[1], len(far)):
        offer = load(far, matrix, (row, j), matrix.shape[1] - j)
        gap = load(far, state, (_GAP, first + j))
        source = load(far, state, (_SOURCE, first + j))
        better = (offer < gap) | ((offer == gap) & (source > newest))
        store(where(better, offer, gap), state, (_GAP, first + j))
        store(where(better, newest, source), state, (_SOURCE, first + j))


@inline
def _nearest_vertex(state: ndarray, n: int) -> int:
    """The vertex outside the tree whose edge to its source comes first."""
    far = narrow(state, np.inf)
    least = far
    for j in range(0, n, len(far)):
        least = lesser(load(far, state, (_GAP, j)), least)
    length = smallest(least)

    nearest = 0
    first_rank = n * n
    for j in range(0, n, len(far)):
        tied_lanes = bits(load(far, state, (_GAP, j)) == length)
        while tied_lanes:
            u = j + lowest_bit(tied_lanes)
            v = int(state[_SOURCE, u])
            rank = min(u, v) * n + max(u, v)
            if rank < first_rank:
                nearest = u
                first_rank = rank
            tied_lanes &= tied_lanes - 1  # Clears the lowest bit.
    return nearest


@helper
def grow_tree(forward: ndarray, backward: ndarray, split: int, edges: ndarray, lengths: ndarray) -> None:
    """The minimum spanning tree of a complete graph, or of a complete bipartite one, on n vertices.

    forward : a window. If ``split`` is ``COMPLETE``, all distances. Otherwise those from the vertices below
        ``split`` to the rest.
    backward : a window on its transpose.
    edges, lengths : (n − 1, 2) and (n − 1,), get the tree as it grows, each edge with its smaller vertex first.
    """
    n = len(edges) + 1
    n_padded = n + len(narrow(forward, 0))
    state = np.empty((2, n_padded), forward.dtype)
    for u in range(n_padded):
        state[_GAP, u] = np.inf if 0 < u < n else _IN_TREE
        state[_SOURCE, u] = 0

    newest: Any = np.int64(0)  # A bare constant would compile another copy of `_offer_edges`.
    for step in range(n - 1):
        if split == COMPLETE or newest < split:
            matrix = forward
            row = newest
            first_target = split
        else:
            matrix = backward
            row = newest - split
            first_target = 0
        _offer_edges(state, newest, matrix, row, first_target)
        newest = _nearest_vertex(state, n)
        source = int(state[_SOURCE, newest])
        edges[step, 0] = min(newest, source)
        edges[step, 1] = max(newest, source)
        lengths[step] = state[_GAP, newest]
        state[_GAP, newest] = _IN_TREE


@helper
def tree_parents(edges: ndarray, n: int) -> ndarray:
    """Each vertex's neighbour towards vertex 0, from the first n − 1 ``edges``, in the order of ``grow_tree``."""
    parent = np.empty(n, np.int64)
    parent[0] = 0
    for vertex in range(1, n):
        parent[vertex] = _NO_PARENT
    for k in range(n - 1):
        u, v = edges[k, 0], edges[k, 1]
        if parent[u] == _NO_PARENT:
            parent[u] = v
        else:
            parent[v] = u
    return parent


@kernel
def prim(matrix: ndarray, edges: ndarray, lengths: ndarray) -> None:
    """Fill ``edges`` (n − 1, 2) and ``lengths`` (n − 1,) with the tree of a symmetric ``matrix``, as it grows."""
    whole = flipped(matrix, False)
    grow_tree(whole, whole, np.int64(COMPLETE), edges, lengths)  # A bare constant would compile another copy.
