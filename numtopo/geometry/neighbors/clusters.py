"""Dividing rows into clusters: each row belongs to the nearest of some centres."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from numtopo.geometry.magnitudes_cpu import row_digests
from numtopo.geometry.neighbors.clusters_cpu import add_shares, sort_by_label
from numtopo.geometry.neighbors.exact import nearest_among
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import StreamedRows, blocks, loaded, subspace
from numtopo.validation import is_sparse, read_only

_SAMPLE_PER_CENTRE = 32
_ROUNDS = 3


class Clusters(NamedTuple):
    """All rows, sorted so that each cluster's members are consecutive. Rows that are no members come last."""

    space: Space
    names: np.ndarray  # Their true row numbers.
    members: list[slice]  # For each cluster.


def choose_centres(space: Space, count: int, can_average: bool, rng: np.random.Generator) -> Space:
    """Up to ``count`` centres: random rows, which a few rounds of Lloyd's k-means improve if ``can_average``."""
    n = space.rows.shape[0]
    sample = subspace(space, np.sort(rng.choice(n, min(n, _SAMPLE_PER_CENTRE * count), replace=False)))
    centres = subspace(sample, rng.choice(sample.rows.shape[0], count, replace=False))
    if can_average and not is_sparse(space.rows):
        for _ in range(_ROUNDS):
            centres = _means(sample, centres)
    else:
        centres = subspace(centres, np.unique(nearest_among(centres, centres, 1).rows))  # Without the copies.
    return _near_ones_together(centres)


def _means(sample: Space, centres: Space) -> Space:
    """The mean row of each cluster that has one."""
    nearest = nearest_among(sample, centres, 1).rows[:, 0]
    _, first_members, homes = np.unique(nearest, return_index=True, return_inverse=True)
    origins = sample.take(first_members).rows
    sizes = np.bincount(homes)
    offsets = np.zeros_like(origins)
    for block, part in blocks(sample):
        add_shares(part.rows, homes[block], sizes, origins, offsets)
    return sample._replace(rows=read_only(origins + offsets))


def _near_ones_together(centres: Space) -> Space:
    """Reorder random centres. Then the same rows search consecutive clusters, and stay in the cache."""
    hubs = subspace(centres, np.arange(math.isqrt(centres.rows.shape[0])))
    return subspace(centres, nearest_among(centres, hubs, 1).rows[:, 0].argsort(kind="stable"))


def rows_by_label(labels: np.ndarray, n_labels: int) -> list[np.ndarray]:
    """For each label, the ascending numbers of the rows of ``labels`` that hold it."""
    ends = np.zeros(n_labels, np.int64)
    rows = np.empty(labels.size, np.int64)
    sort_by_label(np.ascontiguousarray(labels), ends, rows)
    return np.split(rows, ends[:-1])


def cluster(space: Space, homes: np.ndarray, n_clusters: int, k: int, crowded: int) -> Clusters:
    """Sort the rows by their ``homes``.

    A cluster of more than ``crowded`` rows keeps only the first ``k`` copies of a row as members. No list of
    ``k`` rows holds a later one.
    """
    members = []
    spare = []
    for rows in rows_by_label(homes[:, None], n_clusters):
        if len(rows) > crowded:
            is_spare = _copy_numbers(subspace(space, rows)) >= k
            spare.append(rows[is_spare])
            members.append(rows[~is_spare])
        else:
            members.append(rows)
    names = np.concatenate(members + spare)
    bounds = np.cumsum([0, *map(len, members)]).tolist()
    in_order = subspace(space, names) if isinstance(space.rows, StreamedRows) else loaded(space, names)
    return Clusters(in_order, names, [slice(start, stop) for start, stop in itertools.pairwise(bounds)])


def _copy_numbers(space: Space) -> np.ndarray:
    """For each row, how many rows before it have its 64-bit digest."""
    digests = np.concatenate([_digests(part) for _, part in blocks(space)])
    order = digests.argsort(kind="stable")
    in_order = digests[order]
    numbers = np.empty_like(order)
    numbers[order] = np.arange(len(order)) - in_order.searchsorted(in_order)
    return numbers


def _digests(space: Space) -> np.ndarray:
    rows = space.rows
    if not is_sparse(rows):
        return row_digests(rows, 0.0)[1]
    entries = read_only(np.column_stack([rows.indices, rows.data]).astype(np.float64))
    sums = np.concatenate([[0], row_digests(entries, 0.0)[1].cumsum()])  # They wrap round.
    return np.diff(sums[rows.indptr])
