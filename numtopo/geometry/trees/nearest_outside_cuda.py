"""The search of a Borůvka round with the distances fused in, so that none is stored."""

import math
from typing import Any

import numpy as np

from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cuda import ACROSS, COLUMNS, DOWN, ROWS, TILE, formula_code, tile_distances
from numtopo.runtime.gpu import BLOCKS, beside_first_argument, blocks_for, cuda, empty, launch, resident
from numtopo.runtime.reductions_cuda import precedes

_TERMS_PER_LAUNCH = 2e12  # A fraction of a second, after which Ctrl-C is seen.


@cuda.jit
def nearest_in_share(
    points: Any, metric: int, component: Any, queries: Any, lengths: Any, others: Any
) -> None:
    """Block (a, b) searches for the a-th 64 queries in the b-th share of the points."""
    rows = cuda.shared.array(TILE, np.int64)
    columns = cuda.shared.array(TILE, np.int64)
    own = cuda.shared.array(TILE, np.int64)
    best = cuda.shared.array((TILE, ACROSS), lengths.dtype)
    best_column = cuda.shared.array((TILE, ACROSS), np.int32)
    totals = cuda.local.array((ROWS, COLUMNS), points.dtype)
    rounded = cuda.local.array(1, lengths.dtype)
    thread, n, share = cuda.threadIdx.x, points.shape[0], cuda.blockIdx.y
    across, down, query = thread % ACROSS, thread // ACROSS, cuda.blockIdx.x * TILE + thread
    if thread < TILE:
        rows[thread] = queries[min(query, queries.shape[0] - 1)]
        own[thread] = component[rows[thread]]
    for i in range(ROWS):
        best[down + DOWN * i, across], best_column[down + DOWN * i, across] = math.inf, 0
    n_tiles = (n + TILE - 1) // TILE
    for tile in range(n_tiles * share // cuda.gridDim.y, n_tiles * (share + 1) // cuda.gridDim.y):
        if thread < TILE:
            columns[thread] = min(tile * TILE + thread, n - 1)
        tile_distances(points, rows, points, columns, metric, totals)
        for j in range(COLUMNS):
            column = min(tile * TILE + across + ACROSS * j, n - 1)
            theirs = component[column]
            for i in range(ROWS):
                place = down + DOWN * i
                rounded[0] = totals[i, j]
                if rounded[0] < best[place, across] and theirs != own[place]:
                    best[place, across], best_column[place, across] = rounded[0], column
    cuda.syncthreads()
    if thread < TILE and query < queries.shape[0]:
        length, other = best[thread, 0], best_column[thread, 0]
        for lane in range(1, ACROSS):
            if precedes(best[thread, lane], best_column[thread, lane], length, other):
                length, other = best[thread, lane], best_column[thread, lane]
        lengths[share, query], others[share, query] = length, other


def first_of_shares(lengths: Any, others: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least length over the shares, and its vertex. An earlier share wins a tie."""
    lengths, others = lengths.copy_to_host(), others.copy_to_host()
    first = lengths.argmin(axis=0), np.arange(lengths.shape[1])
    return lengths[first], others[first]


@beside_first_argument
def nearest_outside(
    points: Any,
    metric: Formula,
    component: np.ndarray,
    queries: np.ndarray,
    lengths: np.ndarray,
    others: np.ndarray,
) -> None:
    """For each of ``queries``, set its distance to the first nearest point in another component."""
    labels = resident(component)
    height = TILE * max(1, int(_TERMS_PER_LAUNCH / (TILE * len(points) * (points.shape[1] + 8))))
    for top in range(0, len(queries), height):
        part = queries[top : top + height]
        n_down = blocks_for(len(part), TILE)
        n_shares = min(blocks_for(BLOCKS, n_down), blocks_for(len(points), TILE))
        found = empty((n_shares, len(part)), lengths.dtype), empty((n_shares, len(part)), np.int32)
        launch(
            nearest_in_share, (n_down, n_shares), points, formula_code(metric), labels, resident(part), *found
        )
        lengths[part], others[part] = first_of_shares(*found)
