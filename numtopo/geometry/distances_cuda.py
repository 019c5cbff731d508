"""Pairwise distances on the GPU, a block of threads for each tile of the matrix."""

from typing import Any

import numpy as np

from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cuda import (
    COLUMNS,
    ROWS,
    TILE,
    column_in_tile,
    formula_code,
    row_in_tile,
    tile_distances,
)
from numtopo.runtime.gpu import blocks_for, cuda, empty, free_bytes, launch, on_card_of, on_current_card

_MIRROR_FROM_FEATURES = 64  # The mirrored writes are scattered, which costs more than a few terms.


@cuda.jit
def distance_tiles(x: Any, y: Any, out: Any, metric: int, mirror: bool, unit: float) -> None:
    """Fill ``out`` (n, m) with ``unit`` times the distances from the n rows of ``x`` to the m of ``y``.

    With ``mirror``, ``y`` is ``x``, and a tile above the diagonal also fills its image below.
    """
    n = x.shape[0]
    m = y.shape[0]
    n_across = (m + TILE - 1) // TILE
    top = cuda.blockIdx.x // n_across * TILE
    left = cuda.blockIdx.x % n_across * TILE
    if mirror and left < top:
        return
    rows = cuda.shared.array(TILE, np.int64)
    columns = cuda.shared.array(TILE, np.int64)
    totals = cuda.local.array((ROWS, COLUMNS), x.dtype)
    thread = cuda.threadIdx.x
    if thread < TILE:  # Places past the end repeat the last row, and are not stored.
        rows[thread] = min(top + thread, n - 1)
        columns[thread] = min(left + thread, m - 1)
    tile_distances(x, rows, y, columns, metric, totals)
    for i in range(ROWS):
        for j in range(COLUMNS):
            row = top + row_in_tile(i)
            column = left + column_in_tile(j)
            if row < n and column < m:
                out[row, column] = totals[i, j] * unit
                if mirror and left > top:
                    out[column, row] = totals[i, j] * unit


def distances(x: Any, y: Any, out: Any, metric: Formula, same: bool, unit: float) -> None:
    """As on the CPU. Each array may be on the host or on the GPU."""
    code = formula_code(metric)
    with on_card_of(out, x, y):
        y = on_current_card(y)
        x = y if same else on_current_card(x)
        if isinstance(out, np.ndarray):
            _fill_host(x, y, out, code, same, unit)
        else:
            _fill_device(x, y, out, code, same, unit)


def _fill_device(x: Any, y: Any, out: Any, code: int, same: bool, unit: float) -> None:
    n_blocks = blocks_for(len(x), TILE) * blocks_for(len(y), TILE)
    mirror = same and x.shape[1] >= _MIRROR_FROM_FEATURES
    launch(distance_tiles, n_blocks, x, y, out, code, mirror, x.dtype.type(unit))
    cuda.synchronize()


def _fill_host(x: Any, y: Any, out: np.ndarray, code: int, same: bool, unit: float) -> None:
    """In parts that take at most half the card's free memory."""
    rows_that_fit = free_bytes() / 2 / out[0].nbytes
    height = int(max(1, min(len(out), rows_that_fit)))
    is_whole = height == len(out)
    buffer = empty((height, len(y)), out.dtype)
    for top in range(0, len(out), height):
        part = buffer[: min(height, len(out) - top)]
        _fill_device(x[top : top + height], y, part, code, same and is_whole, unit)
        part.copy_to_host(out[top : top + height])
