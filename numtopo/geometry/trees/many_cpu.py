"""The spanning trees of many mini-batches, a task for each."""

import numpy as np
from numpy import ndarray

from numtopo.geometry.distances_cpu import fill_distances
from numtopo.geometry.formulas import Formula
from numtopo.geometry.trees.prim_cpu import grow_tree
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.views import flipped


@helper
def _span(points: ndarray, metric: Formula, matrix: ndarray, edges: ndarray, lengths: ndarray) -> None:
    whole = flipped(matrix, False)
    fill_distances(flipped(points, False), flipped(points, False), whole, metric, np.bool_(True))
    grow_tree(whole, whole, np.int64(0), edges, lengths)


@helper
def _batch_task(
    b: int, points: ndarray, metric: Formula, batches: ndarray, edges: ndarray, lengths: ndarray
) -> None:
    m = batches.shape[1]
    rows = np.empty((m, points.shape[1]), points.dtype)
    for i in range(m):
        row = points[batches[b, i]]
        for k in range(len(row)):
            rows[i, k] = row[k]
    _span(rows, metric, np.empty((m, m), lengths.dtype), edges[b], lengths[b])


@kernel
def batch_trees(points: ndarray, metric: Formula, batches: ndarray, edges: ndarray, lengths: ndarray) -> None:
    """Fill ``edges[b]`` and ``lengths[b]`` with the tree of ``points[batches[b]]``, in any order."""
    parallel_for(_batch_task, len(batches), (points, metric, batches, edges, lengths), True)
