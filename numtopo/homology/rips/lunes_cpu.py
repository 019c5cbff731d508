"""What each edge can change in homology, found for all edges in parallel.

An edge's *lune* is the set of vertices joined to both of its ends by earlier edges. The simplices that
enter with the edge are its joins with the simplices of the lune. So an empty lune makes a critical
edge, each further component of a lune a critical triangle, and each cycle in it a critical
tetrahedron. All other simplices cancel in pairs, and are never formed.

Findings are *records* of three integers:

- (edge, a, a) is a further component of the edge's lune, with the first vertex a.
- (edge, a, b) is one edge ab of a cycle in the lune, and (edge, NONE, NONE) ends the cycle.

Row v of ``sets`` is the closed neighbourhood of vertex v, and the last rows are scratch. A function that takes
``records`` and their ``count`` returns the new count, which goes on rising when there is no more room.
"""

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.bitsets_cpu import (
    empty_sets,
    flip,
    following,
    has,
    intersect,
    meets,
    size,
    subtract,
)
from numtopo.homology.rips.complex_cpu import NONE, ends
from numtopo.runtime.jit import borrowing, helper, inline, kernel
from numtopo.runtime.threads import parallel_for

# The rows of scratch, counted from the end of `sets`.
_N_SCRATCH = 7
_LUNE, _LUNE_REST, _CANDIDATES, _OUTSIDE, _INSIDE, _LINK, _LINK_REST = range(-_N_SCRATCH, 0)


@inline
def _other_components(sets: ndarray, out: int, domain: int, start: int) -> int:
    """Leave in ``out`` what no path within ``domain`` joins to ``start``. Return its first vertex, or ``NONE``."""
    first = subtract(sets, out, domain, start)
    vertex = first
    while vertex != NONE:
        if meets(sets, vertex, domain, out):  # It has a neighbour that is reached, so all its neighbours are.
            first = subtract(sets, out, out, vertex)
            vertex = first
        else:
            vertex = following(sets, out, vertex)
    return first


@inline
def _record(records: ndarray, count: int, edge: int, a: int, b: int) -> int:
    if count < len(records):
        records[count, 0] = edge
        records[count, 1] = a
        records[count, 2] = b
    return count + 1


@inline
def _most_central(sets: ndarray, component: int, vertex: int) -> int:
    """A vertex with many neighbours in a ``component``, or ``NONE`` if one has them all: a cone has no cycle.

    The search starts at ``vertex``. The tip of a cone is next to each vertex that an earlier try has missed.
    """
    outside = len(sets) + _OUTSIDE
    narrowed = len(sets) + _CANDIDATES
    candidates = component
    best = vertex
    fewest_missed = len(sets)
    while vertex != NONE:
        missed = subtract(sets, outside, component, vertex)
        if missed == NONE:
            return NONE
        n_missed = size(sets, outside)
        if n_missed < fewest_missed:
            best = vertex
            fewest_missed = n_missed
        vertex = intersect(sets, narrowed, candidates, missed)
        candidates = narrowed
    return best


@inline
def _record_path(
    sets: ndarray, parent: ndarray, centre: int, a: int, b: int, edge: int, records: ndarray, count: int
) -> int:
    """Record the edge ab, and the way on from b to the centre."""
    while a != centre:
        count = _record(records, count, edge, a, b)
        a = b
        b = centre if has(sets, centre, a) else parent[a]
    return count


@borrowing
def _record_cycles(
    sets: ndarray, component: int, first: int, parent: ndarray, edge: int, records: ndarray, count: int
) -> int:
    """Record cycles that span the homology of a lune's ``component``, whose first vertex is ``first``.

    The *inside* starts as a cone, which has no cycle, and grows a vertex at a time. A vertex's *link* is its
    neighbours inside. If that is connected, the vertex adds no cycle, so such vertices go first. When none is
    left, another is forced in, and adds a cycle for each further component of its link.
    """
    centre = _most_central(sets, component, first)
    if centre == NONE:
        return count
    inside, outside = len(sets) + _INSIDE, len(sets) + _OUTSIDE
    link, link_rest = len(sets) + _LINK, len(sets) + _LINK_REST
    intersect(sets, inside, component, centre)
    vertex = subtract(sets, outside, component, centre)
    is_forced = False
    while vertex != NONE:
        has_grown = False
        while vertex != NONE:
            anchor = intersect(sets, link, inside, vertex)
            other = NONE if anchor == NONE else _other_components(sets, link_rest, link, anchor)
            if anchor != NONE and (other == NONE or is_forced):
                while other != NONE:
                    count = _record_path(sets, parent, centre, vertex, anchor, edge, records, count)
                    count = _record_path(sets, parent, centre, vertex, other, edge, records, count)
                    count = _record(records, count, edge, np.int64(NONE), np.int64(NONE))
                    link, link_rest = link_rest, link
                    other = _other_components(sets, link_rest, link, other)
                flip(sets, inside, vertex)
                parent[vertex] = anchor
                has_grown = True
                is_forced = False
            vertex = following(sets, outside, vertex)
        vertex = subtract(sets, outside, outside, inside)
        is_forced = not has_grown
    return count


@helper
def _lunes_task(
    task: int,
    n: int,
    edges: ndarray,
    cuts: ndarray,
    wanted: ndarray,
    cycles: bool,
    apex: ndarray,
    found: ndarray,
    counts: ndarray,
) -> None:
    """Add the edges to the graph one by one, and study the lunes of those that are this task's."""
    sets = empty_sets(n + _N_SCRATCH, n)
    for vertex in range(n):
        flip(sets, vertex, vertex)
    parent = np.empty(n, np.int32)  # For `_record_cycles`: each vertex's step towards the centre.
    records = found[task]
    count = np.int64(0)
    for edge in range(cuts[task + 1]):
        u, v = ends(edges, edge)
        if edge >= cuts[task] and wanted[edge]:
            lune, rest = len(sets) + _LUNE, len(sets) + _LUNE_REST
            first = intersect(sets, lune, u, v)
            apex[edge] = first
            while first != NONE:  # Take one component from the lune at a time.
                other = _other_components(sets, rest, lune, first)
                if cycles:
                    subtract(sets, lune, lune, rest)
                    count = _record_cycles(sets, lune, first, parent, edge, records, count)
                elif other != NONE:
                    count = _record(records, count, edge, other, other)
                lune, rest = rest, lune
                first = other
        flip(sets, u, v)
        flip(sets, v, u)
    counts[task] = count


@kernel
def study_lunes(
    n: int,
    edges: ndarray,
    cuts: ndarray,
    wanted: ndarray,
    cycles: bool,
    apex: ndarray,
    found: ndarray,
    counts: ndarray,
) -> None:
    """Find the first vertex of some edges' lunes, and record their further components or their cycles.

    Parameters
    ----------
    n
        The number of vertices.
    edges : (n_edges, 2)
        In their order.
    cuts : (n_tasks + 1,)
        Task t takes the edges from ``cuts[t]`` to ``cuts[t + 1]``.
    wanted : (n_edges,)
        Whether to study each edge's lune.
    cycles
        Whether to record cycles in place of components.
    apex : (n_edges,), out
        The first vertex of each lune that is studied, or ``NONE``.
    found : (n_tasks, room, 3), out
        Each task's records, as far as there is room.
    counts : (n_tasks,), out
        How many records each task has, which may be more than the room.
    """
    parallel_for(_lunes_task, len(counts), (n, edges, cuts, wanted, cycles, apex, found, counts), True)
