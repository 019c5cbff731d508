"""The least magnitude in points that stay on the GPU."""

import math
from typing import Any

import numpy as np

from numtopo.runtime.gpu import BLOCKS, THREADS, beside_first_argument, blocks_for, cuda, empty, launch
from numtopo.runtime.reductions_cuda import first_in_block


@cuda.jit
def block_floors(matrix: Any, out: Any) -> None:
    """``out`` gets, for each block of threads, the least magnitude above zero in its share of ``matrix``."""
    best = cuda.shared.array(THREADS, np.float64)
    keys = cuda.shared.array(THREADS, np.int64)
    floor = math.inf
    for k in range(cuda.grid(1), matrix.size, cuda.gridsize(1)):
        value = matrix[k // matrix.shape[1], k % matrix.shape[1]]
        if 0 < abs(value) < floor:
            floor = abs(value)
    best[cuda.threadIdx.x] = floor
    keys[cuda.threadIdx.x] = 0
    first_in_block(best, keys)
    if cuda.threadIdx.x == 0:
        out[cuda.blockIdx.x] = best[0]


@beside_first_argument
def smallest_magnitude(matrix: Any) -> float:
    """The least magnitude above zero in a finite matrix, or infinity if it has none."""
    out = empty((min(blocks_for(matrix.size), BLOCKS),), np.float64)
    launch(block_floors, len(out), matrix, out)
    return float(out.copy_to_host().min())
