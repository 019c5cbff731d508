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


def compare(name, a, b, required=None, rounds=3):
    for kind, (ours, theirs) in PAIRS.items():
        np.testing.assert_allclose(ours(a, b), theirs(a, b), rtol=1e-9)
        times = race(lambda f=ours: f(a, b), lambda f=theirs: f(a, b), rounds=rounds)
        yield Speed(f"{kind}, {len(a):,} and {len(b):,} {name}", times[0], "GUDHI", times[1], required)


def crowded(n):
    """Pairs of diagrams in which nearly every bar must be matched, and competes with many others."""
    rng = np.random.default_rng(0)

    def box(birth, death, width):
        return np.add([birth, death], [width, 1] * rng.random((n, 2)))

    yield "shifted components", box(0, 1, 0), box(0, 1.2, 0)
    yield "shifted bars with close births", box(0, 1, 0.01), box(0, 1.2, 0.01)
    yield "bars far from the diagonal", box(0, 10, 1), box(0, 10, 1)
    yield "bars of 9 kinds", *(np.add([0, death], rng.integers(3, size=(n, 2))) for death in (5.0, 5.5))


def run():
    yield from compare("random bars", *np.sort(np.random.default_rng(0).random((2, 1000, 2))), required=1)
    first, second = (nt.rips_persistence(rows) for rows in np.split(dataset("fashion-mnist").test[:3000], 2))
    yield from compare("loops of images", first.diagrams[1], second.diagrams[1])
    yield from compare("components of images", first.diagrams[0][:-1], second.diagrams[0][:-1])
    for name, a, b in crowded(10_000):
        yield from compare(name, a, b, required=2, rounds=1)
