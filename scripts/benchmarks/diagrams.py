"""Exact distances between diagrams beside GUDHI."""

from functools import partial

import gudhi
import numpy as np
from gudhi.wasserstein import wasserstein_distance

import numtopo as nt
from benchmarks.timing import Speed, dataset, race

REQUIRED = 2
PAIRS = {
    "Bottleneck": (nt.bottleneck_distance, gudhi.bottleneck_distance),
    "Wasserstein": (nt.wasserstein_distance, wasserstein_distance),
}


def compare(name, a, b, rounds=3):
    for kind, (ours, theirs) in PAIRS.items():
        np.testing.assert_allclose(ours(a, b), theirs(a, b), rtol=1e-9)
        our_time, their_time = race(partial(ours, a, b), partial(theirs, a, b), rounds=rounds)
        yield Speed(f"{kind}, {len(a):,} and {len(b):,} {name}", our_time, "GUDHI", their_time, REQUIRED)


def crowded(n):
    """Pairs of diagrams in which nearly every bar must be matched, and competes with many others."""
    rng = np.random.default_rng(0)

    def box(birth, death, width):
        return np.add([birth, death], [width, 1] * rng.random((n, 2)))

    def grid(death):
        return np.add([0.0, death], rng.integers(3, size=(n, 2)))

    yield "shifted components", box(0, 1, 0), box(0, 1.2, 0)
    yield "shifted bars with close births", box(0, 1, 0.01), box(0, 1.2, 0.01)
    yield "bars far from the diagonal", box(0, 10, 1), box(0, 10, 1)
    yield "bars of 9 kinds", grid(5), grid(5.5)


def run():
    a, b = np.sort(np.random.default_rng(0).random((2, 1000, 2)))
    yield from compare("random bars", a, b)
    images = dataset("fashion-mnist").test
    first = nt.rips_persistence(images[:1500]).diagrams
    second = nt.rips_persistence(images[1500:3000]).diagrams
    yield from compare("loops of images", first[1], second[1])
    yield from compare("components of images", first[0][:-1], second[0][:-1])
    for name, a, b in crowded(10_000):
        yield from compare(name, a, b, rounds=1)
