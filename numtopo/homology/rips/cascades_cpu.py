"""The cascades of TopoAE++ (Clémot, Digne and Tierny, 2025)."""

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.bitsets_cpu import NONE, flip
from numtopo.homology.rips.edge_lists_cpu import Complex, edge_number
from numtopo.runtime.jit import inline, kernel
from numtopo.runtime.vectors import highest_bit


@inline
def _add_triangle(
    filtration: Complex, edge: int, vertex: int, sets: ndarray, column: int, met: ndarray
) -> None:
    flip(sets, column, edge)
    met[edge] = True
    for end in range(2):
        side = edge_number(filtration, np.int64(filtration.edges[edge, end]), vertex)
        flip(sets, column, side)
        met[side] = True


@inline
def _last(sets: ndarray, row: int, bound: int) -> int:
    for word in range(bound >> 6, -1, -1):
        if sets[row, word]:
            return 64 * word + highest_bit(sets[row, word])
    return NONE


@kernel
def mark_cascades(filtration: Complex, births: ndarray, triangles: ndarray, met: ndarray) -> None:
    """Mark the edges that are met as each triangle's boundary is reduced to its birth edge.

    The triangles (edge, vertex) come in their order, and are all that kill a loop.
    """
    columns = np.zeros((len(births), len(met) // 64 + 1), np.int64)
    owner = np.empty(len(met), np.int32)
    for k in range(len(births)):
        pivot = np.int64(triangles[k, 0])
        _add_triangle(filtration, pivot, np.int64(triangles[k, 1]), columns, k, met)
        while pivot != births[k]:
            if filtration.apex[pivot] != NONE:
                _add_triangle(filtration, pivot, np.int64(filtration.apex[pivot]), columns, k, met)
            else:  # The birth of a loop that died before.
                for word in range(pivot // 64 + 1):
                    columns[k, word] ^= columns[owner[pivot], word]
            pivot = _last(columns, k, pivot)
        owner[pivot] = k
