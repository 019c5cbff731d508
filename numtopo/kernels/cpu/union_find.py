"""Union-find on lists of edges: Kruskal's sweep, and the choices of a Borůvka round.

``component`` names each vertex's root. Edges have their smaller vertex first, and are ordered by
length and then by their vertices.
"""

import numpy as np
from numpy import ndarray

from numtopo.kernels.jit import helper, kernel


@helper(forceinline=True)
def find_root(parent: ndarray, vertex: int) -> int:
    while parent[vertex] != vertex:
        parent[vertex] = parent[parent[vertex]]
        vertex = parent[vertex]
    return vertex


@kernel
def link(component: ndarray, edges: ndarray, order: ndarray) -> int:
    """Take the edges in ``order``. Those that join two components move to its front, and are counted."""
    n_joining = 0
    for k in order:
        a, b = find_root(component, edges[k, 0]), find_root(component, edges[k, 1])
        component[max(a, b)] = min(a, b)
        order[n_joining] = k
        n_joining += a != b
    for vertex in range(len(component)):  # A parent precedes its children, so it is final already.
        component[vertex] = component[component[vertex]]
    return n_joining


@helper(forceinline=True)
def _precedes(edges: ndarray, lengths: ndarray, a: int, b: int) -> bool:
    if lengths[a] != lengths[b]:
        return lengths[a] < lengths[b]
    return edges[a, 0] < edges[b, 0] or (edges[a, 0] == edges[b, 0] and edges[a, 1] < edges[b, 1])


@kernel
def first_edges(component: ndarray, edges: ndarray, lengths: ndarray) -> ndarray:
    """For each component, which of its vertices has the first edge. A loop stands for no edge."""
    choice = np.empty(len(component), np.int64)
    for vertex in range(len(component)):
        choice[vertex] = -1
        root = component[vertex]
        has_edge = edges[vertex, 0] != edges[vertex, 1]
        if has_edge and (choice[root] < 0 or _precedes(edges, lengths, vertex, choice[root])):
            choice[root] = vertex
    n_chosen = 0
    for vertex in choice:
        choice[n_chosen] = vertex
        n_chosen += vertex >= 0
    return choice[:n_chosen]
