"""The pass over a weight matrix that collects the magnitudes outside two levels."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, lane_sum, load, lowest_bit, narrow, where

N_COUNTS = 4
ABOVE, BELOW, AT_HIGH, AT_LOW = range(N_COUNTS)

# Ties are counted in lanes of floats, which are emptied while their sum is still exact.
_ROWS_PER_TALLY = 16
_LONG_ROW = 1 << 16


def sample(matrix: ndarray, stride: int) -> ndarray:
    """Every ``stride``-th entry."""
    return matrix.reshape(-1)[::stride]


@helper
def _tails_task(
    task: int,
    weights: ndarray,
    low: float,
    high: float,
    above: ndarray,
    places: ndarray,
    below: ndarray,
    counts: ndarray,
) -> None:
    n_rows, n_columns = weights.shape
    n_tasks, room = places.shape
    past_the_end = narrow(weights, np.nan)
    zero = narrow(weights, 0)
    ties_high = ties_low = zero
    n_above = n_below = n_at_high = n_at_low = 0
    for i in range(n_rows * task // n_tasks, n_rows * (task + 1) // n_tasks):
        for j in range(0, n_columns, len(zero)):
            magnitudes = abs(load(past_the_end, weights, (i, j), n_columns - j))
            ties_high = where(magnitudes == high, ties_high + 1, ties_high)
            ties_low = where(magnitudes == low, ties_low + 1, ties_low)
            present = (1 << min(len(zero), n_columns - j)) - 1
            between = bits((magnitudes >= low) & (magnitudes <= high))
            outside = present ^ between
            while outside:
                column = j + lowest_bit(outside)
                outside &= outside - 1  # Clears that bit.
                magnitude = abs(weights[i, column])
                if magnitude < low:
                    below[task, min(n_below, room - 1)] = magnitude
                    n_below += 1
                else:
                    slot = min(n_above, room - 1)
                    above[task, slot] = magnitude
                    places[task, slot] = i * n_columns + column
                    n_above += 1
        if i % _ROWS_PER_TALLY == 0 or n_columns > _LONG_ROW:
            n_at_high += int(lane_sum(ties_high))
            n_at_low += int(lane_sum(ties_low))
            ties_high = ties_low = zero
    counts[task, ABOVE] = n_above
    counts[task, BELOW] = n_below
    counts[task, AT_HIGH] = n_at_high + int(lane_sum(ties_high))
    counts[task, AT_LOW] = n_at_low + int(lane_sum(ties_low))


@kernel
def collect_tails(
    weights: ndarray,
    low: float,
    high: float,
    above: ndarray,
    places: ndarray,
    below: ndarray,
    counts: ndarray,
) -> None:
    """Collect the magnitudes outside two levels, as far as there is room. Each task takes a run of rows.

    Parameters
    ----------
    weights : (n_rows, n_columns)
        The matrix.
    low, high
        The levels, in its type.
    above, places : (n_tasks, room), out
        The magnitudes above ``high``, NaN too, and their flat indices.
    below : (n_tasks, room), out
        The magnitudes below ``low``.
    counts : (n_tasks, N_COUNTS), out
        How many lie above, below and at each level, whether there was room or not.
    """
    parallel_for(_tails_task, len(counts), (weights, low, high, above, places, below, counts), True)
