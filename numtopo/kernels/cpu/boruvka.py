"""Borůvka's rounds on lists of edges, ordered by length and then by their vertices."""

import numpy as np
from numpy import ndarray

from numtopo.kernels.jit import helper, kernel


@helper(forceinline=True)
def find_root(parent: ndarray, vertex: int) -> int:
    while parent[vertex] != vertex:
        parent[vertex] = parent[parent[vertex]]
        vertex = parent[vertex]
    return vertex


@helper(forceinline=True)
def _precedes(edges: ndarray, lengths: ndarray, a: int, b: int) -> bool:
    if lengths[a] != lengths[b]:
        return lengths[a] < lengths[b]
    return edges[a, 0] < edges[b, 0] or (edges[a, 0] == edges[b, 0] and edges[a, 1] < edges[b, 1])


@kernel
def join_components(
    component: ndarray, edges: ndarray, lengths: ndarray, tree: ndarray, tree_lengths: ndarray, n_found: int
) -> int:
    """One round: add each component's first outgoing edge to the tree, and return its new size.

    ``component`` names each vertex's root, before and after. Edges have their smaller vertex first,
    and those within a component are ignored.
    """
    n = len(component)
    choice = np.empty(n, np.int64)
    for root in range(n):
        choice[root] = -1
    for k in range(len(edges)):
        a, b = component[edges[k, 0]], component[edges[k, 1]]
        if a != b:
            if choice[a] < 0 or _precedes(edges, lengths, k, choice[a]):
                choice[a] = k
            if choice[b] < 0 or _precedes(edges, lengths, k, choice[b]):
                choice[b] = k
    for root in range(n):
        k = choice[root]
        if k >= 0:
            a, b = find_root(component, edges[k, 0]), find_root(component, edges[k, 1])
            if a != b:
                component[max(a, b)] = min(a, b)
                tree[n_found, 0], tree[n_found, 1] = edges[k, 0], edges[k, 1]
                tree_lengths[n_found] = lengths[k]
                n_found += 1
    for vertex in range(n):  # A parent precedes its children, so it is final already.
        component[vertex] = component[component[vertex]]
    return n_found


@kernel
def span_edges(
    component: ndarray, edges: ndarray, lengths: ndarray, tree: ndarray, tree_lengths: ndarray, n_found: int
) -> int:
    """Repeat ``join_components`` until no edge leaves a component. This overwrites the edges."""
    n_left = len(edges)
    while n_left:
        n_found = join_components(component, edges[:n_left], lengths, tree, tree_lengths, n_found)
        n_kept = 0
        for k in range(n_left):
            u, v = edges[k, 0], edges[k, 1]
            edges[n_kept, 0], edges[n_kept, 1], lengths[n_kept] = u, v, lengths[k]
            n_kept += component[u] != component[v]
        n_left = n_kept
    return n_found
