"""The scan of a matrix on the GPU for entries that are not allowed."""

import math
from typing import Any

import numpy as np

from numtopo.runtime.gpu import BLOCKS, THREADS, beside_first_argument, blocks_for, cuda, empty, launch
from numtopo.runtime.reductions_cuda import first_in_block


@cuda.jit
def block_peaks(matrix: Any, as_distances: bool, out: Any) -> None:
    best = cuda.shared.array(THREADS, np.float64)
    keys = cuda.shared.array(THREADS, np.int64)
    peak = 0.0
    for k in range(cuda.grid(1), matrix.size, cuda.gridsize(1)):
        i, j = k // matrix.shape[1], k % matrix.shape[1]
        value = matrix[i, j]
        odd = as_distances and (value < 0 or value != matrix[j, i] or (i == j and value != 0))
        peak = math.inf if odd or value != value else max(peak, abs(value))
    best[cuda.threadIdx.x], keys[cuda.threadIdx.x] = -peak, 0
    first_in_block(best, keys)
    if cuda.threadIdx.x == 0:
        out[cuda.blockIdx.x] = -best[0]


@beside_first_argument
def largest_magnitude(matrix: Any, as_distances: bool = False) -> float:
    """Infinity stands for any entry that is not finite or, ``as_distances``, that no metric has."""
    out = empty((min(blocks_for(matrix.size), BLOCKS),), np.float64)
    launch(block_peaks, len(out), matrix, as_distances, out)
    return float(out.copy_to_host().max())
