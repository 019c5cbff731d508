"""Minimum spanning trees beside giotto-ph and quitefastmst."""

import numpy as np
from gph import ripser_parallel
from quitefastmst import mst_euclid

import numtopo as nt
from benchmarks.timing import Bounded, Speed, dataset, gaussian, peak_memory, race

PEERS = {
    "giotto-ph": lambda X: ripser_parallel(X, maxdim=0, n_threads=nt.get_threads())["dgms"][0][:-1, 1],
    "quitefastmst": lambda X: mst_euclid(X)[0],
}


def compare(X, peer, required=None, name=""):
    np.testing.assert_allclose(nt.minimum_spanning_tree(X)[1], np.sort(PEERS[peer](X)), rtol=1e-4)
    ours, theirs = race(lambda: nt.minimum_spanning_tree(X), lambda: PEERS[peer](X), rounds=2)
    return Speed(f"Spanning tree, {len(X):,} × {X.shape[1]}, {X.dtype}{name}", ours, peer, theirs, required)


def run():
    images = dataset("fashion-mnist").train
    yield compare(images[:2000], "giotto-ph", 15)
    yield compare(images[:10000], "quitefastmst", 40)
    yield compare(gaussian(100_000, 2, dtype=np.float64), "quitefastmst", 1.25)
    yield compare(gaussian(1_000_000, 3, dtype=np.float64), "quitefastmst", 1.25)
    yield compare(gaussian(1_000_000, 3), "quitefastmst", 1.25)
    clusters = gaussian(300_000, 4) + 30 * gaussian(50, 4).repeat(6000, axis=0)
    yield compare(clusters, "quitefastmst", name=", in 50 clusters")
    yield compare(gaussian(50_000, 9), "quitefastmst")
    yield compare(gaussian(20_000, 30), "quitefastmst")
    code = "nt.minimum_spanning_tree(nt.datasets.load('fashion-mnist').train)"
    yield Bounded("Spanning tree, 60,000 × 784", peak_memory(code), "GB", 1.5)
