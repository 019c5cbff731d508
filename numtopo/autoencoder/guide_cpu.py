"""Rows as new ones might be: near a training row, but not on it."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import kernel

# What each of a row's random numbers decides.
_PULL, _DEVIATION, _NOISE_START = range(3)
N_DICE = 3


class Jitter(NamedTuple):
    """A row moves part of the way to a random other one, and gets noise. Both sizes are drawn from 0 up."""

    pulls: ndarray  # (n,), each row's bound on that part.
    deviations: ndarray  # (n,), and on the standard deviation of its noise.
    noise: ndarray  # Standard normal numbers, of which each row takes a run.


@kernel
def jittered_rows(inputs: ndarray, rows: ndarray, jitter: Jitter, dice: ndarray, out: ndarray) -> None:
    """Fill ``out`` with the jittered ``inputs[rows]``.

    inputs: (n, d). rows: (m,), in random order. out: (m, d).
    dice: (m, N_DICE), uniform in [0, 1).
    """
    n_starts = len(jitter.noise) - inputs.shape[1]
    for i in range(len(rows)):
        row = rows[i]
        other = rows[i - 1]
        pull = dice[i, _PULL] * jitter.pulls[row]
        deviation = dice[i, _DEVIATION] * jitter.deviations[row]
        start = int(n_starts * dice[i, _NOISE_START])
        for j in range(inputs.shape[1]):
            towards = inputs[other, j] - inputs[row, j]
            out[i, j] = inputs[row, j] + pull * towards + deviation * jitter.noise[np.uint64(start + j)]
