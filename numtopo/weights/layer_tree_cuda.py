"""The twin of ``layer_tree_cpu``: one pass for the rows, and one for the columns."""

import math
from typing import Any

import numpy as np

from numtopo.geometry.trees.matrix_cuda import as_edges, search_rows
from numtopo.geometry.trees.nearest_outside_cuda import first_of_shares
from numtopo.runtime.gpu import BLOCKS, beside_first_argument, blocks_for, cuda, empty, launch, resident
from numtopo.runtime.integers import ceil_divide

_MAX_SHARES = 32  # Each is a row of results for the host to merge.


@cuda.jit
def heaviest_in_columns(matrix: Any, of_row: Any, of_column: Any, lengths: Any, rows: Any) -> None:
    """Each column's first least ``-|entry|`` in a row of another component, within each share of the rows.

    A thread takes one column of one share, so neighbouring threads read neighbouring entries.

    Parameters
    ----------
    matrix : (n_rows, n_columns)
        The weights.
    of_row, of_column : (n_rows,) and (n_columns,)
        The components.
    lengths, rows : (n_shares, n_columns), out
        The least length, which is infinite if there is none, and its row.
    """
    n_rows, n_columns = matrix.shape
    j = cuda.grid(1)
    if j >= n_columns:
        return
    share = cuda.blockIdx.y
    n_shares = cuda.gridDim.y
    own = of_column[j]
    lengths[share, j] = math.inf
    least = lengths[share, j]  # Read back, so that it has the matrix's type.
    best_row = 0
    for i in range(n_rows * share // n_shares, n_rows * (share + 1) // n_shares):
        offer = -abs(matrix[i, j])
        if offer < least and of_row[i] != own:
            least = offer
            best_row = i
    lengths[share, j] = least
    rows[share, j] = best_row


def _search_columns(weights: Any, of_row: Any, of_column: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least length to another component, and the row that it leads to."""
    n_rows, n_columns = weights.shape
    n_blocks = blocks_for(n_columns)
    n_shares = min(n_rows, _MAX_SHARES, ceil_divide(BLOCKS, n_blocks))  # Enough to fill the card.
    lengths = empty((n_shares, n_columns), weights.dtype)
    rows = empty((n_shares, n_columns), np.int32)
    launch(heaviest_in_columns, (n_blocks, n_shares), weights, of_row, of_column, lengths, rows)
    return first_of_shares(lengths, rows)


@beside_first_argument
def heaviest_edges(
    weights: Any,
    first_vertices: tuple[int, int],
    n_tasks: int,
    component: np.ndarray,
    edges: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """As on the CPU, but for ``n_tasks``, which is not used."""
    n_rows, n_columns = weights.shape
    first_row, first_column = first_vertices
    row_vertices = slice(first_row, first_row + n_rows)
    column_vertices = slice(first_column, first_column + n_columns)
    on_gpu = resident(component)
    of_row = on_gpu[row_vertices]
    of_column = on_gpu[column_vertices]
    column_lengths, rows = _search_columns(weights, of_row, of_column)
    row_lengths, columns = search_rows(weights, -1, of_row, of_column)
    as_edges(row_vertices, first_column + columns, row_lengths, edges, lengths)
    as_edges(column_vertices, first_row + rows, column_lengths, edges, lengths)
