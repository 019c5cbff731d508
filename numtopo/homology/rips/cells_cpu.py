"""Edges and triangles as the nodes of a graph, in which each is homologous to the sum of its children.

A cell's key is ``edge * n + vertex``: a triangle by its longest edge and third vertex, or an edge
with vertex 0. The children are earlier cells, found from the lune when they are first needed.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.edge_lists_cpu import Complex, edge_number, hashed, other_end
from numtopo.runtime.jit import helper, inline, kernel

# Columns of `Cells.nodes`, and the values of LENGTH that are no length.
KEY, START, LENGTH, STAMP, IS_BITS = range(5)
UNKNOWN, ALIVE = -1, -2
# Entries of `Cells.state`. No class that is alive is older than the edge HORIZON. FULL is zero, or says what is.
N_NODES, N_USED, HORIZON, FULL, N_RECORDS, N_DEATHS = range(6)
NODES_FULL, POOL_FULL, STACK_FULL = range(1, 4)


class Cells(NamedTuple):
    dim: int
    nodes: ndarray  # The first are the classes, in the order of their birth.
    slots: ndarray  # A hash table of one more than the nodes' numbers.
    pool: ndarray  # Each node's children: a list or, where IS_BITS, a bit for each class.
    state: ndarray
    starts: ndarray  # These two are from `incident_edges`, and needed for triangles only.
    incident: ndarray
    search: ndarray  # Scratch for paths: 2 × n.


@inline
def _slot_for(cells: Cells, key: int) -> int:
    slots = cells.slots
    slot = hashed(key, len(slots))
    while slots[slot] and cells.nodes[slots[slot] - 1, KEY] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@helper(_nrt=False)
def node_for(cells: Cells, key: int) -> int:
    nodes, slots, state = cells.nodes, cells.slots, cells.state
    slot = _slot_for(cells, key)
    if not slots[slot]:
        node = state[N_NODES]
        if node == len(nodes):
            state[FULL] = NODES_FULL
            return 0
        nodes[node, KEY], nodes[node, LENGTH], nodes[node, STAMP] = key, UNKNOWN, -1
        slots[slot] = state[N_NODES] = node + 1
    return slots[slot] - 1


@kernel
def index_nodes(cells: Cells) -> None:
    """Enter all nodes in ``cells.slots``, which must be empty."""
    for node in range(cells.state[N_NODES]):
        cells.slots[_slot_for(cells, cells.nodes[node, KEY])] = node + 1


@inline
def close_list(cells: Cells, node: int, start: int) -> None:
    """Make the end of the pool, from ``start`` on, the node's list."""
    cells.nodes[node, START] = start
    cells.nodes[node, LENGTH] = cells.state[N_USED] - start
    cells.nodes[node, IS_BITS] = False


@inline
def append(cells: Cells, node: int) -> None:
    used = cells.state[N_USED]
    if used == len(cells.pool):
        cells.state[FULL] = POOL_FULL
    else:
        cells.pool[used], cells.state[N_USED] = node, used + 1


@helper(_nrt=False)
def append_cell(cells: Cells, filtration: Complex, edge: int, vertex: int) -> None:
    """Add a cell to the list at the pool's end, unless it is plainly null."""
    if edge >= cells.state[HORIZON] and (cells.dim == 1 or vertex != filtration.apex[edge]):
        append(cells, node_for(cells, edge * filtration.n + vertex))


@helper(_nrt=False)
def append_sides(cells: Cells, filtration: Complex, edge: int, a: int, b: int) -> None:
    """Add the two faces of the simplex on ``edge``, a and b that lack an end of the edge."""
    for side in range(2):
        end = np.int64(filtration.edges[edge, side])
        longest, vertex = edge_number(filtration, end, a), np.int64(0)
        if cells.dim == 2:
            without_end, without_a = edge_number(filtration, a, b), edge_number(filtration, end, b)
            longest = max(longest, without_end, without_a)
            vertex = end if longest == without_end else a if longest == without_a else b
        append_cell(cells, filtration, longest, vertex)


@helper(_nrt=False)
def append_children(cells: Cells, filtration: Complex, key: int) -> None:
    edge, vertex = divmod(key, filtration.n)
    apex = np.int64(filtration.apex[edge])
    if cells.dim == 1:
        if apex >= 0:  # Otherwise it is an edge of the spanning tree.
            append_sides(cells, filtration, edge, apex, apex)
    elif edge_number(filtration, vertex, apex) < edge:
        append_sides(cells, filtration, edge, vertex, apex)
    else:
        _append_path(cells, filtration, edge, vertex, apex)


@helper(_nrt=False)
def _append_path(cells: Cells, filtration: Complex, edge: int, vertex: int, apex: int) -> None:
    """Slide the triangle's third vertex through the lune, to the first vertex of its component."""
    edges, lune, source = filtration.edges, cells.search[0], cells.search[1]
    u, v, size = np.int64(edges[edge, 0]), np.int64(edges[edge, 1]), 1
    lune[0] = vertex
    for place in range(cells.starts[u], cells.starts[u + 1]):
        if cells.incident[place] >= edge:
            break
        w = other_end(edges, cells.incident[place], u)
        if w != vertex and edge_number(filtration, v, w) < edge:
            if max(edge_number(filtration, w, vertex), edge_number(filtration, w, apex)) < edge:
                append_sides(cells, filtration, edge, vertex, w)  # Nearly always, two steps do.
                append_cell(cells, filtration, edge, w)
                return
            lune[size], size = w, size + 1
    n_reached, n_seen, first = 1, 0, 0
    while n_seen < n_reached and lune[first] != apex:
        for k in range(n_reached, size):
            if edge_number(filtration, lune[n_seen], lune[k]) < edge:
                lune[k], lune[n_reached], source[n_reached] = lune[n_reached], lune[k], n_seen
                first = n_reached if lune[n_reached] < lune[first] else first
                n_reached += 1
        n_seen += 1
    if first:  # Otherwise the triangle is critical, and filled a loop.
        append_cell(cells, filtration, edge, lune[first])
    while first:
        append_sides(cells, filtration, edge, lune[first], lune[source[first]])
        first = source[first]
