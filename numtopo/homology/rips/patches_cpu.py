"""A large sparse graph as small overlapping patches, on each of which bit sets are short."""

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.edge_lists_cpu import other_end
from numtopo.runtime.jit import kernel


@kernel
def grow_patch(
    edges: ndarray, starts: ndarray, incident: ndarray, seed: int, limit: int, owner: ndarray, member: ndarray
) -> tuple[ndarray, ndarray]:
    """A patch's vertices and their edges. It owns ``seed``, and holds the neighbours of all that it owns.

    ``owner`` and ``member`` name each vertex's patch by its seed, and −1 stands for none yet. The patch
    stops growing at ``limit`` vertices, which must be no less than any vertex's degree.
    """
    vertices, n_vertices, n_seen, spare = np.empty(2 * limit + 1, np.int64), 0, 0, seed
    while n_vertices < limit:
        if n_seen == n_vertices:  # All around is owned, so go on elsewhere.
            while spare < len(owner) and owner[spare] >= 0:
                spare += 1
            if spare == len(owner):
                break
            vertices[n_vertices], member[spare] = spare, seed
            n_vertices += 1
        u = vertices[n_seen]
        n_seen += 1
        if owner[u] < 0:
            owner[u] = seed
            for edge in incident[starts[u] : starts[u + 1]]:
                v = other_end(edges, edge, u)
                if member[v] != seed:
                    vertices[n_vertices], member[v] = v, seed
                    n_vertices += 1
    room = 1
    for u in vertices[:n_vertices]:
        room += starts[u + 1] - starts[u]
    inner, n_inner = np.empty(room, np.int32), 0
    for u in vertices[:n_vertices]:
        for edge in incident[starts[u] : starts[u + 1]]:
            inner[n_inner] = edge
            n_inner += (edges[edge, 0] == u) & (member[edges[edge, 1]] == seed)
    return vertices[:n_vertices], inner[:n_inner]
