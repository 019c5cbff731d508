"""The spanning trees of many mini-batches, a task for each."""

import numpy as np
from numpy import ndarray

from numtopo.geometry.distances_cpu import fill_distances
from numtopo.geometry.formulas import Formula
from numtopo.geometry.trees.prim_cpu import COMPLETE, grow_tree
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.views import flipped, keep_alive


@helper
def _batch_task(
    b: int, points: ndarray, metric: Formula, batches: ndarray, edges: ndarray, lengths: ndarray
) -> None:
    size = batches.shape[1]
    rows = np.empty((size, points.shape[1]), points.dtype)
    for i in range(size):
        row = points[batches[b, i]]
        for feature in range(len(row)):
            rows[i, feature] = row[feature]
    matrix = np.empty((size, size), lengths.dtype)
    all_rows = flipped(rows, False)
    whole = flipped(matrix, False)
    # Bare constants would compile other copies of these two.
    fill_distances(all_rows, all_rows, whole, metric, np.bool_(True))
    grow_tree(whole, whole, np.int64(COMPLETE), edges[b], lengths[b])
    keep_alive(rows)
    keep_alive(matrix)


@kernel
def batch_trees(points: ndarray, metric: Formula, batches: ndarray, edges: ndarray, lengths: ndarray) -> None:
    """The tree of each batch of ``points``, by Prim's algorithm.

    points : (n, d), prepared rows.
    batches : (b, m), row numbers.
    edges, lengths : (b, m − 1, 2) and (b, m − 1), get the trees in any order. A vertex is a place in its batch.
    """
    parallel_for(_batch_task, len(batches), (points, metric, batches, edges, lengths), True)
