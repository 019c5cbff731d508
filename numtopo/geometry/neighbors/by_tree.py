"""Exact nearest neighbours in few dimensions, through a k-d tree."""

import numpy as np

from numtopo.geometry.kd.tree import build_kd_tree, leaf_groups
from numtopo.geometry.neighbors.by_tree_cpu import search_leaves
from numtopo.geometry.neighbors.lists_cpu import Neighbors
from numtopo.geometry.space import Space

_USUAL_LENGTH = 32  # The groups of leaves are short calls for lists up to this length.


def nearest_by_tree(space: Space, k: int) -> Neighbors:
    """As ``nearest_among(space, space, k)``."""
    tree = build_kd_tree(space._replace(rows=space.rows[:]))
    lists = Neighbors(np.empty((tree.n, k), np.int64), np.empty((tree.n, k), space.dtype))
    calls_per_group = 1 + k * k // _USUAL_LENGTH**2  # Filling a list takes time in the square of its length.
    for group in leaf_groups(tree):
        for leaves in np.array_split(group, min(len(group), calls_per_group)):
            search_leaves(tree, leaves, space.metric, lists)
    return lists
