"""A wave of two parabolic arcs, which is within 6% of a sine and costs four operations."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import kernel


@kernel
def append_waves(inputs: ndarray, turns: ndarray, shifts: ndarray, out: ndarray) -> None:
    """Each row of ``inputs``, followed by its waves.

    inputs: (n, d).
    turns: (n, m), and shifts: (m,), whose sums are the waves' angles in whole turns.
    out: (n, d + m).
    """
    real = out.dtype.type  # A float64 among the constants would halve the vectors' lanes.
    d = inputs.shape[1]
    for i in range(len(inputs)):
        for j in range(d):
            out[i, j] = inputs[i, j]
        for j in range(len(shifts)):
            angle = turns[i, j] + shifts[j]
            angle -= np.rint(angle)
            out[i, np.uint64(d + j)] = angle * (real(8) - real(16) * abs(angle))


def wave_slopes(turns: ndarray, shifts: ndarray) -> ndarray:
    """The derivatives of the waves in their ``turns``."""
    angles = turns + shifts
    return 8 - 32 * abs(angles - np.rint(angles))
