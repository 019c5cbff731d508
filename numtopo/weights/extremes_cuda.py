"""The twin of ``extremes_cpu``. Neighbouring threads read neighbouring entries."""

from typing import Any

import numpy as np

from numtopo.runtime.gpu import (
    BLOCKS,
    THREADS,
    beside_first_argument,
    blocks_for,
    cuda,
    empty,
    launch,
    resident,
)
from numtopo.runtime.integers import ceil_divide
from numtopo.weights.extremes_cpu import ABOVE, AT_HIGH, AT_LOW, BELOW, N_COUNTS


@cuda.jit
def gather_every(matrix: Any, stride: int, out: Any) -> None:
    """Fill the vector ``out`` with every ``stride``-th entry of ``matrix``, row by row."""
    n_columns = matrix.shape[1]
    for k in range(cuda.grid(1), out.shape[0], cuda.gridsize(1)):
        place = k * stride
        out[k] = matrix[place // n_columns, place % n_columns]


@beside_first_argument
def sample(matrix: Any, stride: int) -> np.ndarray:
    """As on the CPU."""
    out = empty((ceil_divide(matrix.size, stride),), matrix.dtype)
    launch(gather_every, min(blocks_for(len(out)), BLOCKS), matrix, stride, out)
    return out.copy_to_host()


@cuda.jit
def gather_tails(
    weights: Any, low: float, high: float, above: Any, places: Any, below: Any, counts: Any
) -> None:
    """``collect_tails`` into vectors, with a block for each row. ``counts`` must start at zero."""
    n_rows, n_columns = weights.shape
    last_slot = len(places) - 1
    n_at_high = 0
    n_at_low = 0
    for i in range(cuda.blockIdx.x, n_rows, cuda.gridDim.x):
        for j in range(cuda.threadIdx.x, n_columns, THREADS):
            magnitude = abs(weights[i, j])
            if magnitude == high:
                n_at_high += 1
            if magnitude == low:
                n_at_low += 1
            if magnitude < low:
                n_earlier = np.int64(cuda.atomic.add(counts, BELOW, 1))
                below[min(last_slot, n_earlier)] = magnitude
            elif not magnitude <= high:  # NaN too.
                n_earlier = np.int64(cuda.atomic.add(counts, ABOVE, 1))
                slot = min(last_slot, n_earlier)
                above[slot] = magnitude
                places[slot] = i * n_columns + j
    if n_at_high or n_at_low:
        cuda.atomic.add(counts, AT_HIGH, n_at_high)
        cuda.atomic.add(counts, AT_LOW, n_at_low)


@beside_first_argument
def collect_tails(
    weights: Any,
    low: float,
    high: float,
    above: np.ndarray,
    places: np.ndarray,
    below: np.ndarray,
    counts: np.ndarray,
) -> None:
    """As on the CPU, for one task."""
    room = places.shape[1]
    magnitudes = empty((2, room), weights.dtype)  # One allocation for those above and those below.
    outputs = [magnitudes[0], empty((room,), np.int64), magnitudes[1], resident(np.zeros(N_COUNTS, np.int64))]
    launch(gather_tails, min(len(weights), BLOCKS), weights, low, high, *outputs)
    for on_gpu, on_host in zip(outputs, (above, places, below, counts), strict=True):
        on_gpu.copy_to_host(on_host[0])
