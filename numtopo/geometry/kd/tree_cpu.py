"""The layout of a k-d tree (Bentley, 1975) whose leaves are each one vector of 16 points.

Points are numbered in the tree's order, and their row numbers in the data are their *names*. Node 1 is the
root, node k has the children 2k and 2k + 1, and the second half of the nodes are the leaves. Some of those
are empty, and all others but the last are full.
"""

from typing import NamedTuple

from numpy import ndarray

from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import inline
from numtopo.runtime.vectors import highest_bit

LEAF = 16  # Points in a leaf.
LEAVES_PER_TASK = 32
MAX_DEPTH = 64
ROOT = 1
LOW, HIGH = range(2)  # The two sides of a box.
NO_NAME = 2**31 - 1  # Comes after every name.


class KdTree(NamedTuple):
    """Points in the tree's order, and what a search needs to know of each node."""

    n: int  # The number of points.
    coordinates: ndarray  # (features, padded n). Copies of the last point fill its leaf.
    names: ndarray  # (padded n,)
    boxes: ndarray  # (nodes, features, 2): the LOW and the HIGH value under each node.
    first_names: ndarray  # (nodes,): the least name under each node.


@inline
def points_under(node: int, n: int) -> tuple[int, int]:
    """The start and the stop of a node's points. The nodes of one level share the full leaves evenly."""
    level = highest_bit(node)
    place_in_level = node - (1 << level)
    n_leaves = ceil_divide(n, LEAF)
    first_leaf = (place_in_level * n_leaves) >> level
    stop_leaf = ((place_in_level + 1) * n_leaves) >> level
    return LEAF * first_leaf, min(n, LEAF * stop_leaf)


@inline
def sibling(node: int) -> int:
    """The other child of the node's parent."""
    return node ^ 1
