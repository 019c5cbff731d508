"""How often find_loops sees a loop in clouds that have none. The seeds are not those of the tests."""

import sys
from pathlib import Path

import numpy as np

import numtopo as nt

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from clouds import LOOP_FREE, loop_free

SEEDS = range(1000, 1100)
SIZES = (15, 30, 100, 300, 1000, 3000, 10_000)
LEVELS = (0.2, 0.05, 0.01)


def least_p_value(X):
    loops = nt.find_loops(X, alpha=max(LEVELS))
    return loops[0].p_value if loops else 1


def run(runs):
    print(f"| Clouds | {' | '.join(f'p ≤ {level}' for level in LEVELS)} |\n|---|{'--:|' * len(LEVELS)}")
    for kind in LOOP_FREE:
        p_values = np.array([least_p_value(loop_free(kind, seed, SIZES)) for seed in SEEDS])
        counts = [str(np.count_nonzero(p_values <= level)) for level in LEVELS]
        print(f"| {len(SEEDS)} {kind} | {' | '.join(counts)} |", flush=True)
