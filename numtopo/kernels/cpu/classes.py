"""The pairing of births and deaths in one dimension.

As in RedZeD (Kapulkin and Kershaw), a cell's homology class is a set of live generators, and a boundary
that does not cancel kills its youngest. Here a class is worked out only when a critical boundary
reaches its cell, and a dead generator is substituted only when it is met again.
"""

import numpy as np
from numpy import ndarray

from numtopo.kernels.cpu.cells import (
    ALIVE,
    FULL,
    HORIZON,
    KEY,
    LENGTH,
    N_USED,
    STAMP,
    START,
    UNKNOWN,
    Cells,
    append,
    append_cell,
    append_children,
    append_sides,
    node_for,
)
from numtopo.kernels.cpu.edge_lists import Complex
from numtopo.kernels.cpu.signals import check_signals
from numtopo.kernels.jit import helper, inline, kernel


@inline
def _close_list(cells: Cells, node: int, start: int) -> None:
    cells.nodes[node, START], cells.nodes[node, LENGTH] = start, cells.state[N_USED] - start


@helper(_nrt=False)
def _sum_children(cells: Cells, node: int, odd: ndarray) -> None:
    """Replace children, whose own lists hold live generators only, with the sum of those lists."""
    nodes, pool, start = cells.nodes, cells.pool, cells.state[N_USED]
    for place in range(nodes[node, START], nodes[node, START] + nodes[node, LENGTH]):
        child = pool[place]
        first, count = (
            (place, 1) if nodes[child, LENGTH] == ALIVE else (nodes[child, START], nodes[child, LENGTH])
        )
        for k in range(first, first + count):
            odd[pool[k]] ^= True
            if odd[pool[k]]:
                append(cells, pool[k])
    end = start
    for place in range(start, cells.state[N_USED]):
        generator = pool[end] = pool[place]
        end += odd[generator]
        odd[generator] = False
    if end - start <= nodes[node, LENGTH]:  # It fits where the children were.
        for k in range(end - start):
            pool[nodes[node, START] + k] = pool[start + k]
        nodes[node, LENGTH], cells.state[N_USED] = end - start, start
    else:
        cells.state[N_USED] = end
        _close_list(cells, node, start)


@helper(_nrt=False)
def _resolve(
    cells: Cells, filtration: Complex, root: int, n_deaths: int, stack: ndarray, odd: ndarray
) -> None:
    """Rewrite the list of ``root``, and of all nodes below it, in live generators."""
    nodes, state, depth, n_visits = cells.nodes, cells.state, 1, 0
    stack[0] = root
    while depth and not state[FULL]:
        n_visits += 1
        if n_visits % (1 << 18) == 0:
            check_signals()
        node, before = stack[depth - 1], depth
        if nodes[node, STAMP] != n_deaths:
            if nodes[node, LENGTH] == UNKNOWN:
                start = state[N_USED]
                append_children(cells, filtration, nodes[node, KEY])
                _close_list(cells, node, start)
            if depth + nodes[node, LENGTH] > len(stack):
                state[FULL] = True
                return
            for place in range(nodes[node, START], nodes[node, START] + nodes[node, LENGTH]):
                child = stack[depth] = cells.pool[place]
                depth += nodes[child, LENGTH] != ALIVE and nodes[child, STAMP] != n_deaths
            if depth == before:
                _sum_children(cells, node, odd)
                nodes[node, STAMP] = n_deaths
        depth -= depth == before


@kernel
def pair_classes(
    cells: Cells, filtration: Complex, births: ndarray, records: ndarray, stack: ndarray, killer: ndarray
) -> None:
    """For each of the cells ``births``, set ``killer`` to the record that ends its class, or leave it at −1.

    ``records`` are the critical boundaries from ``study_lunes``. The result is void if ``cells`` fills up.
    """
    nodes, state, n = cells.nodes, cells.state, filtration.n
    for key in births:
        nodes[node_for(cells, key), LENGTH] = ALIVE
    boundary, odd = node_for(cells, np.int64(-1)), np.zeros(len(births), np.bool_)
    oldest = n_deaths = start = np.int64(0)
    for k in range(len(records)):
        if k % 256 == 255:
            check_signals()
        if oldest == len(births) or state[FULL]:
            return
        edge, a, b = np.int64(records[k, 0]), np.int64(records[k, 1]), np.int64(records[k, 2])
        state[HORIZON] = births[oldest] // n
        if edge <= state[HORIZON]:
            continue
        if a >= 0:
            append_sides(cells, filtration, edge, a, b)
        if cells.dim == 1:
            append_cell(cells, filtration, edge, np.int64(0))
        elif a >= 0:
            continue
        _close_list(cells, boundary, start)
        nodes[boundary, STAMP] = -1
        _resolve(cells, filtration, boundary, n_deaths, stack, odd)
        terms = cells.pool[nodes[boundary, START] : nodes[boundary, START] + nodes[boundary, LENGTH]]
        if len(terms) and not state[FULL]:
            place = terms.argmax()
            youngest, terms[place] = terms[place], terms[0]
            nodes[youngest, START], nodes[youngest, LENGTH] = nodes[boundary, START] + 1, len(terms) - 1
            killer[youngest], n_deaths = k, n_deaths + 1
            while oldest < len(births) and killer[oldest] >= 0:
                oldest += 1
        start = state[N_USED]
