"""Union-find, and Kruskal's sweep over a list of edges.

A component's root is its least vertex, so a vertex never comes before its parent.
"""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import inline, kernel

ALREADY_JOINED = -1


@inline
def find_root(parent: ndarray, vertex: int) -> int:
    """The root of the vertex's component. The path to it is halved on the way."""
    while parent[vertex] != vertex:
        parent[vertex] = parent[parent[vertex]]
        vertex = parent[vertex]
    return vertex


@inline
def unite(parent: ndarray, u: int, v: int) -> int:
    """Kruskal's step: join the components of u and v. Returns the root that ends, or ``ALREADY_JOINED``."""
    root_of_u = find_root(parent, u)
    root_of_v = find_root(parent, v)
    elder = min(root_of_u, root_of_v)
    younger = max(root_of_u, root_of_v)
    parent[younger] = elder  # Changes nothing if they are one.
    return younger if younger != elder else ALREADY_JOINED


@kernel
def link(component: ndarray, edges: ndarray, order: ndarray) -> int:
    """Kruskal's sweep. Returns the number of edges that join two components.

    component : (n,), each vertex's root, before and after.
    edges : (m, 2), pairs of vertices.
    order : the numbers of the edges to take. Those that join move to its front, in their order.
    """
    n_joining = 0
    for k in order:
        ended = unite(component, edges[k, 0], edges[k, 1])
        order[n_joining] = k
        n_joining += ended != ALREADY_JOINED  # Without a branch, which would be hard to predict.
    for vertex in range(len(component)):  # A parent precedes its children, so it is final already.
        component[vertex] = component[component[vertex]]
    return n_joining


@kernel
def ending_components(n: int, forest: ndarray) -> ndarray:
    """The first vertex of the component that each edge ends, and then those of the components that are left.

    n : the number of vertices, and the length of the result.
    forest : (m, 2), edges without a cycle, in the order in which they appear.
    """
    parent = np.arange(n)
    ended = np.empty(n, np.int64)
    for k in range(len(forest)):
        ended[k] = unite(parent, forest[k, 0], forest[k, 1])
    count = len(forest)
    for vertex in range(n):
        if parent[vertex] == vertex:
            ended[count] = vertex
            count += 1
    return ended
