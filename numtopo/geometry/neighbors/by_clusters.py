"""Approximate nearest neighbours: each row searches the clusters whose centres are nearest to it.

This is the inverted file of Jégou, Douze and Schmid (2011), without its compression. All the rows that search
a cluster meet its members in one dense block, so the work runs at the speed of the tile, in any metric.
"""

import numpy as np

from numtopo.geometry.neighbors.clusters import Clusters, choose_centres, cluster, rows_by_label
from numtopo.geometry.neighbors.exact import empty_lists, nearest_among, offer_rows
from numtopo.geometry.neighbors.lists_cpu import NOBODY, Neighbors
from numtopo.geometry.neighbors.recall import probes_needed
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import entries_per_row, loaded, subspace

_MOST_SEARCHED = 0.6  # The share of the clusters beyond which all pairs are as fast.
_CROWDED = 4  # A cluster of so many times the planned size is searched for copies.
_KEPT_PROBES = 40
_PROBES_PER_BATCH = 1 << 22
_ENTRIES_PER_BATCH = 1 << 25  # Each batch reads the clusters anew.


def nearest_by_clusters(
    space: Space, k: int, recall: float, can_average: bool, rng: np.random.Generator
) -> Neighbors:
    """As ``nearest_among(space, space, k)``, with at least the share ``recall`` of the other rows that it lists.

    ``can_average`` says whether the metric makes sense of a mean of prepared rows.
    """
    n = space.rows.shape[0]
    # With more centres, the time to rank them outgrows what their smaller clusters save.
    n_planned = max(1, int(min(n**0.75 / 16, n / k)))
    centres = choose_centres(space, n_planned, can_average, rng)
    n_clusters = centres.rows.shape[0]
    n_probes = probes_needed(space, centres, k, recall, max(1, int(_MOST_SEARCHED * n_clusters)), rng)
    if n_probes is None:
        return nearest_among(space, space, k)
    ranks_once = n_probes <= _KEPT_PROBES  # Otherwise each batch ranks the centres again, to save memory.
    ranked = nearest_among(space, centres, n_probes if ranks_once else 1).rows
    clusters = cluster(space, ranked[:, 0], n_clusters, k, _CROWDED * n // n_planned)

    lists = Neighbors(np.empty((n, k), np.int64), np.empty((n, k), space.dtype))
    batch_size = max(1, min(_ENTRIES_PER_BATCH // entries_per_row(space.rows), _PROBES_PER_BATCH // n_probes))
    for start in range(0, n, batch_size):
        batch = slice(start, start + batch_size)
        queries = loaded(clusters.space, batch)
        names = clusters.names[batch]
        probes = ranked[names] if ranks_once else nearest_among(queries, centres, n_probes).rows
        lists.rows[names], lists.distances[names] = _search(queries, probes, clusters, k)

    unfilled = np.flatnonzero(lists.rows[:, -1] == NOBODY)  # Their clusters had fewer than k rows.
    lists.rows[unfilled], lists.distances[unfilled] = nearest_among(subspace(space, unfilled), space, k)
    return lists


def _search(queries: Space, probes: np.ndarray, clusters: Clusters, k: int) -> Neighbors:
    """Each query's nearest rows in the clusters that its row of ``probes`` names."""
    lists = empty_lists(len(probes), k, queries.dtype)
    # After a query's own cluster, few rows of the others get on its list.
    for turn in (probes[:, :1], probes[:, 1:]):
        for members, asking in zip(clusters.members, rows_by_label(turn, len(clusters.members)), strict=True):
            if len(asking):
                offer_rows(queries, asking, loaded(clusters.space, members), clusters.names[members], lists)
    return lists
