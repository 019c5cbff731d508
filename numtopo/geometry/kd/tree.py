"""Building the k-d tree of a space, and cutting its searches into short calls."""

import numpy as np

from numtopo.geometry.kd.build_cpu import build
from numtopo.geometry.kd.tree_cpu import LEAF, KdTree
from numtopo.geometry.space import Space
from numtopo.runtime.integers import ceil_divide

_WORK_PER_CALL = 1 << 26  # A fraction of a second, after which Ctrl-C is seen.


def build_kd_tree(space: Space) -> KdTree:
    """The tree of a space that ``suits_kd_tree``. It holds a copy of the rows."""
    n, n_features = space.rows.shape
    n_used_leaves = ceil_divide(n, LEAF)
    n_leaves = 2 ** (n_used_leaves - 1).bit_length()  # The next power of two.
    n_nodes = 2 * n_leaves
    padding = n_used_leaves * LEAF - n
    tree = KdTree(
        n=n,
        coordinates=np.ascontiguousarray(np.pad(space.rows.T, [(0, 0), (0, padding)], "edge")),
        names=np.arange(n + padding, dtype=np.int32),
        boxes=np.empty((n_nodes, n_features, 2), space.rows.dtype),
        first_names=np.empty(n_nodes, np.int32),
    )
    build(tree)
    return tree


def count_calls(tree: KdTree, n_queries: int) -> int:
    """The number of calls to share a search between. Its work doubles with each feature."""
    n_features = len(tree.coordinates)
    return 1 + n_queries * 2**n_features // _WORK_PER_CALL


def leaf_groups(tree: KdTree) -> list[np.ndarray]:
    """The numbers of the leaves, in a group for each call."""
    n_nodes = len(tree.boxes)
    leaves = np.arange(n_nodes // 2, n_nodes)
    n_groups = min(len(leaves), count_calls(tree, tree.n))
    return np.array_split(leaves, n_groups)
