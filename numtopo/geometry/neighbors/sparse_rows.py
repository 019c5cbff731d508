"""Spaces whose rows stay sparse, so that a distance costs their stored entries and not their columns."""

from typing import Any

import numpy as np

from numtopo.geometry.formulas import RUN
from numtopo.geometry.neighbors.lists_cpu import Neighbors
from numtopo.geometry.neighbors.sparse_rows_cpu import LAST_STEPS, SparseRows, offer_stored
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import StreamedRows
from numtopo.validation import as_floats, is_sparse

_DENSE_FROM_SHARE = 0.1  # With more of the entries stored, the tile is as fast.


def kept_sparse(space: Space) -> Space:
    """A streamed space with a prepared CSR matrix as its ``rows`` where that is faster, or else as it is.

    Only the functions of this folder take the first kind.
    """
    rows = space.rows
    if not (isinstance(rows, StreamedRows) and is_sparse(rows.table)):
        return space
    table = rows.table
    if table.nnz > _DENSE_FROM_SHARE * table.shape[0] * table.shape[1]:
        return space
    if type(space.metric) not in LAST_STEPS or space.is_extreme:
        return space
    trial = rows.prepare(as_floats(np.array([[0, 1]], table.dtype)))
    if trial[0, 0] != 0:  # Preparing fills a row, as centring does.
        return space
    return space._replace(rows=_prepared(rows, trial.dtype))


def _prepared(rows: StreamedRows, dtype: np.dtype) -> Any:
    """Prepare the stored entries alone. Those of rows of one length make a dense block."""
    from scipy.sparse import csr_array

    table = rows.table
    values = np.empty(table.nnz, dtype)
    lengths = np.diff(table.indptr)
    for length in np.unique(lengths[lengths > 0]):
        places = table.indptr[:-1][lengths == length, None] + np.arange(length)
        values[places] = rows.prepare(as_floats(table.data[places]))
    return csr_array((values, table.indices, table.indptr), table.shape)


def offer_sparse(
    queries: Any, asking: np.ndarray, references: Any, names: np.ndarray, metric: Any, lists: Neighbors
) -> None:
    """As ``offer``, for two CSR matrices."""
    n_roundings = RUN + queries.shape[1] // RUN + 8  # Along a run, between the runs, and a few at the end.
    rounding = n_roundings * float(np.finfo(queries.dtype).eps) + 4 * float(
        np.finfo(lists.distances.dtype).eps
    )
    offer_stored(_arrays(queries), asking, _arrays(references), names, metric, rounding, lists)


def _arrays(matrix: Any) -> SparseRows:
    return SparseRows(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1])
