"""The bookkeeping of Borůvka's rounds, in each of which every component takes the first edge that leaves it.

All arrays have an entry for each vertex. ``component`` holds its root, which is the component's least vertex.
``others`` holds the vertex that its last search found, and ``nearest`` the distance to it. Once the two are
joined, that distance is only a bound from below.
"""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import inline, kernel

_NOBODY = -1


@inline
def _precedes(edges: ndarray, lengths: ndarray, names: ndarray, a: int, b: int) -> bool:
    """Whether edge a comes before edge b: by length, then by smaller name, then by larger name."""
    if lengths[a] != lengths[b]:
        return lengths[a] < lengths[b]
    u, v = names[edges[a, 0]], names[edges[a, 1]]
    x, y = names[edges[b, 0]], names[edges[b, 1]]
    if min(u, v) != min(x, y):
        return min(u, v) < min(x, y)
    return max(u, v) < max(x, y)


@kernel
def first_edges(component: ndarray, names: ndarray, edges: ndarray, lengths: ndarray) -> ndarray:
    """For each component that has an edge, the vertex that holds its first.

    names : (n,), the numbers by which ties are broken.
    edges, lengths : (n, 2) and (n,), an edge out of each vertex's component, or a loop for none.
    """
    choice = np.empty(len(component), np.int64)
    for vertex in range(len(component)):
        choice[vertex] = _NOBODY  # A root comes before the rest of its component.
        if edges[vertex, 0] == edges[vertex, 1]:
            continue
        root = component[vertex]
        if choice[root] == _NOBODY or _precedes(edges, lengths, names, vertex, choice[root]):
            choice[root] = vertex
    n_chosen = 0
    for root in range(len(choice)):
        chosen = choice[root]
        choice[n_chosen] = chosen
        n_chosen += chosen != _NOBODY  # Without a branch, which would be hard to predict.
    return choice[:n_chosen]


@kernel
def stale_vertices(component: ndarray, nearest: ndarray, others: ndarray) -> tuple[ndarray, int]:
    """The vertices that must search again, and the root of the largest component, which sits the round out."""
    n = len(component)
    sizes = np.zeros(n, np.int64)
    shortest_known = np.full(n, np.inf)
    largest = 0
    for vertex in range(n):
        root = component[vertex]
        sizes[root] += 1
        if sizes[root] > sizes[largest]:
            largest = root
        if component[others[vertex]] != root:
            shortest_known[root] = min(shortest_known[root], nearest[vertex])

    queries = sizes  # Its memory is free again.
    n_queries = 0
    for vertex in range(n):
        root = component[vertex]
        is_stale = component[others[vertex]] == root
        may_be_first = nearest[vertex] <= shortest_known[root]
        queries[n_queries] = vertex
        n_queries += is_stale & may_be_first & (root != largest)  # Without a branch, as above.
    return queries[:n_queries], largest


@kernel
def known_edges(
    component: ndarray, resting: int, nearest: ndarray, others: ndarray, edges: ndarray, lengths: ndarray
) -> None:
    """Fill ``edges`` (n, 2) and ``lengths`` (n,) with each vertex's edge to ``others``.

    It is a loop if it does not leave the component, or if the component's root is ``resting``.
    """
    for vertex in range(len(component)):
        root = component[vertex]
        other = others[vertex]
        if root == resting or component[other] == root:
            other = vertex
        edges[vertex, 0] = min(vertex, other)
        edges[vertex, 1] = max(vertex, other)
        lengths[vertex] = nearest[vertex]
