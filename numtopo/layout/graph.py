"""The pairs of rows that attract each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from numtopo.geometry.neighbors.lists_cpu import Neighbors
from numtopo.geometry.trees.prim_cpu import prim
from numtopo.layout.source import Source
from numtopo.runtime.integers import ceil_divide

_RANK_DECAY = 0.8  # The k-th neighbour counts as much as k to the minus this.
_HUB_REACH = 2.0  # Times the distance of a row's own last neighbour.
_HUB_FADING = 8
_CYCLE_WEIGHT = 1.5
_TREE_ROWS = 128


class Graph(NamedTuple):
    """Symmetric weights, row by row. A row's weights add up to about 1."""

    starts: np.ndarray  # Row i has the entries from starts[i] up to starts[i + 1].
    partners: np.ndarray
    weights: np.ndarray


def neighbor_weights(neighbors: Neighbors) -> np.ndarray:
    """A weight for each entry of the lists, by its rank.

    A lonely row finds its neighbours in the nearest crowd, to which it does not belong. So a pair fades once
    it is longer than any that the neighbour itself has. This keeps one sphere round another.
    """
    ranks = np.arange(1, neighbors.rows.shape[1] + 1, dtype=np.float32)
    by_rank = ranks ** np.float32(-_RANK_DECAY)
    reaches = _HUB_REACH * neighbors.distances[:, -1]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        within_reach = np.fmin(reaches[neighbors.rows] / neighbors.distances, 1).astype(np.float32)
    return by_rank / by_rank.sum() * within_reach**_HUB_FADING


def neighbor_graph(rows: np.ndarray, weights: np.ndarray, cycles: Sequence[np.ndarray]) -> Graph:
    """``rows`` lists each row's neighbours, and ``weights`` has the same shape.

    The steps of the loops' ``cycles`` count too, since they cross gaps that no row's neighbours do.
    """
    n_rows, k = rows.shape
    one_way = csr_array((weights.ravel(), rows.ravel(), k * np.arange(n_rows + 1)), (n_rows, n_rows))
    if cycles:
        starts = np.concatenate(cycles)
        ends = np.concatenate([np.roll(cycle, 1) for cycle in cycles])
        one_way += csr_array((np.full(len(starts), _CYCLE_WEIGHT, np.float32), (starts, ends)), one_way.shape)
    return _both_ways(one_way)


def tree_graph(source: Source, shuffled: np.ndarray) -> Graph:
    """The spanning trees of batches of the ``shuffled`` rows: their persistence pairs in dimension 0.

    These pairs are further apart than neighbours, and tell which clusters belong side by side.
    """
    n_rows = source.n_rows
    trees = []
    for batch in np.array_split(shuffled, ceil_divide(n_rows, _TREE_ROWS)):
        edges = np.empty((len(batch) - 1, 2), np.int64)
        prim(source.among(batch), edges, np.empty(len(edges), np.float32))
        trees.append(batch[edges])
    starts, ends = np.concatenate(trees).T
    return _both_ways(csr_array((np.ones(len(starts), np.float32), (starts, ends)), (n_rows, n_rows)))


def _both_ways(one_way: csr_array) -> Graph:
    both = one_way + one_way.T.tocsr()
    # Unsigned numbers spare the kernels the test for a negative index.
    return Graph(both.indptr.astype(np.uint32), both.indices.astype(np.uint32), both.data / np.float32(2))
