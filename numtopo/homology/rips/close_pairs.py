"""The edges within a threshold: estimated from a sample, then counted exactly."""

import math
from collections.abc import Callable

import numpy as np

from numtopo.geometry.distances_cpu import edge_lengths
from numtopo.geometry.kd.queries_cpu import close_pairs
from numtopo.geometry.kd.tree import build_kd_tree, leaf_groups
from numtopo.geometry.space import Space
from numtopo.homology.rips.edge_lists_cpu import pick_edges

_FIRST_SAMPLE = 384
_STANDARD_ERRORS = 4
_UNSEEN_PAIRS = 200  # A cluster that is due this many pairs in a sample is missed by one in 10⁷.


def estimate_edges(space: Space, limit: float, fits: Callable[[float], bool]) -> float:
    """About how many pairs lie within ``limit``, from all pairs of a sample of the rows.

    The sample grows until it is clear whether that number ``fits``. So a small tight cluster shows if it
    matters, and one that a sample meets by chance does not count for more than it is.
    """
    n = len(space.rows)
    rng = np.random.default_rng(0)
    size = _FIRST_SAMPLE
    while True:
        size = min(size, n)
        degrees = _degrees(space, rng.choice(n, size, replace=False), limit)
        seen = degrees.sum() / 2
        scale = n * (n - 1) / (size * (size - 1))
        # Each row brings its edges into the sample together.
        error = _STANDARD_ERRORS * math.sqrt(np.square(degrees).sum())
        at_most = scale * (seen + error + _UNSEEN_PAIRS)
        at_least = scale * (seen - error)
        if size == n or fits(at_most) or not fits(at_least):
            return scale * seen
        size *= 2


def _degrees(space: Space, chosen: np.ndarray, limit: float) -> np.ndarray:
    """For each of the ``chosen`` rows, how many of the others lie within ``limit``."""
    degrees = np.full(len(chosen), -2.0)  # The diagonal is met as a row and as a column.
    for top, block in space.take(np.sort(chosen)).row_blocks(upper=True):
        close = block <= limit
        height = len(block)
        close[:, :height] = np.triu(close[:, :height])
        degrees[top : top + height] += np.count_nonzero(close, axis=1)
        degrees[top:] += np.count_nonzero(close, axis=0)
    return degrees


def edges_within(space: Space, limit: float, check: Callable[[int], None]) -> tuple[np.ndarray, np.ndarray]:
    """The edges of length at most ``limit`` in the order of their vertices, and their lengths.

    ``check`` is called with the count so far, and raises if that is too many.
    """
    if space.suits_kd_tree:
        return _edges_by_tree(space, limit, check)
    return _edges_by_blocks(space, limit, check)


def _edges_by_tree(space: Space, limit: float, check: Callable[[int], None]) -> tuple[np.ndarray, np.ndarray]:
    """One search counts each leaf's edges, and a second writes them, as ``u * n + v``."""
    tree = build_kd_tree(space)
    groups = leaf_groups(tree)
    distance_type = np.empty(0, space.dtype)
    starts = []
    total = 0
    for leaves in groups:
        counts = np.zeros(len(leaves), np.int64)
        close_pairs(tree, leaves, space.metric, distance_type, limit, counts, np.empty(0, np.int64))
        starts.append(total + counts.cumsum() - counts)
        total += int(counts.sum())
        check(total)
    pairs = np.empty(total, np.int64)
    for leaves, places in zip(groups, starts, strict=True):
        close_pairs(tree, leaves, space.metric, distance_type, limit, places, pairs)
    pairs.sort()
    edges = np.empty((total, 2), np.int32)
    np.divmod(pairs, tree.n, edges[:, 0], edges[:, 1], casting="unsafe")
    lengths = np.empty(total, space.dtype)
    edge_lengths(space.rows, space.metric, edges, lengths)
    return edges, lengths


def _edges_by_blocks(
    space: Space, limit: float, check: Callable[[int], None]
) -> tuple[np.ndarray, np.ndarray]:
    """Counting first would double the time, and a bare edge takes little of the memory that it is due."""
    edges = []
    lengths = []
    total = 0
    for top, block in space.row_blocks(upper=True):
        new_edges, new_lengths = pick_edges(block, top, -1.0, limit)
        total += len(new_edges)
        check(total)
        edges.append(new_edges)
        lengths.append(new_lengths)
    return np.concatenate(edges), np.concatenate(lengths)
