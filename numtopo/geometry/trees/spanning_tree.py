"""The minimum spanning tree of a space, by the algorithm that suits its size and its device."""

import functools
import itertools

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.kd.boruvka_cpu import nearest_outside
from numtopo.geometry.kd.tree import build_kd_tree, count_calls
from numtopo.geometry.space import Space, as_space
from numtopo.geometry.trees.blocks_cpu import BLOCK, block_trees
from numtopo.geometry.trees.forest import Forest
from numtopo.geometry.trees.nearest_outside import span_by_searches
from numtopo.geometry.trees.prim_cpu import prim
from numtopo.validation.devices import check_device, kernels, to_gpu

_WHOLE_MATRIX_UP_TO = 2048
_TERMS_PER_CALL = 2e10  # A fraction of a second, after which Ctrl-C is seen.
_ENTRY_COST = 50  # Storing a distance and Prim's steps on it, in terms.
_LEAST_BLOCKS_PER_CALL = 8


def minimum_spanning_tree(
    X: ArrayLike, metric: str = "euclidean", device: str = "cpu"
) -> tuple[np.ndarray, np.ndarray]:
    """The minimum spanning tree of the rows of ``X``, which is the persistence pairing in dimension 0.

    Edges are ordered, and ties broken, by length, then by smaller vertex, then by larger vertex. Edges of
    length zero are included.

    Parameters
    ----------
    X : array_like of shape (n, d)
        Points. With ``metric="precomputed"``, their distances: square, or condensed as by SciPy's ``pdist``.
    metric : str
        As in ``pairwise_distances``, or "precomputed".
    device : {"cpu", "cuda"}
        Where to compute.

    Returns
    -------
    edges : ndarray of shape (n − 1, 2)
        Pairs of row numbers, the smaller first.
    lengths : ndarray of shape (n − 1,)
        The edges' lengths, ascending.

    Examples
    --------
    >>> import numtopo as nt
    >>> edges, lengths = nt.minimum_spanning_tree([[0], [5], [1]])
    >>> edges.tolist()
    [[0, 2], [1, 2]]
    >>> lengths.tolist()
    [1.0, 4.0]
    """
    gpu = check_device(device)
    space = as_space(X, metric, "X", gpu)
    if gpu and not space.is_extreme:
        edges, lengths = _span_on_gpu(space).in_order()
    else:
        edges, lengths = spanning_tree(space)
    return edges, space.in_true_units(lengths)


def spanning_tree(space: Space) -> tuple[np.ndarray, np.ndarray]:
    """The edges in their order, and their lengths in the space's unit, on the CPU."""
    if space.suits_kd_tree:
        forest = _span_by_kd_tree(space)
    elif space.is_precomputed or len(space.rows) <= _WHOLE_MATRIX_UP_TO:
        forest = _span_whole_matrix(space)
    else:
        forest = _span_by_blocks(space)
    return forest.in_order()


def _span_whole_matrix(space: Space) -> Forest:
    """Prim's algorithm."""
    n = len(space.rows)
    forest = Forest(n, space.dtype)
    prim(space.matrix(), forest.edges, forest.lengths)
    forest.size = n - 1
    return forest


def _span_by_kd_tree(space: Space) -> Forest:
    """Borůvka's rounds, with the points numbered in the k-d tree's order."""
    tree = build_kd_tree(space)

    def search(component: np.ndarray, queries: np.ndarray, lengths: np.ndarray, others: np.ndarray) -> None:
        for part in np.array_split(queries, count_calls(tree, len(queries))):
            nearest_outside(tree, space.metric, component, part, lengths, others)

    names = tree.names[: tree.n].astype(np.int64)
    return span_by_searches(tree.n, space.dtype, search, names)


def _span_by_blocks(space: Space) -> Forest:
    """Compute each distance once, and keep only the forest of the blocks seen so far."""
    n, n_features = space.rows.shape
    corners = itertools.combinations_with_replacement(range(0, n, BLOCK), 2)
    terms_per_block = BLOCK * BLOCK * (n_features + _ENTRY_COST)
    blocks_per_call = max(_LEAST_BLOCKS_PER_CALL, int(_TERMS_PER_CALL / terms_per_block))
    forest = Forest(n, space.dtype)
    while some_corners := list(itertools.islice(corners, blocks_per_call)):
        new_edges = np.empty((len(some_corners), 2 * BLOCK, 2), np.int64)
        new_lengths = np.empty((len(some_corners), 2 * BLOCK), space.dtype)
        block_trees(space.rows, space.metric, np.array(some_corners), new_edges, new_lengths)
        # A new edge may displace an old one, so the forest starts again from both.
        edges = np.concatenate([forest.edges[: forest.size], new_edges.reshape(-1, 2)])
        lengths = np.concatenate([forest.lengths[: forest.size], new_lengths.reshape(-1)])
        forest = Forest(n, space.dtype)
        forest.add(edges, lengths)
    return forest


def _span_on_gpu(space: Space) -> Forest:
    """Borůvka's rounds."""
    rows = to_gpu(space.rows)
    if space.is_precomputed:
        shortest_edges = kernels("geometry.trees.matrix", gpu=True).shortest_edges
        forest = Forest(len(rows), space.dtype)
        forest.complete(functools.partial(shortest_edges, rows))
        return forest
    search = kernels("geometry.trees.nearest_outside", gpu=True).nearest_outside
    return span_by_searches(len(rows), space.dtype, functools.partial(search, rows, space.metric))
