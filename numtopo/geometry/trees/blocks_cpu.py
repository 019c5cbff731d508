"""The spanning trees of blocks of a distance matrix that is never stored as a whole.

An edge that its block's tree leaves out is the longest of a cycle, so the whole tree leaves it out too.
"""

import numpy as np
from numpy import ndarray

from numtopo.geometry.distances_cpu import distance_strip
from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cpu import STRIP_ROWS, transpose
from numtopo.geometry.trees.prim_cpu import COMPLETE, grow_tree
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.views import flipped, keep_alive, window

BLOCK = 2 * STRIP_ROWS  # Two square blocks of distances fit the L2 cache.
_PADDING = 16  # After each row of a block, against cache conflicts.


@helper
def _block_task(
    task: int, points: ndarray, metric: Formula, corners: ndarray, edges: ndarray, lengths: ndarray
) -> None:
    top, left = corners[task, 0], corners[task, 1]
    n_features = points.shape[1]
    rows = window(points, top, 0, BLOCK, n_features)
    columns = window(points, left, 0, BLOCK, n_features)

    buffer = np.empty((2 * BLOCK, BLOCK + _PADDING), lengths.dtype)
    forward = window(buffer, 0, 0, len(rows), len(columns))
    backward = window(buffer, BLOCK, 0, len(columns), len(rows))
    for start in range(0, len(rows), STRIP_ROWS):
        strip = window(forward, start, 0, STRIP_ROWS, BLOCK)
        distance_strip(window(rows, start, 0, STRIP_ROWS, n_features), columns, strip, metric)

    # A block on the diagonal is a complete graph. Any other is bipartite, with its rows numbered first.
    split = COMPLETE
    if top != left:
        split = len(rows)
        transpose(forward, backward)
    n_edges = split + len(columns) - 1
    grow_tree(forward, backward, split, edges[task, :n_edges], lengths[task])
    keep_alive(buffer)

    for k in range(n_edges):  # From the block's own numbers to the points'.
        edges[task, k, 0] += top
        edges[task, k, 1] += left - split
    for k in range(n_edges, 2 * BLOCK):
        edges[task, k, 0] = 0
        edges[task, k, 1] = 0


@kernel
def block_trees(points: ndarray, metric: Formula, corners: ndarray, edges: ndarray, lengths: ndarray) -> None:
    """Span some blocks of the distance matrix of ``points``.

    points : (n, d), prepared rows.
    corners : (b, 2), each block's first row and first column, on or above the diagonal.
    edges, lengths : (b, 2 * BLOCK, 2) and (b, 2 * BLOCK), get each block's tree. Spare places get the loop (0, 0).
    """
    parallel_for(_block_task, len(corners), (flipped(points, False), metric, corners, edges, lengths), True)
