"""What each edge can change in homology, found for all edges in parallel.

An edge's *lune* is the set of vertices joined to both of its ends by earlier edges. The simplices that
enter with the edge are its joins with the simplices of the lune. So an empty lune makes a critical
edge, each further component of a lune a critical triangle, and each cycle in it a critical
tetrahedron. All other simplices cancel in pairs, and are never formed.

Rows below n of ``sets`` are the vertices' closed neighbourhoods, and the rows after them are scratch.
Findings are records (edge, a, b): the first vertex a of a further component, or an edge ab of a cycle.
A record whose a is ``NONE`` closes a cycle.
"""

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.bitsets_cpu import (
    NONE,
    empty_sets,
    flip,
    following,
    has,
    intersect,
    meets,
    size,
    subtract,
)
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for

_LUNE, _APART, _CANDIDATES, _OUTSIDE, _INSIDE, _LINK, _LINK_APART = range(-7, 0)
_N_SCRATCH = 7


@inline
def _unreached(sets: ndarray, out: int, domain: int, start: int) -> int:
    """Leave in ``out`` what no path within ``domain`` joins to ``start``, and return its first vertex."""
    first = vertex = subtract(sets, out, domain, start)
    while vertex != NONE:
        if meets(sets, vertex, domain, out):
            first = vertex = subtract(sets, out, out, vertex)
        else:
            vertex = following(sets, out, vertex)
    return first


@inline
def _record(records: ndarray, count: int, edge: int, a: int, b: int) -> int:
    if count < len(records):
        records[count, 0], records[count, 1], records[count, 2] = edge, a, b
    return count + 1


@inline
def _most_central(sets: ndarray, part: int, vertex: int) -> int:
    """A vertex with many neighbours in ``part``, or ``NONE`` if one has them all: a cone has no cycle."""
    candidates, outside = len(sets) + _CANDIDATES, len(sets) + _OUTSIDE
    best, fewest, source = vertex, len(sets), part
    while vertex != NONE:
        missed = subtract(sets, outside, part, vertex)
        if missed == NONE:
            return NONE
        if size(sets, outside) < fewest:
            best, fewest = vertex, size(sets, outside)
        vertex, source = intersect(sets, candidates, source, missed), candidates
    return best


@inline
def _record_path(
    sets: ndarray, parent: ndarray, centre: int, a: int, b: int, edge: int, records: ndarray, count: int
) -> int:
    """Record the edge ab, and the way on from b to the centre."""
    while a != centre:
        count = _record(records, count, edge, a, b)
        a, b = b, centre if has(sets, centre, b) else np.int64(parent[b])
    return count


@helper(_nrt=False)
def _record_cycles(
    sets: ndarray, part: int, first: int, parent: ndarray, edge: int, records: ndarray, count: int
) -> int:
    """Record cycles that span the homology of a connected ``part`` of a lune.

    From a cone, the part grows by vertices whose link in it is connected, which add no cycle.
    """
    centre = _most_central(sets, part, first)
    if centre == NONE:
        return count
    outside, inside = len(sets) + _OUTSIDE, len(sets) + _INSIDE
    link, apart = len(sets) + _LINK, len(sets) + _LINK_APART
    intersect(sets, inside, part, centre)
    vertex, forced = subtract(sets, outside, part, centre), False
    while vertex != NONE:
        grown = False
        while vertex != NONE:
            anchor = intersect(sets, link, inside, vertex)
            other = NONE if anchor == NONE else _unreached(sets, apart, link, anchor)
            if anchor != NONE and (other == NONE or forced):
                while other != NONE:
                    count = _record_path(sets, parent, centre, vertex, anchor, edge, records, count)
                    count = _record_path(sets, parent, centre, vertex, other, edge, records, count)
                    count = _record(records, count, edge, np.int64(NONE), np.int64(NONE))
                    link, apart = apart, link
                    other = _unreached(sets, apart, link, other)
                parent[vertex], grown, forced = anchor, True, False
                flip(sets, inside, vertex)
            vertex = following(sets, outside, vertex)
        vertex, forced = subtract(sets, outside, outside, inside), not grown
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
    sets, parent, records = empty_sets(n + _N_SCRATCH, n), np.empty(n, np.int32), found[task]
    for vertex in range(n):
        flip(sets, vertex, vertex)
    count = np.int64(0)
    for edge in range(cuts[task + 1]):
        u, v = np.int64(edges[edge, 0]), np.int64(edges[edge, 1])
        if edge >= cuts[task] and wanted[edge]:
            lune, apart = len(sets) + _LUNE, len(sets) + _APART
            apex[edge] = first = intersect(sets, lune, u, v)
            while first != NONE:
                other = _unreached(sets, apart, lune, first)
                if cycles:
                    subtract(sets, lune, lune, apart)
                    count = _record_cycles(sets, lune, first, parent, edge, records, count)
                elif other != NONE:
                    count = _record(records, count, edge, other, other)
                lune, apart, first = apart, lune, other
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
    """Give each ``wanted`` edge its lune's first vertex as ``apex``, and record components or ``cycles``.

    Task t takes the edges from ``cuts[t]`` to ``cuts[t + 1]``. It leaves ``counts[t]`` records in
    ``found[t]``, as far as there is room.
    """
    parallel_for(_lunes_task, len(counts), (n, edges, cuts, wanted, cycles, apex, found, counts), True)
