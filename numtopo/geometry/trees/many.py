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
    """``minimum_spanning_tree(X[batch])`` for each row of row numbers in ``batches``, stacked."""
    gpu = check_device(device)
    (space,), rows = point_spaces({"X": X}, metric, gpu), np.asarray(to_host(batches, "batches"))
    if rows.ndim != 2 or rows.dtype.kind not in "iu" or not 2 <= rows.shape[1] <= _MAX_BATCH_SIZE:
        raise ValueError(f"batches must be a matrix of row numbers with 2 to {_MAX_BATCH_SIZE} columns.")
    if not len(rows) or rows.min() < 0 or rows.max() >= len(space.rows):
        raise ValueError(f"batches must hold row numbers from 0 to {len(space.rows) - 1}.")
    edges = np.empty((len(rows), rows.shape[1] - 1, 2), np.int64)
    lengths = np.empty(edges.shape[:2], space.dtype)
    kernels("geometry.trees.many", gpu and not space.is_extreme).batch_trees(
        space.rows, space.metric, np.array(rows, np.int64, order="C"), edges, lengths
    )
    order = lengths.argsort()
    tied = (np.diff(np.sort(lengths)) == 0).any(axis=1)  # Only these need the far slower lexical sort.
    order[tied] = np.lexsort((edges[tied] @ (rows.shape[1], 1), lengths[tied]))
    return np.take_along_axis(edges, order[..., None], 1), space.in_true_units(
        np.take_along_axis(lengths, order, 1)
    )
