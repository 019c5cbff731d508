"""Rewriting a cell as a sum of earlier cells, its *children*: the gradient flow of discrete Morse theory.

A cell and the other faces of a simplex sum to a boundary, so in a cycle those faces can take its place.

- An edge uv with the apex a gives way to ua and va.
- A triangle uvw, with uv its longest edge, gives way to the other faces of uvwx for a neighbour x of w in the
  lune. One of those is uvx, so the third vertex *slides* through the lune, to the first vertex of its component.

Cells that destroy a class of the dimension below have no children, and count as zero: the edges of the spanning
tree, the triangles on an edge and its apex, and the critical triangles that fill a loop.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.complex_cpu import NONE, Complex, Incidence, edge_number, ends, other_end
from numtopo.homology.rips.nodes_cpu import HORIZON, Cells, append, node_for
from numtopo.runtime.jit import borrowing, inline


class LuneSearch(NamedTuple):
    """What the search for a path through a lune needs. Only triangles use it."""

    incidence: Incidence
    lune: ndarray  # (n,): the lune's vertices, first those that are reached, in the order of reaching them.
    source: ndarray  # (n,): for each place in `lune`, the place from which it was reached.


@borrowing
def append_cell(cells: Cells, filtration: Complex, edge: int, vertex: int) -> None:
    """Add a cell to the open list, unless it plainly counts as zero."""
    if edge < cells.state[HORIZON]:
        return
    if cells.dim == 2 and vertex == filtration.apex[edge]:
        return
    append(cells, node_for(cells, edge * filtration.n + vertex))


@inline
def _triangle(filtration: Complex, a: int, b: int, c: int) -> tuple[int, int]:
    """The longest edge of the triangle abc, and the vertex opposite it."""
    opposite_a = edge_number(filtration, b, c)
    opposite_b = edge_number(filtration, a, c)
    opposite_c = edge_number(filtration, a, b)
    longest = max(opposite_a, opposite_b, opposite_c)
    if longest == opposite_a:
        return longest, a
    return longest, b if longest == opposite_b else c


@borrowing
def append_sides(cells: Cells, filtration: Complex, edge: int, a: int, b: int) -> None:
    """Add the two faces of the simplex on ``edge``, a and b that lack an end of the edge. For edges, b is a."""
    for end in ends(filtration.edges, edge):
        if cells.dim == 1:
            append_cell(cells, filtration, edge_number(filtration, end, a), np.int64(0))
        else:
            longest, opposite = _triangle(filtration, end, a, b)
            append_cell(cells, filtration, longest, opposite)


@inline
def _joined_before(filtration: Complex, edge: int, a: int, b: int) -> bool:
    return edge_number(filtration, a, b) < edge


@inline
def _search_lune(filtration: Complex, search: LuneSearch, edge: int, size: int) -> int:
    """Search ``lune[:size]`` breadth first from its start. Return the place of that component's first vertex."""
    lune = search.lune
    n_reached = 1
    n_seen = 0
    first = 0
    while n_seen < n_reached and lune[first] != filtration.apex[edge]:  # No vertex comes before the apex.
        for place in range(n_reached, size):
            if _joined_before(filtration, edge, lune[n_seen], lune[place]):
                lune[place], lune[n_reached] = lune[n_reached], lune[place]
                search.source[n_reached] = n_seen
                if lune[n_reached] < lune[first]:
                    first = n_reached
                n_reached += 1
        n_seen += 1
    return first


@borrowing
def _slide(cells: Cells, filtration: Complex, search: LuneSearch, edge: int, vertex: int, apex: int) -> None:
    """Add the children of a triangle whose third ``vertex`` is no neighbour of the ``apex``."""
    u, v = ends(filtration.edges, edge)
    starts, numbers = search.incidence
    lune = search.lune

    # List the lune. Nearly always this meets a neighbour of both, and one step to it is enough.
    lune[0] = vertex
    size = np.int64(1)  # With a plain 1, the search would be compiled twice.
    for place in range(starts[u], starts[u + 1]):
        side = np.int64(numbers[place])
        if side >= edge:
            break
        w = other_end(filtration.edges, side, u)
        if w == vertex or not _joined_before(filtration, edge, v, w):
            continue
        if _joined_before(filtration, edge, w, vertex) and _joined_before(filtration, edge, w, apex):
            append_sides(cells, filtration, edge, vertex, w)
            append_cell(cells, filtration, edge, w)
            return
        lune[size] = w
        size += 1

    # Otherwise take the whole path. If it has no step, the triangle is critical and has filled a loop.
    place = _search_lune(filtration, search, edge, size)
    if place != 0:
        append_cell(cells, filtration, edge, lune[place])
    while place != 0:
        source = search.source[place]
        append_sides(cells, filtration, edge, lune[place], lune[source])
        place = source


@borrowing
def append_children(cells: Cells, filtration: Complex, search: LuneSearch, key: int) -> None:
    """Add the children of the cell ``key``, which is no generator, to the open list."""
    edge, vertex = divmod(key, filtration.n)
    apex = np.int64(filtration.apex[edge])
    if cells.dim == 1:
        if apex != NONE:  # Otherwise it is an edge of the spanning tree.
            append_sides(cells, filtration, edge, apex, apex)
    elif _joined_before(filtration, edge, vertex, apex):
        append_sides(cells, filtration, edge, vertex, apex)
    else:
        _slide(cells, filtration, search, edge, vertex, apex)
