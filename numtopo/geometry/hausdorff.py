"""The Hausdorff distance between two sets of points."""

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.distances_cpu import distances
from numtopo.geometry.hausdorff_cpu import farthest_query
from numtopo.geometry.kd.tree import build_kd_tree, leaf_groups
from numtopo.geometry.kd.tree_cpu import KdTree
from numtopo.geometry.space import Space, point_spaces

_TREES_FROM_PAIRS = 1e7  # With fewer, computing all distances is quicker than building two trees.
_BLOCK_ENTRIES = 1 << 21
_LEAST_BLOCK_ROWS = 48


def hausdorff_distance(X: ArrayLike, Y: ArrayLike, metric: str = "euclidean") -> float:
    """The greatest distance from a row of either array to the nearest row of the other.

    Memory grows with the number of rows, and not with the number of pairs.

    Parameters
    ----------
    X : array_like of shape (n, d)
        One set of points.
    Y : array_like of shape (m, d)
        The other.
    metric : str
        As in ``pairwise_distances``.

    Returns
    -------
    float
        The distance, which is 0 for equal sets.

    Examples
    --------
    >>> import numtopo as nt
    >>> nt.hausdorff_distance([[0, 0], [3, 4]], [[0, 0]])
    5.0
    """
    x, y = point_spaces({"X": X, "Y": Y}, metric)
    n_pairs = len(x.rows) * len(y.rows)
    if x.suits_kd_tree and y.suits_kd_tree and n_pairs > _TREES_FROM_PAIRS:
        farthest = _farthest_by_trees(x, y)
    else:
        farthest = _farthest_by_blocks(x, y)
    return float(x.in_true_units(np.array(farthest)))


def _farthest_by_blocks(x: Space, y: Space) -> float:
    """Each distance is computed once, and serves both directions."""
    height = max(_LEAST_BLOCK_ROWS, _BLOCK_ENTRIES // len(y.rows))
    buffer = np.empty((min(height, len(x.rows)), len(y.rows)), x.dtype)
    farthest_of_x = 0.0
    gaps_of_y = np.full(len(y.rows), np.inf, x.dtype)
    for top in range(0, len(x.rows), height):
        rows = x.rows[top : top + height]
        block = buffer[: len(rows)]
        distances(rows, y.rows, block, x.metric, False, 1.0)
        farthest_of_x = max(farthest_of_x, float(block.min(axis=1).max()))
        np.minimum(gaps_of_y, block.min(axis=0), out=gaps_of_y)
    return max(farthest_of_x, float(gaps_of_y.max()))


def _farthest_by_trees(x: Space, y: Space) -> float:
    x_tree = _float64_tree(x)
    y_tree = _float64_tree(y)
    farthest = 0.0
    for queries, tree in [(x_tree, y_tree), (y_tree, x_tree)]:
        for leaves in leaf_groups(queries):
            farthest = farthest_query(queries, leaves, tree, x.metric, farthest)
    return farthest


def _float64_tree(space: Space) -> KdTree:
    return build_kd_tree(space._replace(rows=space.rows.astype(np.float64, copy=False)))
