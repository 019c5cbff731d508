"""A block's 64 × 64 distances, from shared memory into 8 × 4 registers a thread.

Terms are summed in the CPU's order and with its fused multiply-adds, so that both give the same bits.
"""

import math
from typing import Any

from numtopo.geometry.formulas import RUN, Formula, SumOfMagnitudes, SumOfSquares
from numtopo.runtime.gpu import THREADS, cuda

TILE = 64
ACROSS, DOWN = 16, THREADS // 16  # The threads' layout. Neighbours hold neighbouring columns.
ROWS, COLUMNS = TILE // DOWN, TILE // ACROSS
_STAGE, _PITCH = 16, TILE + 1  # Features staged at a time, in rows padded against bank conflicts.

# One compiled kernel serves all formulas, and tells them by these codes.
_ROOT_OF_SQUARES, _SQUARES, _MAGNITUDES = range(3)


def formula_code(formula: Formula) -> int:
    """The number that the kernels take as their ``metric``."""
    if isinstance(formula, SumOfSquares):
        return _ROOT_OF_SQUARES if formula.take_root else _SQUARES
    if isinstance(formula, SumOfMagnitudes):
        return _MAGNITUDES
    raise ValueError(f"{type(formula).__name__} has no GPU kernel. Use device='cpu'.")


@cuda.jit(device=True, inline=True)
def tile_distances(x: Any, rows: Any, y: Any, columns: Any, metric: int, totals: Any) -> None:
    """``totals[i, j]`` becomes the distance from the thread's i-th row to its j-th column.

    Those are ``rows[down + DOWN * i]`` of ``x`` and ``columns[across + ACROSS * j]`` of ``y``, where both
    lists are in shared memory. Every thread of the block must call this.
    """
    staged_x = cuda.shared.array((_STAGE, _PITCH), x.dtype)
    staged_y = cuda.shared.array((_STAGE, _PITCH), x.dtype)
    run = cuda.local.array((ROWS, COLUMNS), x.dtype)
    across, down = cuda.threadIdx.x % ACROSS, cuda.threadIdx.x // ACROSS
    n_features = x.shape[1]
    for i in range(ROWS):
        for j in range(COLUMNS):
            totals[i, j] = run[i, j] = 0
    for start in range(0, n_features, _STAGE):
        depth = min(_STAGE, n_features - start)
        cuda.syncthreads()
        if across < depth:
            for i in range(ROWS):
                place = down + DOWN * i
                staged_x[across, place] = x[rows[place], start + across]
                staged_y[across, place] = y[columns[place], start + across]
        cuda.syncthreads()
        if metric == _MAGNITUDES:
            for k in range(depth):
                for i in range(ROWS):
                    for j in range(COLUMNS):
                        run[i, j] += abs(staged_y[k, across + ACROSS * j] - staged_x[k, down + DOWN * i])
        elif metric in (_SQUARES, _ROOT_OF_SQUARES):
            for k in range(depth):
                for i in range(ROWS):
                    for j in range(COLUMNS):
                        difference = staged_y[k, across + ACROSS * j] - staged_x[k, down + DOWN * i]
                        run[i, j] = cuda.fma(difference, difference, run[i, j])
        if (start + _STAGE) % RUN == 0 or start + _STAGE >= n_features:
            for i in range(ROWS):
                for j in range(COLUMNS):
                    totals[i, j] += run[i, j]
                    run[i, j] = 0
    if metric == _ROOT_OF_SQUARES:
        for i in range(ROWS):
            for j in range(COLUMNS):
                totals[i, j] = math.sqrt(totals[i, j])
