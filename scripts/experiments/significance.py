"""How often find_loops sees loops that are not there, and misses some. The seeds are not those of the tests."""

import sys
from pathlib import Path

import numpy as np

import numtopo as nt
from experiments.unseen_clouds import N_LOOPS, jittered, ring

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from clouds import LOOP_FREE, loop_free

SEEDS = range(1000, 1100)
SIZES = (15, 30, 100, 300, 1000, 3000, 10_000)
LEVELS = (0.2, 0.05, 0.01)
UNSEEN_SIZES = (300, 1000, 3000)
UNSEEN_SEEDS = range(20)
GAPS = (0.2, 0.3, 0.4, 0.5, 0.6)


def least_p_value(X):
    loops = nt.find_loops(X, alpha=max(LEVELS))
    return loops[0].p_value if loops else 1


def false_loops():
    print(f"| Clouds | {' | '.join(f'p ≤ {level}' for level in LEVELS)} |\n|---|{'--:|' * len(LEVELS)}")
    for kind in LOOP_FREE:
        p_values = np.array([least_p_value(loop_free(kind, seed, SIZES)) for seed in SEEDS])
        counts = [str(np.count_nonzero(p_values <= level)) for level in LEVELS]
        print(f"| {len(SEEDS)} {kind} | {' | '.join(counts)} |", flush=True)


def unseen_data():
    print("| Data | Loops | Right | Too few | Too many |\n|---|--:|--:|--:|--:|")
    for make, n_loops in N_LOOPS.items():
        clouds = (make(np.random.default_rng([seed, n]), n) for n in UNSEEN_SIZES for seed in UNSEEN_SEEDS)
        errors = np.array([len(nt.find_loops(X)) - n_loops for X in clouds])
        counts = [str(np.count_nonzero(is_so)) for is_so in (errors == 0, errors < 0, errors > 0)]
        print(
            f"| {make.__name__.replace('_', ' ').capitalize()} | {n_loops} | {' | '.join(counts)} |",
            flush=True,
        )


def gapped_rings():
    """How many of 20 rings are still loops, if a gap of some share of the diameter is cut from each."""
    for n_rows in (100, 1000):
        for gap in GAPS:
            n_found = 0
            for seed in UNSEEN_SEEDS:
                rng = np.random.default_rng(seed)
                angles = rng.uniform(2 * np.arcsin(gap), 2 * np.pi, n_rows)
                n_found += bool(nt.find_loops(jittered(rng, ring(angles), 0.02)))
            print(f"{n_rows} rows, a gap of {gap} diameters: {n_found} of {len(UNSEEN_SEEDS)}")


def run(runs):
    for experiment in (false_loops, unseen_data, gapped_rings):
        experiment()
        print()
