"""Union-find on lists of edges: Kruskal's sweep, and the choices of a Borůvka round.

``component`` names each vertex's root. Edges have their smaller vertex first, and are ordered by
length and then by their vertices.
"""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import inline, kernel


@inline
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


@inline
def _precedes(edges: ndarray, lengths: ndarray, names: ndarray, a: int, b: int) -> bool:
    if lengths[a] != lengths[b]:
        return lengths[a] < lengths[b]
    u, v, x, y = names[edges[a, 0]], names[edges[a, 1]], names[edges[b, 0]], names[edges[b, 1]]
    return min(u, v) < min(x, y) or (min(u, v) == min(x, y) and max(u, v) < max(x, y))


@kernel
def first_edges(component: ndarray, names: ndarray, edges: ndarray, lengths: ndarray) -> ndarray:
    """For each component, which of its vertices has the first edge. Ties go by the vertices' ``names``."""
    choice = np.empty(len(component), np.int64)
    for vertex in range(len(component)):
        choice[vertex] = -1
        root = component[vertex]
        has_edge = edges[vertex, 0] != edges[vertex, 1]
        if has_edge and (choice[root] < 0 or _precedes(edges, lengths, names, vertex, choice[root])):
            choice[root] = vertex
    n_chosen = 0
    for root in range(len(choice)):
        choice[n_chosen] = choice[root]
        n_chosen += int(choice[root] >= 0)
    return choice[:n_chosen]


@kernel
def stale_vertices(component: ndarray, nearest: ndarray, others: ndarray) -> tuple[ndarray, int]:
    """The vertices that must search again, and the largest component, which sits the round out."""
    n = len(component)
    sizes, bounds, largest = np.zeros(n, np.int64), np.full(n, np.inf), 0
    for vertex in range(n):
        root = component[vertex]
        sizes[root] += 1
        largest = root if sizes[root] > sizes[largest] else largest
        if component[others[vertex]] != root:
            bounds[root] = min(bounds[root], nearest[vertex])
    queries, n_queries = sizes, 0
    for vertex in range(n):
        root = component[vertex]
        queries[n_queries] = vertex
        n_queries += (
            (root != largest) & (component[others[vertex]] == root) & (nearest[vertex] <= bounds[root])
        )
    return queries[:n_queries], largest


@kernel
def known_edges(
    component: ndarray, resting: int, nearest: ndarray, others: ndarray, edges: ndarray, lengths: ndarray
) -> None:
    """Each vertex's edge to ``others``, or a loop if that leads nowhere or its component is ``resting``."""
    for vertex in range(len(component)):
        root, other = component[vertex], others[vertex]
        other = vertex if root == resting or component[other] == root else other
        edges[vertex, 0], edges[vertex, 1], lengths[vertex] = (
            min(vertex, other),
            max(vertex, other),
            nearest[vertex],
        )


@kernel
def ending_components(n: int, forest: ndarray) -> ndarray:
    """The first vertex of the component that each edge ends, and then those of the components that are left."""
    parent, ended = np.arange(n), np.empty(n, np.int64)
    for k in range(len(forest)):
        a, b = find_root(parent, forest[k, 0]), find_root(parent, forest[k, 1])
        ended[k], parent[max(a, b)] = max(a, b), min(a, b)
    k = len(forest)
    for vertex in range(n):
        if parent[vertex] == vertex:
            ended[k], k = vertex, k + 1
    return ended
