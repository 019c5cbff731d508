"""A Borůvka round on a dense matrix. Neighbouring threads read neighbouring entries."""

import math
from typing import Any

import numpy as np

from numtopo.geometry.trees.nearest_outside_cuda import first_of_shares
from numtopo.runtime.gpu import BLOCKS, THREADS, beside_first_argument, cuda, empty, launch, resident
from numtopo.runtime.reductions_cuda import first_in_block


@cuda.jit
def least_in_rows(matrix: Any, sign: float, rows: Any, columns: Any, lengths: Any, others: Any) -> None:
    """Each row's first least ``sign * |entry|`` among the columns of other components."""
    best = cuda.shared.array(THREADS, matrix.dtype)
    best_column = cuda.shared.array(THREADS, np.int64)
    thread = cuda.threadIdx.x
    for i in range(cuda.blockIdx.x, matrix.shape[0], cuda.gridDim.x):
        best[thread], best_column[thread] = math.inf, 0
        length, other, own = best[thread], 0, rows[i]
        for j in range(thread, matrix.shape[1], THREADS):
            offer = sign * abs(matrix[i, j])
            if offer < length and columns[j] != own:
                length, other = offer, j
        best[thread], best_column[thread] = length, other
        first_in_block(best, best_column)
        if thread == 0:
            lengths[0, i], others[0, i] = best[0], best_column[0]


def search_rows(matrix: Any, sign: int, rows: Any, columns: Any) -> tuple[np.ndarray, np.ndarray]:
    found = empty((1, len(matrix)), matrix.dtype), empty((1, len(matrix)), np.int32)
    launch(least_in_rows, min(len(matrix), BLOCKS), matrix, matrix.dtype.type(sign), rows, columns, *found)
    return first_of_shares(*found)


def as_edges(
    vertices: slice, others: np.ndarray, found: np.ndarray, edges: np.ndarray, lengths: np.ndarray
) -> None:
    own = np.arange(vertices.start, vertices.stop)
    others = np.where(np.isinf(found), own, others)
    edges[vertices, 0], edges[vertices, 1], lengths[vertices] = (
        np.minimum(own, others),
        np.maximum(own, others),
        found,
    )


@beside_first_argument
def shortest_edges(matrix: Any, component: np.ndarray, edges: np.ndarray, lengths: np.ndarray) -> None:
    """Give each vertex of a distance matrix its first edge to another component."""
    labels = resident(component)
    found, others = search_rows(matrix, 1, labels, labels)
    as_edges(slice(0, len(matrix)), others, found, edges, lengths)
