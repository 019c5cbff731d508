"""A Borůvka round on a dense matrix. Neighbouring threads read neighbouring entries."""

import math
from typing import Any

import numpy as np

from numtopo.geometry.trees.nearest_outside_cuda import first_of_shares
from numtopo.runtime.gpu import BLOCKS, THREADS, beside_first_argument, cuda, empty, launch, resident
from numtopo.runtime.reductions_cuda import first_in_block


@cuda.jit
def least_in_rows(matrix: Any, sign: float, rows: Any, columns: Any, lengths: Any, others: Any) -> None:
    """Each row's first least ``sign * |entry|`` among the columns of other components, a block for each row.

    matrix : (n, m).
    sign : 1 for the shortest edges, and −1 for the heaviest.
    rows, columns : (n,) and (m,), the component of each.
    lengths, others : (1, n), get the value and its column. The value is infinite if there is no such column.
    """
    best = cuda.shared.array(THREADS, matrix.dtype)
    best_column = cuda.shared.array(THREADS, np.int64)
    thread = cuda.threadIdx.x
    for i in range(cuda.blockIdx.x, matrix.shape[0], cuda.gridDim.x):
        best[thread] = math.inf
        length = best[thread]  # Infinity in the matrix's type, so that float32 is not promoted.
        other = 0
        own = rows[i]
        for j in range(thread, matrix.shape[1], THREADS):
            offer = sign * abs(matrix[i, j])
            if offer < length and columns[j] != own:
                length = offer
                other = j
        best[thread] = length
        best_column[thread] = other
        first_in_block(best, best_column)
        if thread == 0:
            lengths[0, i] = best[0]
            others[0, i] = best_column[0]


def search_rows(matrix: Any, sign: int, rows: Any, columns: Any) -> tuple[np.ndarray, np.ndarray]:
    """The values and the columns of ``least_in_rows``, on the host."""
    n = len(matrix)
    lengths = empty((1, n), matrix.dtype)
    others = empty((1, n), np.int32)
    launch(least_in_rows, min(n, BLOCKS), matrix, matrix.dtype.type(sign), rows, columns, lengths, others)
    return first_of_shares(lengths, others)


def as_edges(
    vertices: slice, others: np.ndarray, found: np.ndarray, edges: np.ndarray, lengths: np.ndarray
) -> None:
    """Give ``vertices`` their ``edges`` to ``others``, of the lengths ``found``. An infinite one is a loop."""
    own = np.arange(vertices.start, vertices.stop)
    others = np.where(np.isinf(found), own, others)
    edges[vertices, 0] = np.minimum(own, others)
    edges[vertices, 1] = np.maximum(own, others)
    lengths[vertices] = found


@beside_first_argument
def shortest_edges(matrix: Any, component: np.ndarray, edges: np.ndarray, lengths: np.ndarray) -> None:
    """Give each vertex of a distance matrix its first edge to another component."""
    labels = resident(component)
    found, others = search_rows(matrix, 1, labels, labels)
    as_edges(slice(0, len(matrix)), others, found, edges, lengths)
