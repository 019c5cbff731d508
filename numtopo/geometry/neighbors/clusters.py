"""Dividing rows into clusters: each row belongs to the nearest of some centres."""

import numpy as np

from numtopo.geometry.magnitudes_cpu import row_digests
from numtopo.geometry.neighbors.clusters_cpu import add_shares
from numtopo.geometry.neighbors.exact import nearest_among
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import blocks, subspace
from numtopo.validation import is_sparse, read_only

_SAMPLE_PER_CENTRE = 32
_ROUNDS = 3


def choose_centres(space: Space, count: int, can_average: bool, rng: np.random.Generator) -> Space:
    """Up to ``count`` centres: random rows, which a few rounds of Lloyd's k-means improve if ``can_average``."""
    n = space.rows.shape[0]
    sample = subspace(space, np.sort(rng.choice(n, min(n, _SAMPLE_PER_CENTRE * count), replace=False)))
    centres = subspace(sample, rng.choice(sample.rows.shape[0], count, replace=False))
    if can_average and not is_sparse(space.rows):
        for _ in range(_ROUNDS):
            centres = _means(sample, centres)
        return centres
    in_use = np.unique(nearest_among(centres, centres, 1).rows)  # Without the copies.
    return subspace(centres, in_use)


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


def group_by(labels: np.ndarray, items: np.ndarray, n_labels: int) -> list[np.ndarray]:
    """For each label, the ``items`` that have it, in their order."""
    narrow_labels = labels.astype(np.min_scalar_type(n_labels))  # NumPy sorts these in linear time.
    ends = np.bincount(labels, minlength=n_labels).cumsum()
    return np.split(items[narrow_labels.argsort(kind="stable")], ends[:-1])


def without_spare_copies(space: Space, clusters: list[np.ndarray], k: int, crowded: int) -> list[np.ndarray]:
    """Keep only the first ``k`` copies of a row in each cluster of more than ``crowded`` rows.

    No list of ``k`` rows holds a later copy.
    """
    return [
        members[_copy_numbers(subspace(space, members)) < k] if len(members) > crowded else members
        for members in clusters
    ]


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
