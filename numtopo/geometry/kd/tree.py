"""Building the k-d tree of a space, and cutting its searches into short calls."""

import math

import numpy as np

from numtopo.geometry.kd.tree_cpu import LEAF, KdTree, build
from numtopo.geometry.space import Space

_WORK_PER_CALL = 1 << 26  # A fraction of a second, after which Ctrl-C is seen.


def build_kd_tree(space: Space) -> KdTree:
    n, n_features = space.rows.shape
    n_leaves = math.ceil(n / LEAF)
    n_nodes = 2 << (n_leaves - 1).bit_length()
    padding = n_leaves * LEAF - n
    tree = KdTree(
        n,
        np.ascontiguousarray(np.pad(space.rows.T, [(0, 0), (0, padding)], "edge")),
        np.arange(n + padding, dtype=np.int32),
        np.empty((n_nodes, n_features, 2), space.rows.dtype),
        np.empty(n_nodes, np.int32),
    )
    build(tree)
    return tree


def count_calls(tree: KdTree, n_queries: int) -> int:
    """The number of calls to share a search between. Its work doubles with each feature."""
    return 1 + (n_queries << len(tree.coordinates)) // _WORK_PER_CALL


def leaf_groups(tree: KdTree) -> list[np.ndarray]:
    """The numbers of the leaves, in a group for each call."""
    leaves = np.arange(len(tree.boxes) // 2, len(tree.boxes))
    return np.array_split(leaves, min(len(leaves), count_calls(tree, tree.n)))
