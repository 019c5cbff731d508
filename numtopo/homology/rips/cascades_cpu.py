"""The cascades of TopoAE++ (Clémot, Digne and Tierny, 2025).

This is the textbook reduction of the boundary matrix, for the few triangles that kill a loop. A *column* is
a set of edges, and its *pivot* is the last of them.
"""

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.bitsets_cpu import flip
from numtopo.homology.rips.complex_cpu import NONE, Complex, edge_number, ends
from numtopo.runtime.jit import inline, kernel
from numtopo.runtime.vectors import highest_bit


@inline
def _add_boundary(
    filtration: Complex, edge: int, vertex: int, columns: ndarray, column: int, met: ndarray
) -> None:
    """Add the sides of the triangle on ``edge`` and ``vertex`` to a column."""
    u, v = ends(filtration.edges, edge)
    for side in (edge, edge_number(filtration, u, vertex), edge_number(filtration, v, vertex)):
        flip(columns, column, side)
        met[side] = True


@inline
def _pivot(columns: ndarray, column: int, bound: int) -> int:
    """The last edge of a column that has none after ``bound``."""
    for word in range(bound // 64, -1, -1):
        if columns[column, word]:
            return 64 * word + highest_bit(columns[column, word])
    return NONE


@kernel
def mark_cascades(filtration: Complex, births: ndarray, triangles: ndarray, met: ndarray) -> None:
    """Mark the edges that are met as each triangle's boundary is reduced to its birth edge.

    Parameters
    ----------
    filtration
        The complex, with every ``apex`` known.
    births : (k,)
        The birth edge of each loop, in the order of their deaths.
    triangles : (k, 3)
        The records that kill them, which start with an edge and the third vertex.
    met : (last death edge + 1,), out
        False at first.
    """
    columns = np.zeros((len(births), len(met) // 64 + 1), np.int64)
    column_with_pivot = np.empty(len(met), np.int32)
    for column in range(len(births)):
        pivot = np.int64(triangles[column, 0])
        _add_boundary(filtration, pivot, np.int64(triangles[column, 1]), columns, column, met)
        while pivot != births[column]:
            apex = np.int64(filtration.apex[pivot])
            if apex != NONE:
                _add_boundary(filtration, pivot, apex, columns, column, met)
            else:  # The birth of a loop that died before.
                for word in range(pivot // 64 + 1):
                    columns[column, word] ^= columns[column_with_pivot[pivot], word]
            pivot = _pivot(columns, column, pivot)
        column_with_pivot[pivot] = column
