"""Distance matrices that leave edges out: sparse ones, and dense or condensed ones that hold infinity."""

from typing import Any

import numpy as np

from numtopo.geometry.precomputed import beyond_rounding
from numtopo.geometry.space import PRECOMPUTED, Space, as_space
from numtopo.homology.rips.edge_lists_cpu import pick_edges
from numtopo.homology.rips.graph import Graph, in_order
from numtopo.validation import as_table, float_type, is_sparse, to_host

_SYMMETRY_REMEDY = "To keep the shorter of each two, pass np.minimum(X, X.T)."


def precomputed_source(X: Any) -> Space | Graph:
    """Check a matrix of distances. It becomes a graph if it is sparse, or if any is infinite."""
    data = to_host(X)
    if is_sparse(data):
        return _from_sparse(data)
    try:
        return as_space(data, PRECOMPUTED)
    except ValueError:  # Looking for infinity only here spares an ordinary matrix a pass.
        is_missing = np.asarray(data) == np.inf
        if not is_missing.any():
            raise
    return _from_dense(data, is_missing)


def _from_dense(data: np.ndarray, is_missing: np.ndarray) -> Graph:
    from scipy.spatial.distance import squareform

    if is_missing.ndim == 2 and is_missing.shape[0] == is_missing.shape[1]:
        _check_missing(data, is_missing)
    finite = data.copy()
    finite[is_missing] = 0
    matrix = as_space(finite, PRECOMPUTED).rows
    if is_missing.ndim == 1:
        is_missing = squareform(is_missing)
    matrix = np.where(is_missing.reshape(matrix.shape), np.inf, matrix)
    matrix.setflags(write=False)  # As the kernel is compiled.
    edges, lengths = pick_edges(matrix, 0, -1.0, float(np.finfo(matrix.dtype).max))
    return Graph(len(matrix), *in_order(edges, lengths))


def _check_missing(matrix: np.ndarray, is_missing: np.ndarray) -> None:
    if is_missing.diagonal().any():
        i = is_missing.diagonal().argmax()
        raise ValueError(f"The distance matrix has a non-zero diagonal at [{i}, {i}]: inf.")
    is_one_sided = is_missing & ~is_missing.T
    if is_one_sided.any():
        i, j = np.unravel_index(is_one_sided.argmax(), is_one_sided.shape)
        raise ValueError(
            f"The distance matrix is asymmetric: [{i}, {j}] is inf and [{j}, {i}] is {matrix[j, i]}. "
            + _SYMMETRY_REMEDY
        )


def _from_sparse(data: Any) -> Graph:
    """Each stored entry is an edge. Where rounding made those of one edge differ, the upper triangle counts."""
    entries = _stored_entries(data)
    n = entries.shape[0]
    rows, columns = entries.coords
    values = entries.data.astype(float_type(entries.dtype))
    finite = values[np.isfinite(values)]
    scale = np.quantile(abs(finite), 0.9) if len(finite) else 0.0  # No measure from a few huge entries.

    def describe(place: int) -> str:
        return f"[{rows[place]}, {columns[place]}] is {values[place]}"

    if np.isnan(values).any():
        raise ValueError(f"The distance matrix must hold numbers, and {describe(np.isnan(values).argmax())}.")
    if (place := beyond_rounding(-values, scale, values.dtype)) is not None:
        raise ValueError(f"The distance matrix is negative: {describe(place)}.")
    if (place := beyond_rounding(np.where(rows == columns, values, 0), scale, values.dtype)) is not None:
        raise ValueError(f"The distance matrix has a non-zero diagonal: {describe(place)}.")

    edges = np.column_stack([np.minimum(rows, columns), np.maximum(rows, columns)]).astype(np.int32)
    order, counting = _entries_by_edge(n, edges, is_lower=rows > columns)
    differs = np.flatnonzero(values[order] != values[counting])
    ours, theirs = values[counting[differs]], values[order[differs]]
    gaps = abs(ours - theirs)
    if (
        place := beyond_rounding(gaps, np.maximum(np.minimum(ours, theirs), scale), values.dtype)
    ) is not None:
        raise ValueError(
            f"The distance matrix is asymmetric: {describe(counting[differs[place]])} and "
            f"{describe(order[differs[place]])}. Store an edge once, or with the same length each time."
        )

    kept = order[order == counting]
    kept = kept[(rows[kept] != columns[kept]) & (values[kept] < np.inf)]
    lengths = abs(np.maximum(values[kept], 0))  # What rounding made negative is zero, with no sign.
    return Graph(n, *in_order(edges.take(kept, axis=0), lengths))


def _stored_entries(data: Any) -> Any:
    """A square sparse matrix in COO format, with its explicit zeros and its repeated entries."""
    if data.ndim != 2 or data.shape[0] != data.shape[1]:
        raise ValueError(f"A precomputed matrix must be square, and X has shape {data.shape}.")
    if data.format == "bsr" and data.blocksize != (1, 1):
        raise ValueError(
            "A BSR matrix pads its blocks with zeros, which would be edges of length zero. "
            "Convert it with tocsr(), and drop them with eliminate_zeros()."
        )
    as_table(data)  # Refuses an empty matrix, and a complex one.
    return data.tocoo()


def _entries_by_edge(n: int, edges: np.ndarray, is_lower: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entries in the order of their edges' vertices, and beside each the first entry of the same edge."""
    keys = edges[:, 0].astype(np.int64) * n + edges[:, 1]
    order = (2 * keys + is_lower).argsort()  # An entry of the upper triangle comes before its mirror image.
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return order, np.repeat(order[starts], np.diff(starts, append=len(order)))
