"""Pairwise distances beside torch.cdist, and the Hausdorff distance of duplicates."""

import numpy as np
import torch

import numtopo as nt
from benchmarks.timing import Speed, dataset, gaussian, race


def compare(X, Y=None, required=None):
    x = torch.tensor(X)
    y = torch.tensor(X if Y is None else Y)
    exact = torch.cdist(x[:100], y, compute_mode="donot_use_mm_for_euclid_dist")
    np.testing.assert_allclose(nt.pairwise_distances(X, Y)[:100], exact, rtol=1e-5)
    ours, theirs = race(lambda: nt.pairwise_distances(X, Y), lambda: torch.cdist(x, y))
    work = f"Distances, {len(X):,} × {X.shape[1]}"
    if Y is not None:
        work += f" to {len(Y):,} others"
    return Speed(f"{work}, {X.dtype}", ours, "torch.cdist", theirs, required)


def hausdorff_of_duplicates():
    distinct = np.split(gaussian(200_000, 3), 2)
    repeated = [rows[np.arange(len(rows)) % 8] for rows in distinct]
    ours, theirs = race(lambda: nt.hausdorff_distance(*repeated), lambda: nt.hausdorff_distance(*distinct))
    return Speed("Hausdorff, 100,000 × 3 with 8 distinct rows", ours, "numtopo on distinct rows", theirs, 1)


def run():
    yield compare(dataset("fashion-mnist").train[:4000], required=3)
    yield compare(gaussian(4000, 2), required=6)
    yield compare(gaussian(3001, 333, dtype=np.float64), gaussian(1777, 333, dtype=np.float64))
    yield hausdorff_of_duplicates()
