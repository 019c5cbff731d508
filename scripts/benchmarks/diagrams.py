"""Exact distances between diagrams beside GUDHI."""

import gudhi
import numpy as np
from gudhi.wasserstein import wasserstein_distance

import numtopo as nt
from benchmarks.timing import Speed, dataset, race

PAIRS = {
    "Bottleneck": (nt.bottleneck_distance, gudhi.bottleneck_distance),
    "Wasserstein": (nt.wasserstein_distance, wasserstein_distance),
}


def compare(name, a, b, required=None):
    for kind, (ours, theirs) in PAIRS.items():
        np.testing.assert_allclose(ours(a, b), theirs(a, b), rtol=1e-9)
        times = race(lambda f=ours: f(a, b), lambda f=theirs: f(a, b), rounds=3)
        yield Speed(f"{kind}, {len(a):,} and {len(b):,} {name}", times[0], "GUDHI", times[1], required)


def run():
    yield from compare("random bars", *np.sort(np.random.default_rng(0).random((2, 1000, 2))), required=1)
    first, second = (nt.rips_persistence(rows) for rows in np.split(dataset("fashion-mnist").test[:3000], 2))
    yield from compare("loops of images", first.diagrams[1], second.diagrams[1])
    yield from compare("components of images", first.diagrams[0][:-1], second.diagrams[0][:-1])
