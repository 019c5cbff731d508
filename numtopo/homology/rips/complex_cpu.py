"""A filtration as kernels see it: its edges in order, and the ways from vertices to edges."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import inline, kernel
from numtopo.runtime.views import item

NONE = -1  # Stands for no vertex, no edge or no record.
_GOLDEN = 0x1E3779B97F4A7C15  # An odd multiplier that spreads keys over a hash table.


class Complex(NamedTuple):
    """A flag complex, whose simplices are the cliques of a graph. An edge's *number* is its place in order."""

    n: int  # The number of vertices.
    edges: ndarray  # (n_edges, 2), with the smaller vertex first.
    apex: ndarray  # (n_edges,): the first vertex of each edge's lune, or NONE.
    table: ndarray  # Each edge's number plus one, in a slot that its vertices choose. An empty slot holds 0.
    is_hashed: bool  # Whether the table is a hash table. If not, it is a flat n × n matrix.


class Incidence(NamedTuple):
    """The numbers of vertex v's edges, in order, are ``numbers[starts[v] : starts[v + 1]]``."""

    starts: ndarray
    numbers: ndarray


@inline
def ends(edges: ndarray, edge: int) -> tuple[int, int]:
    """An edge's two vertices, as 64-bit integers so that what takes them compiles once."""
    return int(np.int64(item(edges, (edge, 0)))), int(np.int64(item(edges, (edge, 1))))


@inline
def other_end(edges: ndarray, edge: int, vertex: int) -> int:
    u, v = ends(edges, edge)
    return u + v - vertex


@inline
def first_slot(key: int, size: int) -> int:
    """Where a hash table, whose size is a power of two, starts to look for ``key``."""
    return (key * _GOLDEN >> 24) & (size - 1)


@inline
def next_slot(slot: int, size: int) -> int:
    """Where it looks if ``slot`` holds another key."""
    return (slot + 1) & (size - 1)


@inline
def _slot(filtration: Complex, u: int, v: int) -> int:
    """The slot of the table that holds the edge uv, or the empty one where it belongs."""
    low, high = min(u, v), max(u, v)
    key = low * filtration.n + high
    if not filtration.is_hashed:
        return key
    table = filtration.table
    slot = first_slot(key, len(table))
    while table[slot]:
        x, y = ends(filtration.edges, table[slot] - 1)
        if x == low and y == high:
            break
        slot = next_slot(slot, len(table))
    return slot


@inline
def edge_number(filtration: Complex, u: int, v: int) -> int:
    """The number of the edge uv. One that is missing comes after all others, as 2³² − 1."""
    entry = item(filtration.table, _slot(filtration, u, v))
    return (entry - 1) & 0xFFFFFFFF


@kernel
def number_edges(filtration: Complex, first: int) -> None:
    """Enter the edges from number ``first`` on in ``filtration.table``."""
    for edge in range(first, len(filtration.edges)):
        u, v = ends(filtration.edges, edge)
        filtration.table[_slot(filtration, u, v)] = edge + 1


@kernel
def incident_edges(n: int, edges: ndarray) -> Incidence:
    """Group ``edges`` by each vertex in their rows, which hold both ends or just one. This is a counting sort."""
    starts = np.zeros(n + 1, np.int64)
    for vertex in edges.reshape(edges.size):
        starts[vertex] += 1
    for vertex in range(n):
        starts[vertex + 1] += starts[vertex]
    # Each entry marks its group's end, and moves to its start as the group is filled from the back.
    numbers = np.empty(edges.size, np.int32)
    for edge in range(len(edges) - 1, -1, -1):
        for side in range(edges.shape[1]):
            vertex = edges[edge, side]
            starts[vertex] -= 1
            numbers[starts[vertex]] = edge
    return Incidence(starts, numbers)
