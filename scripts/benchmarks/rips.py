"""Rips persistence beside redzed-tda, on the field's suite and on other shapes, and landmarks beside Ripser."""

import statistics
from pathlib import Path

import numpy as np
import redzed_tda
from ripser import ripser

import numtopo as nt
from benchmarks import timing
from benchmarks.timing import Bounded, Speed, dataset, gaussian, peak_memory, race
from numtopo.io.columns import Roles
from numtopo.io.tables import read_distances

N_LANDMARKS = 1500
SUITE_FILES = [
    ("dragon_1000.txt", 1, np.inf),
    ("random_1000x8.txt", 1, np.inf),
    ("sphere_3_192.lower_distance_matrix", 2, np.inf),
    ("klein_400.txt", 2, np.inf),
    ("o3_1024.txt", 2, 1.8),
]


def compare(name, X, max_dim, threshold=np.inf, required=None):
    """Both sides get the same float64 matrix, so the peer's slower distances do not count."""
    D = X if name.endswith("matrix") else nt.pairwise_distances(X.astype(float))

    def ours():
        return nt.rips_persistence(D, max_dim, "precomputed", threshold).diagrams

    def theirs():
        return redzed_tda.rips(D, max_dim, threshold, simplex_pairs=True)[0]

    for a, b in zip(ours(), theirs(), strict=True):
        np.testing.assert_equal(
            *(sorted(bars[bars[:, 0] < bars[:, 1]].tolist()) for bars in map(np.float32, (a, b)))
        )
    times = race(ours, theirs, rounds=3)
    work = f"Rips, {name}, dimension {max_dim}" + f", threshold {threshold}" * (threshold < np.inf)
    return Speed(work, times[0], "redzed-tda", times[1], required)


def suite():
    images = dataset("fashion-mnist").train
    yield compare("128 images", images[:128], 1, required=1)
    yield compare("1,000 images", images[:1000], 1, required=1)
    yield compare("2,000 on a torus", nt.datasets.torus(2000, random_state=0)[0], 1, required=1)
    for name, max_dim, threshold in SUITE_FILES if timing.DATA_FOLDER else []:
        path = Path(timing.DATA_FOLDER, "rips", name)
        X = np.loadtxt(path) if path.suffix == ".txt" else read_distances(path, Roles()).features
        yield compare(name, X, max_dim, threshold, required=1)


def others():
    yield compare("37 Gaussian points in 5-D", gaussian(37, 5), 1)
    yield compare("3,000 in a swiss roll", nt.datasets.swiss_roll(3000, 0.2, 0)[0], 1)
    yield compare("1,500 on two circles", nt.datasets.circles(1500, random_state=0)[0], 1)
    yield compare("700 Gaussian points in 100-D", gaussian(700, 100), 1)
    yield compare("a 25 × 25 grid", np.argwhere(np.ones((25, 25))), 1)
    yield compare("500 images", dataset("fashion-mnist").test[:500], 2)
    yield compare("600 on a torus", nt.datasets.torus(600, 0.05, 1)[0], 2)
    yield compare("250 Gaussian points in 20-D", gaussian(250, 20), 2)
    yield compare("6,000 Gaussian points in 3-D", gaussian(6000, 3), 2, 0.4)


def no_geometry():
    """The worst case for the pairing, whose classes become sums of thousands of generators."""
    condensed = np.random.default_rng(0).random(400 * 399 // 2)
    (seconds,) = race(lambda: nt.rips_persistence(condensed, 2, "precomputed"), rounds=1)
    return Bounded("Rips, a uniform random matrix of 400 points, dimension 2", seconds, "s", 10)


def compare_landmarks(name, X, peer_rows=None):
    """Ripser keeps the distance from each landmark to each row, so of a long table it gets only `peer_rows`."""

    def ours(rows=None):
        return nt.rips_persistence(X[:rows], landmarks=N_LANDMARKS)

    def theirs():
        return ripser(X[:peer_rows], n_perm=N_LANDMARKS)

    # Rounding can break a tie between two farthest points either way, so the diagrams need not be equal.
    found, expected = ours(peer_rows), theirs()
    np.testing.assert_allclose(found.error_bound, 2 * expected["r_cover"], rtol=0.05)
    for a, b in zip(found.diagrams, expected["dgms"], strict=True):
        assert nt.bottleneck_distance(a, b) <= found.error_bound
    del expected
    times = race(ours, theirs, rounds=2)
    peer = "Ripser with n_perm" if peer_rows is None else f"Ripser with n_perm, on {peer_rows:,} rows"
    return Speed(f"Rips, {N_LANDMARKS:,} landmarks of {name}", times[0], peer, times[1], 10)


def landmarks():
    yield compare_landmarks("26,000 on a torus", nt.datasets.torus(26_000, 0.05, 0)[0])
    if timing.DATA_FOLDER:
        arteries = np.load(Path(timing.DATA_FOLDER, "maps", "arteries.npz"))["X"]
        yield compare_landmarks(f"{len(arteries):,} points of arteries", arteries)
    torus = nt.datasets.torus(1_000_000, 0.05, 0)[0].astype(np.float32)
    yield compare_landmarks("1,000,000 on a torus", torus, peer_rows=250_000)
    code = f"nt.rips_persistence(np.random.default_rng(0).random((1_000_000, 3)), landmarks={N_LANDMARKS})"
    yield Bounded(f"Rips, {N_LANDMARKS:,} landmarks of 1,000,000 × 3, memory", peak_memory(code), "GB", 0.5)


def run():
    results = []
    for result in suite():
        results.append(result)
        yield result
    ours, theirs = (
        statistics.geometric_mean(getattr(r, side) for r in results) for side in ("ours", "theirs")
    )
    yield Speed(f"Rips, geometric mean of these {len(results)}", ours, "redzed-tda", theirs, 8)
    yield from others()
    yield no_geometry()
    yield from landmarks()

    models = [
        nt.TopologicalAutoencoder(objective="batch", max_dim=d, max_epochs=6, random_state=0) for d in (1, 0)
    ]
    times = race(
        *(lambda model=model: model.fit(dataset("fashion-mnist").train) for model in models), rounds=3
    )
    steps = [seconds / model.n_steps_ for seconds, model in zip(times, models, strict=True)]
    yield Speed("Step with max_dim=1, on batches alone", steps[0], "numtopo with max_dim=0", steps[1], 0.5)
