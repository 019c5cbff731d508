"""A large sparse graph as small overlapping patches, on each of which bit sets are short.

An edge's *home* is its end with the fewer neighbours, so that a hub is home to few edges. Every vertex is *owned*
by one patch, which has all its neighbours as *members* if it is home to any edge. So the patch holds the whole
lune of each edge whose home it owns. A patch is named by the vertex from which it grew, its *seed*.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.complex_cpu import NONE, Incidence, other_end
from numtopo.runtime.jit import helper, kernel


class Neighbourhoods(NamedTuple):
    edges: ndarray  # (n_edges, 2)
    incidence: Incidence  # The edges by both of their ends.
    at_home: Incidence  # The edges by their home.
    greatest_degree: int


@helper
def _edges_among(graph: Neighbourhoods, vertices: ndarray, member: ndarray, seed: int) -> ndarray:
    """The numbers of the edges between a patch's ``vertices``."""
    starts, numbers = graph.at_home
    room = 1
    for u in vertices:
        room += starts[u + 1] - starts[u]
    inner = np.empty(room, np.int32)
    n_inner = 0
    for u in vertices:
        for edge in numbers[starts[u] : starts[u + 1]]:
            # A branch would be mispredicted half of the time, so an unwanted edge is overwritten instead.
            inner[n_inner] = edge
            n_inner += member[other_end(graph.edges, np.int64(edge), u)] == seed
    return inner[:n_inner]


@kernel
def grow_patch(
    graph: Neighbourhoods, seed: int, limit: int, owner: ndarray, member: ndarray
) -> tuple[ndarray, ndarray]:
    """Grow a patch breadth first, and return its vertices and the numbers of the edges between them.

    Parameters
    ----------
    graph
        The whole graph.
    seed
        The first vertex that has no owner.
    limit
        The patch stops growing once it has this many vertices.
    owner, member : (n,), in and out
        The patch that owns each vertex and the latest that has it, or ``NONE``.
    """
    starts, numbers = graph.incidence
    vertices = np.empty(limit + graph.greatest_degree + 1, np.int64)
    n_vertices = 0
    n_seen = 0
    unowned = seed
    while n_vertices < limit:
        if n_seen == n_vertices:  # All around is owned, so go on elsewhere.
            while unowned < len(owner) and owner[unowned] != NONE:
                unowned += 1
            if unowned == len(owner):
                break
            member[unowned] = seed
            vertices[n_vertices] = unowned
            n_vertices += 1
        u = vertices[n_seen]
        n_seen += 1
        if owner[u] != NONE:
            continue
        owner[u] = seed
        if graph.at_home.starts[u] == graph.at_home.starts[u + 1]:
            continue
        for edge in numbers[starts[u] : starts[u + 1]]:
            v = other_end(graph.edges, np.int64(edge), u)
            if member[v] != seed:
                member[v] = seed
                vertices[n_vertices] = v
                n_vertices += 1
    vertices = vertices[:n_vertices]
    return vertices, _edges_among(graph, vertices, member, seed)
