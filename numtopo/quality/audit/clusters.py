"""Clusters that the map splits or merges.

Both faults are one test with the roles swapped: groups of rows that a gap parts in one space, and that run into
each other with no drop in density in the other.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from numtopo.geometry.neighbors.exact import nearest_among, nearest_in_matrix, without_self
from numtopo.geometry.space import Space
from numtopo.geometry.trees.union_find_cpu import link
from numtopo.quality.audit.spaces import in_units_of, typical

_NEIGHBORS = 10
_LEAST_ROWS = 15  # Of a cluster.
_LEAST_SHARE = 0.005
_DENSITY_DROP = 5.0  # From a cluster to the gap that parts it from the next.
_LEAST_DIMENSION = 2.0
_MOST_DIMENSION = 20.0

_SEAM_NEIGHBORS = 3  # A row with so many of its neighbours in another cluster is on the seam with it.
_OVERLAP = 0.5  # The share of a cluster's rows on a seam at which it lies within the other.
_SEAM_RANK = 0.6  # The mean rank in sparseness above which a seam is a valley. Any rows have 0.5.
_SEAM_DOUBT = 0.4  # Added to that, over the root of the seam's rows.

NO_CLUSTER = -1


class Graph(NamedTuple):
    """The rows of one space, with their nearest neighbours and a spanning tree."""

    neighbours: np.ndarray
    distances: np.ndarray
    tree: np.ndarray
    tree_lengths: np.ndarray

    @classmethod
    def of(cls, space: Space, tree: np.ndarray, tree_lengths: np.ndarray, power: int = 1) -> "Graph":
        """``power`` is 2 if the distances of ``space`` are squares."""
        k = _NEIGHBORS + 1
        lists = nearest_in_matrix(space.rows, k) if space.is_precomputed else nearest_among(space, space, k)
        neighbours, distances = without_self(lists, np.arange(len(space.rows)))
        unit = typical(distances)
        distances = in_units_of(unit, distances) ** (1 / power)
        return cls(neighbours, distances, tree, in_units_of(unit, tree_lengths) ** (1 / power))

    @property
    def reach(self) -> np.ndarray:
        """Each row's distance to its last neighbour, which is large where the rows are sparse."""
        return self.distances[:, -1]


def has_room_for_clusters(n_rows: int) -> bool:
    return n_rows >= 2 * _LEAST_ROWS


def run_together(labels: np.ndarray, graph: Graph) -> list[list[np.ndarray]]:
    """The sets of clusters that are one in the space of ``graph``, as their clusters' rows, the largest first."""
    members = [np.flatnonzero(labels == cluster) for cluster in range(labels.max() + 1)]
    if len(members) < 2:
        return []
    seams = [_seams(rows, labels, graph, len(members)) for rows in members]
    overlaps = np.array([overlap for overlap, _ in seams])
    is_level = np.array([level for _, level in seams])
    _, sets = connected_components(csr_array(overlaps | (is_level & is_level.T)), directed=False)
    found = [
        sorted((members[cluster] for cluster in np.flatnonzero(sets == number)), key=len, reverse=True)
        for number in np.flatnonzero(np.bincount(sets) > 1)
    ]
    return sorted(found, key=lambda parts: sum(map(len, parts)), reverse=True)


def _seams(rows: np.ndarray, labels: np.ndarray, graph: Graph, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Whether a cluster's ``rows`` lie within each of ``count`` clusters, and whether they meet it in no valley."""
    n_neighbours_in = (labels[graph.neighbours[rows]][:, :, None] == np.arange(count)).sum(axis=1)
    is_on_seam = n_neighbours_in >= _SEAM_NEIGHBORS
    sizes = is_on_seam.sum(axis=0)
    reach = graph.reach[rows]
    ranks = np.sort(reach).searchsorted(reach) / len(rows)
    is_level = ranks @ is_on_seam < _SEAM_RANK * sizes + _SEAM_DOUBT * np.sqrt(sizes)
    return sizes >= _OVERLAP * len(rows), is_level


def cluster_labels(graph: Graph) -> np.ndarray:
    """Each row's cluster, or ``NO_CLUSTER``, by robust single linkage (Chaudhuri and Dasgupta, 2010).

    Components join in the order of their edges. Two are clusters if both are large, and the density at the edge
    between them is far below that at the median row of each.
    """
    n = len(graph.reach)
    least_rows = max(_LEAST_ROWS, _LEAST_SHARE * n)
    gap_ratio = _DENSITY_DROP ** (1 / _dimension(graph.distances))
    component = np.arange(n)
    members = {row: [row] for row in range(n)}
    settled: set[int] = set()  # The components that hold clusters.
    labels = np.full(n, NO_CLUSTER)

    def stands_out(root: int, length: float) -> bool:
        return root in settled or length > gap_ratio * np.median(graph.reach[members[root]])

    for ends, length in zip(*_linkage(graph), strict=True):
        smaller, larger = sorted(component[ends].tolist(), key=lambda root: len(members[root]))
        if len(members[smaller]) >= least_rows and stands_out(smaller, length) and stands_out(larger, length):
            for root in {smaller, larger} - settled:
                labels[members[root]] = labels.max() + 1
            settled.add(larger)
        elif smaller in settled:
            settled.add(larger)
        component[members[smaller]] = larger
        members[larger] += members.pop(smaller)
    return labels


def _linkage(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """The edges that join components, in order. None is shorter than its ends' reach, so strays link nothing."""
    n, k = graph.neighbours.shape
    to_neighbours = np.column_stack([np.repeat(np.arange(n), k), graph.neighbours.ravel()])
    edges = np.concatenate([to_neighbours, graph.tree])
    lengths = np.concatenate([graph.distances.ravel(), graph.tree_lengths])
    lengths = np.maximum(lengths, graph.reach[edges].max(axis=1))
    order = np.argsort(lengths, kind="stable")
    joining = order[: link(np.arange(n), edges, order)]
    return edges[joining], lengths[joining]


def _dimension(distances: np.ndarray) -> float:
    """The estimate of Levina and Bickel (2004). Density goes as the reach to the minus this power."""
    distinct = distances[distances[:, 0] > 0]
    if not len(distinct):
        return _LEAST_DIMENSION
    inverse = np.median(np.log(distinct[:, -1:] / distinct[:, :-1]).mean(axis=1))
    return float(1 / np.clip(inverse, 1 / _MOST_DIMENSION, 1 / _LEAST_DIMENSION))
