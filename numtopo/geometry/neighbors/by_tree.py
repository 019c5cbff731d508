"""Exact nearest neighbours in few dimensions, through a k-d tree."""

import numpy as np

from numtopo.geometry.kd.tree import build_kd_tree, leaf_groups
from numtopo.geometry.kd.tree_cpu import LEAVES_PER_TASK
from numtopo.geometry.neighbors.by_tree_cpu import search_leaves
from numtopo.geometry.neighbors.lists_cpu import Neighbors
from numtopo.geometry.space import Space
from numtopo.runtime.threads import get_threads


def nearest_by_tree(space: Space, k: int) -> Neighbors:
    """As ``nearest_among(space, space, k)``."""
    tree = build_kd_tree(space._replace(rows=space.rows[:]))
    lists = Neighbors(np.empty((tree.n, k), np.int64), np.empty((tree.n, k), space.dtype))
    for group in leaf_groups(tree):
        # A group is a short call, after which Ctrl-C is seen, for lists of one. Longer lists take longer.
        per_call = max(len(group) // k, 2 * get_threads() * LEAVES_PER_TASK)
        for start in range(0, len(group), per_call):
            search_leaves(tree, group[start : start + per_call], space.metric, lists)
    return lists
