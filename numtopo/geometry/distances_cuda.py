"""Pairwise distances."""

from typing import Any

import numpy as np

from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cuda import ACROSS, COLUMNS, DOWN, ROWS, TILE, formula_code, tile_distances
from numtopo.runtime.gpu import blocks_for, cuda, empty, free_bytes, launch, on_card_of, on_current_card

_MIRROR_FROM_FEATURES = 64  # The mirrored writes are scattered, which costs more than a few terms.


@cuda.jit
def distance_tiles(x: Any, y: Any, out: Any, metric: int, mirror: bool, unit: float) -> None:
    n_across = (y.shape[0] + TILE - 1) // TILE
    top, left = cuda.blockIdx.x // n_across * TILE, cuda.blockIdx.x % n_across * TILE
    if mirror and left < top:
        return
    rows = cuda.shared.array(TILE, np.int64)
    columns = cuda.shared.array(TILE, np.int64)
    totals = cuda.local.array((ROWS, COLUMNS), x.dtype)
    thread = cuda.threadIdx.x
    if thread < TILE:
        rows[thread], columns[thread] = min(top + thread, x.shape[0] - 1), min(left + thread, y.shape[0] - 1)
    tile_distances(x, rows, y, columns, metric, totals)
    for i in range(ROWS):
        for j in range(COLUMNS):
            row, column = top + thread // ACROSS + DOWN * i, left + thread % ACROSS + ACROSS * j
            if row < x.shape[0] and column < y.shape[0]:
                out[row, column] = totals[i, j] * unit
                if mirror and left > top:
                    out[column, row] = totals[i, j] * unit


def distances(x: Any, y: Any, out: Any, metric: Formula, same: bool, unit: float) -> None:
    """As on the CPU. An ``out`` on the host is filled in as many parts as it takes."""
    with on_card_of(out, x, y):
        y = on_current_card(y)
        x = y if same else on_current_card(x)
        _fill(x, y, out, formula_code(metric), same, unit)


def _fill(x: Any, y: Any, out: Any, metric: int, same: bool, unit: float) -> None:
    if not isinstance(out, np.ndarray):
        n_blocks = blocks_for(len(x), TILE) * blocks_for(len(y), TILE)
        mirror = same and x.shape[1] >= _MIRROR_FROM_FEATURES
        launch(distance_tiles, n_blocks, x, y, out, metric, mirror, x.dtype.type(unit))
        cuda.synchronize()
        return
    height = int(max(1, min(len(out), free_bytes() / 2 / out[0].nbytes)))
    buffer = empty((height, len(y)), out.dtype)
    for top in range(0, len(out), height):
        part = buffer[: min(height, len(out) - top)]
        _fill(x[top : top + height], y, part, metric, same and height == len(out), unit)
        part.copy_to_host(out[top : top + height])
