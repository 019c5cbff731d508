"""find_loops, with its cycles and phases, beside Ripser's cocycles alone."""

from pathlib import Path

import numpy as np
from ripser import ripser

import numtopo as nt
from benchmarks import timing
from benchmarks.timing import Bounded, Speed, peak_memory, race

N_LANDMARKS = 1000
MILLION_ROWS = """
rng = np.random.default_rng(0)
X = rng.standard_normal((1_000_000, 50), np.float32)
X *= 0.2
angle = rng.uniform(0, 2 * np.pi, len(X))
X[:, 0] += np.cos(angle)
X[:, 1] += np.sin(angle)
"""


def compare(name, X, n_loops, required=None):
    assert len(nt.find_loops(X)) == n_loops
    ours, theirs = race(
        lambda: nt.find_loops(X), lambda: ripser(X, n_perm=N_LANDMARKS, do_cocycles=True), rounds=3
    )
    return Speed(f"Loops with cycles and phases, {name}", ours, "Ripser's cocycles", theirs, required)


def run():
    if timing.DATA_FOLDER:
        maps = Path(timing.DATA_FOLDER, "maps")
        yield compare("malaria, 4,763 × 50", np.load(maps / "malaria.npz")["X"], 1, required=2)
        yield compare("image patches, 15,000 × 8", np.load(maps / "patches.npz")["X"], 5)
    torus, _ = nt.datasets.torus(26_000, random_state=0)
    yield compare("26,000 on a torus", torus, 2)

    peak = peak_memory(f"{MILLION_ROWS}\nassert len(nt.find_loops(X)) == 1")
    yield Bounded("Loops of 1,000,000 × 50: memory beside the data", peak - 4 * 50e6 / 1e9, "GB", 1)
