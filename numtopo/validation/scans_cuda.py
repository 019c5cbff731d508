"""The scan of a matrix on the GPU for entries that are not allowed."""

import math
from typing import Any

import numpy as np

from numtopo.runtime.gpu import BLOCKS, THREADS, beside_first_argument, blocks_for, cuda, empty, launch
from numtopo.runtime.reductions_cuda import first_in_block


@cuda.jit
def block_peaks(matrix: Any, as_distances: bool, out: Any) -> None:
    """Write to ``out`` (blocks,) the largest magnitude among each block's share of ``matrix``.

    A NaN counts as infinity. With ``as_distances``, so does an entry that no distance matrix has.
    """
    best = cuda.shared.array(THREADS, np.float64)
    keys = cuda.shared.array(THREADS, np.int64)
    peak = 0.0
    for k in range(cuda.grid(1), matrix.size, cuda.gridsize(1)):
        i = k // matrix.shape[1]
        j = k % matrix.shape[1]
        value = matrix[i, j]
        odd = as_distances and (value < 0 or value != matrix[j, i] or (i == j and value != 0))
        is_nan = value != value
        peak = math.inf if odd or is_nan else max(peak, abs(value))
    best[cuda.threadIdx.x] = -peak  # The reduction finds the least.
    keys[cuda.threadIdx.x] = 0
    first_in_block(best, keys)
    if cuda.threadIdx.x == 0:
        out[cuda.blockIdx.x] = -best[0]


@beside_first_argument
def largest_magnitude(matrix: Any, as_distances: bool = False) -> float:
    """Infinity stands for any entry that is not finite or, ``as_distances``, that no metric has."""
    n_blocks = min(blocks_for(matrix.size), BLOCKS)
    out = empty((n_blocks,), np.float64)
    launch(block_peaks, n_blocks, matrix, as_distances, out)
    return float(out.copy_to_host().max())
