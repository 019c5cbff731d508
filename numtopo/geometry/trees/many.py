"""The pairings of many mini-batches at once."""

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.space import point_spaces
from numtopo.validation import to_host
from numtopo.validation.devices import check_device, kernels

_MAX_BATCH_SIZE = 8192


def batch_spanning_trees(
    X: ArrayLike, batches: ArrayLike, metric: str = "euclidean", device: str = "cpu"
) -> tuple[np.ndarray, np.ndarray]:
    """``minimum_spanning_tree(X[batch])`` for each row of ``batches``, stacked.

    Parameters
    ----------
    X : array_like of shape (n, d)
        Points.
    batches : array_like of int, of shape (b, m)
        The row numbers of each batch, with m from 2 to 8,192.
    metric : str
        As in ``pairwise_distances``.
    device : {"cpu", "cuda"}
        Where to compute.

    Returns
    -------
    edges : ndarray of shape (b, m − 1, 2)
        Each batch's tree, in the order of ``minimum_spanning_tree``. A vertex is a place in the batch.
    lengths : ndarray of shape (b, m − 1)
        The edges' lengths.

    Examples
    --------
    >>> import numtopo as nt
    >>> edges, lengths = nt.batch_spanning_trees([[0], [1], [3], [7]], [[0, 1, 2], [3, 2, 1]])
    >>> edges.tolist()
    [[[0, 1], [1, 2]], [[1, 2], [0, 1]]]
    >>> lengths.tolist()
    [[1.0, 2.0], [2.0, 4.0]]
    """
    gpu = check_device(device)
    (space,) = point_spaces({"X": X}, metric, gpu)
    rows = _checked_batches(batches, len(space.rows))
    n_batches, size = rows.shape
    edges = np.empty((n_batches, size - 1, 2), np.int64)
    lengths = np.empty((n_batches, size - 1), space.dtype)
    back_end = kernels("geometry.trees.many", gpu and not space.is_extreme)
    back_end.batch_trees(space.rows, space.metric, rows, edges, lengths)
    order = _edge_orders(edges, lengths)
    edges = np.take_along_axis(edges, order[..., None], axis=1)
    lengths = np.take_along_axis(lengths, order, axis=1)
    return edges, space.in_true_units(lengths)


def _checked_batches(batches: ArrayLike, n_rows: int) -> np.ndarray:
    rows = np.asarray(to_host(batches, "batches"))
    if rows.ndim != 2 or rows.dtype.kind not in "iu" or not 2 <= rows.shape[1] <= _MAX_BATCH_SIZE:
        raise ValueError(f"batches must be a matrix of row numbers with 2 to {_MAX_BATCH_SIZE} columns.")
    if not len(rows) or rows.min() < 0 or rows.max() >= n_rows:
        raise ValueError(f"batches must hold row numbers from 0 to {n_rows - 1}.")
    return np.array(rows, np.int64, order="C")


def _edge_orders(edges: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """As ``forest.edge_order``, for all batches at once."""
    order = lengths.argsort()
    has_ties = (np.diff(np.sort(lengths)) == 0).any(axis=1)  # Only these need the far slower lexical sort.
    n_vertices = lengths.shape[1] + 1
    vertex_ranks = edges[has_ties, :, 0] * n_vertices + edges[has_ties, :, 1]
    order[has_ties] = np.lexsort((vertex_ranks, lengths[has_ties]))
    return order
