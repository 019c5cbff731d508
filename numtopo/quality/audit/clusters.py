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
from numtopo.geometry.trees.spanning_tree import spanning_tree
from numtopo.geometry.trees.union_find_cpu import link
from numtopo.quality.audit.samples import Sample
from numtopo.quality.audit.spaces import in_units_of, median_distance

_NEIGHBORS = 10
_LEAST_ROWS = 15  # Of a cluster.
_LEAST_SHARE = 0.005
_DENSITY_DROP = 5.0  # From a cluster to the gap that parts it from the next.
_VISIBLE_GAP = 0.05  # In median distances of the map. A narrower one splits nothing to the eye.
_LEAST_DIMENSION = 1.0
_MOST_DIMENSION = 50.0

_SEAM_NEIGHBORS = 3  # A row with so many of its neighbours in another cluster is on the seam with it.
_OVERLAP = 0.5  # The share of a cluster's rows on a seam at which it lies within the other.
_SEAM_RANK = 0.6  # The mean rank in sparseness above which a seam is a valley. Any rows have 0.5.
_SEAM_DOUBT = 0.4  # Added to that, over the root of the seam's rows.

_NO_CLUSTER = -1


class Graph(NamedTuple):
    """The rows of one space, with their nearest neighbours and a spanning tree. Lengths are in median distances."""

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
        unit = median_distance(space)
        distances = in_units_of(unit, distances) ** (1 / power)
        return cls(neighbours, distances, tree, in_units_of(unit, tree_lengths) ** (1 / power))

    @property
    def reach(self) -> np.ndarray:
        """Each row's distance to its last neighbour, which is large where the rows are sparse."""
        return self.distances[:, -1]


class Clusters(NamedTuple):
    n_in_data: int
    split: list[list[np.ndarray]]
    merged: list[list[np.ndarray]]


def compare_clusters(sample: Sample) -> Clusters:
    if len(sample.rows) < 2 * _LEAST_ROWS:
        return Clusters(1, [], [])
    spaces = sample.spaces
    in_data = Graph.of(spaces.data, sample.tree, sample.tree_lengths, spaces.power)
    in_map = Graph.of(spaces.map, *spanning_tree(spaces.map))

    def as_rows(sets: list[list[np.ndarray]]) -> list[list[np.ndarray]]:
        return [[np.sort(sample.rows[part]) for part in parts] for parts in sets]

    labels = _cluster_labels(in_data)
    split = _run_together(_cluster_labels(in_map, _VISIBLE_GAP), in_data)
    return Clusters(max(1, int(labels.max()) + 1), as_rows(split), as_rows(_run_together(labels, in_map)))


def _run_together(labels: np.ndarray, graph: Graph) -> list[list[np.ndarray]]:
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


def _cluster_labels(graph: Graph, least_gap: float = 0.0) -> np.ndarray:
    """Each row's cluster, or ``_NO_CLUSTER``, by robust single linkage (Chaudhuri and Dasgupta, 2010).

    Components join in the order of their edges. Two are clusters if both are large, and the density at the edge
    between them is far below that at the median row of each. That edge must span more than ``least_gap``.
    """
    n = len(graph.reach)
    least_rows = max(_LEAST_ROWS, _LEAST_SHARE * n)
    gap_ratio = _DENSITY_DROP ** (1 / _dimension(graph.distances))
    component = list(range(n))
    members = {row: [row] for row in range(n)}
    settled: set[int] = set()  # The components that hold clusters.
    labels = np.full(n, _NO_CLUSTER)

    def stands_out(root: int, length: float) -> bool:
        return root in settled or length > gap_ratio * np.median(graph.reach[members[root]])

    for ends, length, gap in zip(*(column.tolist() for column in _linkage(graph)), strict=True):
        smaller, larger = sorted((component[end] for end in ends), key=lambda root: len(members[root]))
        may_part = gap > least_gap and len(members[smaller]) >= least_rows
        if may_part and stands_out(smaller, length) and stands_out(larger, length):
            for root in {smaller, larger} - settled:
                labels[members[root]] = labels.max() + 1
            settled.add(larger)
        elif smaller in settled:
            settled.add(larger)
        for row in members[smaller]:
            component[row] = larger
        members[larger] += members.pop(smaller)
    return labels


def _linkage(graph: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges that join components, in order, with their lengths and the true distances of their ends.

    No length is below its ends' reach, so that a trail of stray rows links nothing.
    """
    n, k = graph.neighbours.shape
    to_neighbours = np.column_stack([np.repeat(np.arange(n), k), graph.neighbours.ravel()])
    edges = np.concatenate([to_neighbours, graph.tree])
    gaps = np.concatenate([graph.distances.ravel(), graph.tree_lengths])
    lengths = np.maximum(gaps, graph.reach[edges].max(axis=1))
    order = np.lexsort((gaps, lengths))
    joining = order[: link(np.arange(n), edges, order)]
    return edges[joining], lengths[joining], gaps[joining]


def _dimension(distances: np.ndarray) -> float:
    """The estimate of Levina and Bickel (2004). Density goes as the reach to the minus this power."""
    distinct = distances[distances[:, 0] > 0]
    if not len(distinct):
        return _LEAST_DIMENSION
    inverse = np.median(np.log(distinct[:, -1:] / distinct[:, :-1]).mean(axis=1))
    return float(1 / np.clip(inverse, 1 / _MOST_DIMENSION, 1 / _LEAST_DIMENSION))
