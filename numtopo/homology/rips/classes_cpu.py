"""The pairing of births and deaths in one dimension.

As in RedZeD (Kapulkin and Kershaw), a cell's homology class is a set of live generators, and a boundary
that does not cancel kills its youngest. Here a class is worked out only when a critical boundary
reaches its cell, and a dead generator is substituted only when it is met again.
"""

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.cells_cpu import (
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
    STACK_FULL,
    STAMP,
    START,
    UNKNOWN,
    Cells,
    append_cell,
    append_children,
    append_sides,
    close_list,
    node_for,
)
from numtopo.homology.rips.class_sums_cpu import Generators, flip_bit, list_dead, substitute, take_youngest
from numtopo.homology.rips.edge_lists_cpu import Complex
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.signals import check_signals


@helper(_nrt=False)
def _resolve(cells: Cells, generators: Generators, filtration: Complex, root: int, stack: ndarray) -> None:
    """Rewrite the set of ``root``, and of all nodes below it, in live generators.

    A node's STAMP is the number of deaths at which that was last done.
    """
    nodes, state = cells.nodes, cells.state
    n_deaths = state[N_DEATHS]
    n_visits = 0
    stack[0] = root
    depth = 1
    while depth:
        n_visits += 1
        if n_visits % (1 << 18) == 0:
            check_signals()
        node = stack[depth - 1]
        if nodes[node, STAMP] == n_deaths:
            depth -= 1
            continue
        if nodes[node, LENGTH] == UNKNOWN:
            start = state[N_USED]
            append_children(cells, filtration, nodes[node, KEY])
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
        before = depth
        for term in terms:
            if nodes[term, LENGTH] != ALIVE and nodes[term, STAMP] != n_deaths:
                stack[depth] = term
                depth += 1
        if depth == before:  # No term has to wait.
            substitute(cells, generators, node, terms)
            if state[FULL]:
                return
            nodes[node, STAMP] = n_deaths
            depth -= 1


@kernel
def pair_classes(
    cells: Cells,
    generators: Generators,
    filtration: Complex,
    births: ndarray,
    records: ndarray,
    stack: ndarray,
) -> None:
    """For each of the cells ``births``, set its killer to the record that ends its class, or leave it at −1.

    ``records`` are the critical boundaries from ``study_lunes``. This stops at their end or when something is
    FULL. With more of them, or with more room, another call goes on from there.
    """
    nodes, state, killers = cells.nodes, cells.state, generators.killers
    if not state[N_NODES]:
        for key in births:
            nodes[node_for(cells, key), LENGTH] = ALIVE
    boundary = node_for(cells, np.int64(-1))
    oldest = 0
    start = state[N_USED]
    for k in range(state[N_RECORDS], len(records)):
        if k % 256 == 255:
            check_signals()
        while oldest < len(births) and killers[oldest] >= 0:
            oldest += 1
        if oldest == len(births):
            return
        edge, a, b = np.int64(records[k, 0]), np.int64(records[k, 1]), np.int64(records[k, 2])
        state[HORIZON] = births[oldest] // filtration.n
        if edge <= state[HORIZON]:
            continue
        if a >= 0:
            append_sides(cells, filtration, edge, a, b)
        if cells.dim == 1:
            append_cell(cells, filtration, edge, np.int64(0))
        elif a >= 0:  # The cycle goes on.
            continue
        if not state[FULL]:
            close_list(cells, boundary, start)
            nodes[boundary, STAMP] = -1
            _resolve(cells, generators, filtration, boundary, stack)
        if state[FULL]:
            return
        if nodes[boundary, LENGTH]:  # Its youngest generator dies, and equals the sum of the others.
            youngest = take_youngest(cells, boundary)
            for column in (START, LENGTH, IS_BITS):
                nodes[youngest, column] = nodes[boundary, column]
            killers[youngest] = k
            flip_bit(generators.dead, 0, youngest)
            state[N_DEATHS] += 1
        state[N_RECORDS] = k + 1
        start = state[N_USED]
