"""Minimum spanning trees: the persistence pairing in dimension 0."""

import functools
import itertools

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.kd import tree_cpu as kd_tree
from numtopo.geometry.kd.tree import build_kd_tree, count_calls
from numtopo.geometry.space import PRECOMPUTED, Space, as_space
from numtopo.geometry.trees.forest import Forest
from numtopo.geometry.trees.nearest_outside import span_by_searches
from numtopo.geometry.trees.prim_cpu import BLOCK, block_trees, prim
from numtopo.validation.devices import check_device, kernels, to_gpu

_WHOLE_MATRIX_UP_TO = 2048
_TERMS_PER_CALL = 2e10  # A fraction of a second, after which Ctrl-C is seen.


def minimum_spanning_tree(
    X: ArrayLike, metric: str = "euclidean", device: str = "cpu"
) -> tuple[np.ndarray, np.ndarray]:
    """The n − 1 edges of the minimum spanning tree of the rows of ``X``, and their lengths.

    ``metric`` is "euclidean", "cosine", "manhattan" or "precomputed". Each edge has its smaller
    vertex first. Edges are ordered, and ties broken, by length, then by smaller vertex, then by
    larger vertex. Edges of length zero are included.
    """
    gpu = check_device(device)
    space = as_space(X, metric, "X", gpu)
    edges, lengths = _span_on_gpu(space).in_order() if gpu and not space.is_extreme else spanning_tree(space)
    return edges, space.in_true_units(lengths)


def spanning_tree(space: Space) -> tuple[np.ndarray, np.ndarray]:
    n = len(space.rows)
    if space.suits_kd_tree:
        forest = _span_by_kd_tree(space)
    elif space.metric == PRECOMPUTED or n <= _WHOLE_MATRIX_UP_TO:
        forest = Forest(n, space.dtype)
        prim(space.matrix(), forest.edges, forest.lengths)
        forest.size = n - 1
    else:
        forest = _span_by_blocks(space)
    return forest.in_order()


def _span_on_gpu(space: Space) -> Forest:
    rows = to_gpu(space.rows)
    if space.metric != PRECOMPUTED:
        search = functools.partial(
            kernels("geometry.trees.nearest_outside", gpu=True).nearest_outside, rows, space.metric
        )
        return span_by_searches(len(rows), space.dtype, search)
    forest = Forest(len(rows), space.dtype)
    forest.complete(functools.partial(kernels("geometry.trees.matrix", gpu=True).shortest_edges, rows))
    return forest


def _span_by_kd_tree(space: Space) -> Forest:
    tree = build_kd_tree(space)

    def search(component: np.ndarray, queries: np.ndarray, lengths: np.ndarray, others: np.ndarray) -> None:
        for part in np.array_split(queries, count_calls(tree, len(queries))):
            kd_tree.nearest_outside(tree, space.metric, component, part, lengths, others)

    return span_by_searches(tree.n, space.dtype, search, tree.names[: tree.n].astype(np.int64))


def _span_by_blocks(space: Space) -> Forest:
    """Compute each distance once, and keep only the forest of the blocks seen so far."""
    n, n_features = space.rows.shape
    corners = itertools.combinations_with_replacement(range(0, n, BLOCK), 2)
    n_blocks = max(8, int(_TERMS_PER_CALL / (BLOCK * BLOCK * (n_features + 50))))
    forest = Forest(n, space.dtype)
    while batch := list(itertools.islice(corners, n_blocks)):
        edges = np.empty((len(batch), 2 * BLOCK, 2), np.int64)
        lengths = np.empty(edges.shape[:2], space.dtype)
        block_trees(space.rows, space.metric, np.array(batch), edges, lengths)
        edges = np.concatenate([forest.edges[: forest.size], edges.reshape(-1, 2)])
        lengths = np.concatenate([forest.lengths[: forest.size], lengths.reshape(-1)])
        forest = Forest(n, space.dtype)
        forest.add(edges, lengths)
    return forest
