"""The range query of a k-d tree: all pairs of points within a distance, a leaf of queries at a time."""

import numpy as np
from numpy import ndarray

from numtopo.geometry.formulas import Formula
from numtopo.geometry.kd.bounds_cpu import box_distances, point_distances
from numtopo.geometry.kd.tree_cpu import LEAF, LEAVES_PER_TASK, MAX_DEPTH, ROOT, KdTree, points_under
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, count_bits, lowest_bit, sixteen
from numtopo.runtime.views import stack_vectors


@inline
def _write_pairs(tree: KdTree, start: int, lanes: int, other: int, pairs: ndarray, place: int) -> None:
    """From ``place`` on, pair the point ``other`` with the set bits of ``lanes`` in the leaf at ``start``."""
    v = np.int64(tree.names[other])
    while lanes:
        u = np.int64(tree.names[start + lowest_bit(lanes)])
        pairs[place] = min(u, v) * tree.n + max(u, v)
        place += 1
        lanes &= lanes - 1  # Clears the lowest bit.


@helper
def _pairs_task(
    task: int,
    tree: KdTree,
    leaves: ndarray,
    metric: Formula,
    distance_type: ndarray,
    limit: float,
    places: ndarray,
    pairs: ndarray,
) -> None:
    rounding = stack_vectors(sixteen(distance_type, 0), 1)
    stack = np.empty(MAX_DEPTH, np.int64)
    first_leaf = len(tree.boxes) // 2
    for k in range(task * LEAVES_PER_TASK, min(len(leaves), (task + 1) * LEAVES_PER_TASK)):
        start, stop = points_under(leaves[k], tree.n)
        if start >= stop:
            continue
        place = places[k]
        stack[0] = ROOT
        height = 1
        while height:
            height -= 1
            node = stack[height]
            first, last = points_under(node, tree.n)
            # By order: pairs with earlier points are found from their leaves.
            if last <= start:
                continue
            # By distance: the box is beyond the limit for every query.
            if not bits(box_distances(tree, node, tree, start, metric, rounding) <= limit):
                continue

            if node < first_leaf:
                stack[height] = 2 * node + 1
                stack[height + 1] = 2 * node
                height += 2
                continue

            for other in range(first, last):
                close_lanes = bits(point_distances(tree, other, tree, start, metric, rounding) <= limit)
                earlier_lanes = (1 << min(other - start, LEAF)) - 1  # Each pair counts once.
                lanes = close_lanes & earlier_lanes
                if len(pairs):
                    _write_pairs(tree, start, lanes, other, pairs, place)
                place += count_bits(lanes)
        places[k] = place


@kernel
def close_pairs(
    tree: KdTree,
    leaves: ndarray,
    metric: Formula,
    distance_type: ndarray,
    limit: float,
    places: ndarray,
    pairs: ndarray,
) -> None:
    """List each pair within ``limit`` whose earlier point is in one of the ``leaves``.

    leaves : node numbers.
    distance_type : an empty array of the type that distances are rounded to.
    places : for each of the leaves, where its pairs go. It is moved past them.
    pairs : gets the rows u < v as ``u * n + v``. If it is empty only the places move, which counts the pairs.
    """
    n_tasks = ceil_divide(len(leaves), LEAVES_PER_TASK)
    parallel_for(_pairs_task, n_tasks, (tree, leaves, metric, distance_type, limit, places, pairs), True)
