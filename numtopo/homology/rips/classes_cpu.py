"""The pairing of births and deaths in one dimension.

As in RedZeD (Kapulkin and Kershaw), a cell's homology class is a set of live generators, and a boundary
that does not cancel kills its youngest. Here a class is worked out only when a critical boundary
reaches its cell, and a dead generator is substituted only when it is met again.
"""

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.class_sums_cpu import Generators, flip_bit, list_dead, substitute, take_youngest
from numtopo.homology.rips.complex_cpu import NONE, Complex
from numtopo.homology.rips.flow_cpu import LuneSearch, append_cell, append_children, append_sides
from numtopo.homology.rips.nodes_cpu import (
    ALIVE,
    FULL,
    HORIZON,
    IS_BITS,
    KEY,
    LENGTH,
    N_DEATHS,
    N_NODES,
    N_RECORDS,
    N_USED,
    NEVER,
    STACK_FULL,
    STAMP,
    START,
    UNKNOWN,
    Cells,
    close_list,
    node_for,
)
from numtopo.runtime.jit import borrowing, inline, kernel
from numtopo.runtime.signals import check_signals

_BOUNDARY_KEY = -1  # No cell has it. Its node holds the boundary that is being reduced.
_VISITS_PER_CHECK = 1 << 18  # Between checks for Ctrl-C.
_RECORDS_PER_CHECK = 256


@borrowing
def _resolve(
    cells: Cells, generators: Generators, filtration: Complex, search: LuneSearch, root: int, stack: ndarray
) -> None:
    """Rewrite the sum of ``root``, and of all nodes below it, in live generators. This goes depth first."""
    nodes = cells.nodes
    state = cells.state
    n_deaths = state[N_DEATHS]
    n_visits = 0
    stack[0] = root
    depth = 1
    while depth:
        n_visits += 1
        if n_visits % _VISITS_PER_CHECK == 0:
            check_signals()
        node = stack[depth - 1]
        if nodes[node, STAMP] == n_deaths:  # It is up to date.
            depth -= 1
            continue

        if nodes[node, LENGTH] == UNKNOWN:
            start = state[N_USED]
            append_children(cells, filtration, search, nodes[node, KEY])
            if state[FULL]:
                return
            close_list(cells, node, start)

        if nodes[node, IS_BITS]:
            terms = generators.listed[: list_dead(cells, generators, node)]
        else:
            terms = cells.pool[nodes[node, START] : nodes[node, START] + nodes[node, LENGTH]]
        if depth + len(terms) > len(stack):
            state[FULL] = STACK_FULL
            return
        own_depth = depth
        for term in terms:
            if nodes[term, LENGTH] != ALIVE and nodes[term, STAMP] != n_deaths:
                stack[depth] = term
                depth += 1
        if depth > own_depth:  # Come back when those are done.
            continue

        substitute(cells, generators, node, terms)
        if state[FULL]:
            return
        nodes[node, STAMP] = n_deaths
        depth -= 1


@inline
def _append_boundary(cells: Cells, filtration: Complex, edge: int, a: int, b: int) -> bool:
    """Add a record's part of a critical boundary to the open list, and say whether that completes it."""
    if a != NONE:
        append_sides(cells, filtration, edge, a, b)
    if cells.dim == 1:
        append_cell(cells, filtration, edge, np.int64(0))
        return True
    return a == NONE  # Round a cycle, the faces that hold the whole edge cancel.


@inline
def _kill_youngest(cells: Cells, generators: Generators, boundary: int, record: int) -> None:
    """The elder rule: the youngest generator of a boundary dies, and then equals the sum of the others."""
    youngest = take_youngest(cells, boundary)
    for column in (START, LENGTH, IS_BITS):
        cells.nodes[youngest, column] = cells.nodes[boundary, column]
    generators.killers[youngest] = record
    flip_bit(generators.dead, 0, youngest)
    cells.state[N_DEATHS] += 1


@kernel
def pair_classes(
    cells: Cells,
    generators: Generators,
    filtration: Complex,
    search: LuneSearch,
    births: ndarray,
    records: ndarray,
    stack: ndarray,
) -> None:
    """Set each class's killer to the record that ends it, or leave it at ``NONE``.

    This stops at the end of the records, or when something is full. With more records, or with more room,
    another call goes on from there.

    Parameters
    ----------
    cells, generators : in and out
        All that is known so far.
    filtration
        The complex, with the ``apex`` of every edge up to the last record's.
    search
        Scratch for paths through lunes.
    births : (n_classes,)
        The keys of the cells at which the classes are born, in order.
    records : (n_records, 3)
        The critical boundaries, from ``study_lunes``.
    stack
        Scratch for the nodes that wait for their terms.
    """
    state = cells.state
    if state[N_NODES] == 0:
        for key in births:
            cells.nodes[node_for(cells, key), LENGTH] = ALIVE
    boundary = node_for(cells, np.int64(_BOUNDARY_KEY))
    oldest = 0
    start = state[N_USED]
    for record in range(state[N_RECORDS], len(records)):
        if (record + 1) % _RECORDS_PER_CHECK == 0:
            check_signals()
        while oldest < len(births) and generators.killers[oldest] != NONE:
            oldest += 1
        if oldest == len(births):
            return
        state[HORIZON] = births[oldest] // filtration.n

        edge = np.int64(records[record, 0])
        if edge <= state[HORIZON]:  # No class is alive.
            continue
        a, b = np.int64(records[record, 1]), np.int64(records[record, 2])
        if not _append_boundary(cells, filtration, edge, a, b):
            continue
        if not state[FULL]:
            close_list(cells, boundary, start)
            cells.nodes[boundary, STAMP] = NEVER
            _resolve(cells, generators, filtration, search, boundary, stack)
        if state[FULL]:
            return

        if cells.nodes[boundary, LENGTH] > 0:
            _kill_youngest(cells, generators, boundary, record)
        state[N_RECORDS] = record + 1
        start = state[N_USED]
