"""The search of a Borůvka round with the distances fused in, so that none is stored."""

import math
from typing import Any

import numpy as np

from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cuda import (
    ACROSS,
    COLUMNS,
    ROWS,
    TILE,
    column_in_tile,
    formula_code,
    row_in_tile,
    tile_distances,
)
from numtopo.runtime.gpu import BLOCKS, beside_first_argument, blocks_for, cuda, empty, launch, resident
from numtopo.runtime.reductions_cuda import precedes

_TERMS_PER_LAUNCH = 2e12  # A fraction of a second, after which Ctrl-C is seen.
_ENTRY_COST = 8  # A root and the comparisons, in terms.


@cuda.jit(device=True, inline=True)
def _first_lane(lengths: Any, columns: Any) -> int:
    """Which of the ``ACROSS`` threads that share a query found its first edge."""
    first = 0
    for lane in range(1, ACROSS):
        if precedes(lengths[lane], columns[lane], lengths[first], columns[first]):
            first = lane
    return first


@cuda.jit
def nearest_in_share(
    points: Any, metric: int, component: Any, queries: Any, lengths: Any, others: Any
) -> None:
    """Block (a, b) searches for the a-th ``TILE`` queries in the b-th share of the points.

    points : (n, d), prepared rows.
    component : (n,), each point's root.
    queries : (q,), the points that search.
    lengths, others : (shares, q), get the distance to the share's first nearest point in another component,
        and its number. The distance is infinite if there is none.
    """
    rows = cuda.shared.array(TILE, np.int64)
    columns = cuda.shared.array(TILE, np.int64)
    own = cuda.shared.array(TILE, np.int64)  # Each query's component.
    # For each query, the best find of each of the threads that share it.
    best = cuda.shared.array((TILE, ACROSS), lengths.dtype)
    best_column = cuda.shared.array((TILE, ACROSS), np.int32)
    totals = cuda.local.array((ROWS, COLUMNS), points.dtype)
    rounded = cuda.local.array(1, lengths.dtype)  # Distances are compared in the type that stores them.

    n = points.shape[0]
    thread = cuda.threadIdx.x
    lane = thread % ACROSS
    query = cuda.blockIdx.x * TILE + thread
    if thread < TILE:
        rows[thread] = queries[min(query, queries.shape[0] - 1)]
        own[thread] = component[rows[thread]]
    for i in range(ROWS):
        best[row_in_tile(i), lane] = math.inf
        best_column[row_in_tile(i), lane] = 0

    share = cuda.blockIdx.y
    n_shares = cuda.gridDim.y
    n_tiles = (n + TILE - 1) // TILE
    for tile in range(n_tiles * share // n_shares, n_tiles * (share + 1) // n_shares):
        if thread < TILE:
            columns[thread] = min(tile * TILE + thread, n - 1)
        tile_distances(points, rows, points, columns, metric, totals)
        for j in range(COLUMNS):
            column = min(tile * TILE + column_in_tile(j), n - 1)
            theirs = component[column]
            for i in range(ROWS):
                place = row_in_tile(i)
                rounded[0] = totals[i, j]
                if rounded[0] < best[place, lane] and theirs != own[place]:
                    best[place, lane] = rounded[0]
                    best_column[place, lane] = column

    cuda.syncthreads()
    if thread < TILE and query < queries.shape[0]:
        first = _first_lane(best[thread], best_column[thread])
        lengths[share, query] = best[thread, first]
        others[share, query] = best_column[thread, first]


def first_of_shares(lengths: Any, others: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least length over the shares, and its vertex, on the host. An earlier share wins a tie."""
    lengths = lengths.copy_to_host()
    others = others.copy_to_host()
    shares = lengths.argmin(axis=0)
    columns = np.arange(lengths.shape[1])
    return lengths[shares, columns], others[shares, columns]


@beside_first_argument
def nearest_outside(
    points: Any,
    metric: Formula,
    component: np.ndarray,
    queries: np.ndarray,
    lengths: np.ndarray,
    others: np.ndarray,
) -> None:
    """At ``queries``, set ``others`` to the first nearest point in another component, at ``lengths``."""
    n, n_features = points.shape
    code = formula_code(metric)
    labels = resident(component)
    terms_per_tile_of_queries = TILE * n * (n_features + _ENTRY_COST)
    height = TILE * max(1, int(_TERMS_PER_LAUNCH / terms_per_tile_of_queries))
    for top in range(0, len(queries), height):
        part = queries[top : top + height]
        n_down = blocks_for(len(part), TILE)
        # Few queries would leave most of the card idle, so the points are shared out too.
        n_shares = min(blocks_for(BLOCKS, n_down), blocks_for(n, TILE))
        found_lengths = empty((n_shares, len(part)), lengths.dtype)
        found_others = empty((n_shares, len(part)), np.int32)
        grid = (n_down, n_shares)
        launch(nearest_in_share, grid, points, code, labels, resident(part), found_lengths, found_others)
        lengths[part], others[part] = first_of_shares(found_lengths, found_others)
