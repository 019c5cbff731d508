"""A block's 64 × 64 distances, from shared memory into 8 × 4 registers a thread.

Terms are summed in the CPU's order and with its fused multiply-adds, so that both give the same bits.
"""

import math
from typing import Any

from numtopo.geometry.formulas import RUN, Formula, SumOfMagnitudes, SumOfSquares
from numtopo.runtime.gpu import THREADS, cuda

TILE = 64

# The threads form a grid, in which neighbours hold neighbouring columns.
ACROSS = 16
DOWN = THREADS // ACROSS

# Each thread's share of the tile.
ROWS = TILE // DOWN
COLUMNS = TILE // ACROSS

_STAGE = 16  # Features that are in shared memory at a time.
_PITCH = TILE + 1  # Their rows are padded against bank conflicts.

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
def row_in_tile(i: int) -> int:
    """The place in the tile of this thread's i-th row."""
    return cuda.threadIdx.x // ACROSS + DOWN * i


@cuda.jit(device=True, inline=True)
def column_in_tile(j: int) -> int:
    """The place in the tile of this thread's j-th column."""
    return cuda.threadIdx.x % ACROSS + ACROSS * j


@cuda.jit(device=True, inline=True)
def _add_terms(staged_x: Any, staged_y: Any, depth: int, metric: int, run: Any) -> None:
    """Take the first ``depth`` staged features into the thread's totals ``run``."""
    if metric == _MAGNITUDES:
        for k in range(depth):
            for i in range(ROWS):
                for j in range(COLUMNS):
                    run[i, j] += abs(staged_y[k, column_in_tile(j)] - staged_x[k, row_in_tile(i)])
    elif metric in (_SQUARES, _ROOT_OF_SQUARES):
        for k in range(depth):
            for i in range(ROWS):
                for j in range(COLUMNS):
                    difference = staged_y[k, column_in_tile(j)] - staged_x[k, row_in_tile(i)]
                    run[i, j] = cuda.fma(difference, difference, run[i, j])


@cuda.jit(device=True, inline=True)
def tile_distances(x: Any, rows: Any, y: Any, columns: Any, metric: int, totals: Any) -> None:
    """The distances of one tile. Every thread of the block must call this.

    x, y : prepared rows.
    rows, columns : (TILE,) in shared memory, the numbers of the tile's rows of ``x`` and of ``y``.
    metric : a ``formula_code``.
    totals : (ROWS, COLUMNS) in registers, gets the distances from ``row_in_tile(i)`` to ``column_in_tile(j)``.
    """
    staged_x = cuda.shared.array((_STAGE, _PITCH), x.dtype)
    staged_y = cuda.shared.array((_STAGE, _PITCH), x.dtype)
    run = cuda.local.array((ROWS, COLUMNS), x.dtype)
    for i in range(ROWS):
        for j in range(COLUMNS):
            totals[i, j] = 0
            run[i, j] = 0

    n_features = x.shape[1]
    feature = cuda.threadIdx.x % ACROSS  # The one that this thread copies, of those in a stage.
    for start in range(0, n_features, _STAGE):
        depth = min(_STAGE, n_features - start)
        cuda.syncthreads()
        if feature < depth:
            for i in range(ROWS):
                place = row_in_tile(i)
                staged_x[feature, place] = x[rows[place], start + feature]
                staged_y[feature, place] = y[columns[place], start + feature]
        cuda.syncthreads()
        _add_terms(staged_x, staged_y, depth, metric, run)
        stop = start + depth
        if stop % RUN == 0 or stop == n_features:
            for i in range(ROWS):
                for j in range(COLUMNS):
                    totals[i, j] += run[i, j]
                    run[i, j] = 0

    if metric == _ROOT_OF_SQUARES:
        for i in range(ROWS):
            for j in range(COLUMNS):
                totals[i, j] = math.sqrt(totals[i, j])
