"""The spanning trees of many mini-batches in one launch, a block for each."""

import math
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
from numtopo.runtime.gpu import (
    BLOCKS,
    THREADS,
    beside_first_argument,
    cuda,
    empty,
    free_bytes,
    launch,
    resident,
)
from numtopo.runtime.reductions_cuda import first_in_block, precedes

_IN_TREE = -1  # As a vertex's source.


@cuda.jit(device=True, inline=True)
def _fill_matrix(points: Any, metric: int, batch: Any, matrix: Any) -> None:
    """Fill ``matrix`` (m, m) with the distances among the m rows ``batch`` of ``points``."""
    rows = cuda.shared.array(TILE, np.int64)
    columns = cuda.shared.array(TILE, np.int64)
    totals = cuda.local.array((ROWS, COLUMNS), points.dtype)
    thread = cuda.threadIdx.x
    m = batch.shape[0]
    for top in range(0, m, TILE):
        for left in range(top, m, TILE):
            if thread < TILE:
                rows[thread] = batch[min(top + thread, m - 1)]
                columns[thread] = batch[min(left + thread, m - 1)]
            tile_distances(points, rows, points, columns, metric, totals)
            for i in range(ROWS):
                for j in range(COLUMNS):
                    row = top + row_in_tile(i)
                    column = left + column_in_tile(j)
                    if row <= column < m:
                        matrix[row, column] = totals[i, j]
                        matrix[column, row] = totals[i, j]


@cuda.jit(device=True, inline=True)
def _edge_key(new: int, source: int, m: int) -> int:
    """One integer that orders edges by their vertices. It is odd if the larger vertex is the new one."""
    if new > source:
        return 2 * (source * m + new) + 1
    return 2 * (new * m + source)


@cuda.jit(device=True, inline=True)
def _prim(matrix: Any, sources: Any, edges: Any, lengths: Any) -> None:
    """Prim's algorithm as in ``prim_cpu``, with the vertices shared between the block's threads.

    matrix : (m, m), distances. Its first row is overwritten with the vertices' gaps to the tree.
    sources : (m,), room for the tree's vertex at each gap.
    edges, lengths : (m − 1, 2) and (m − 1,), get the tree.
    """
    best = cuda.shared.array(THREADS, matrix.dtype)
    keys = cuda.shared.array(THREADS, np.int64)
    thread = cuda.threadIdx.x
    m = matrix.shape[0]
    gaps = matrix[0]
    for u in range(thread, m, THREADS):
        sources[u] = 0
    newest = 0
    for step in range(m - 1):
        cuda.syncthreads()
        best[thread] = math.inf
        keys[thread] = 0
        for u in range(thread, m, THREADS):
            if u == newest:
                sources[u] = _IN_TREE
            if sources[u] == _IN_TREE:
                continue
            if precedes(matrix[newest, u], newest, gaps[u], sources[u]):
                gaps[u] = matrix[newest, u]
                sources[u] = newest
            key = _edge_key(u, sources[u], m)
            if precedes(gaps[u], key, best[thread], keys[thread]):
                best[thread] = gaps[u]
                keys[thread] = key
        first_in_block(best, keys)
        pair = keys[0] // 2
        low = pair // m
        high = pair % m
        newest = high if keys[0] % 2 else low
        if thread == 0:
            edges[step, 0] = low
            edges[step, 1] = high
            lengths[step] = best[0]


@cuda.jit
def span_batches(
    points: Any, metric: int, batches: Any, matrices: Any, sources: Any, edges: Any, lengths: Any
) -> None:
    """As ``batch_trees``. Block k works in ``matrices[k]`` (m, m) and ``sources[k]`` (m,)."""
    block = cuda.blockIdx.x
    for b in range(block, batches.shape[0], cuda.gridDim.x):
        _fill_matrix(points, metric, batches[b], matrices[block])
        _prim(matrices[block], sources[block], edges[b], lengths[b])


@beside_first_argument
def batch_trees(
    points: Any, metric: Formula, batches: np.ndarray, edges: np.ndarray, lengths: np.ndarray
) -> None:
    """As on the CPU."""
    n_batches, m = batches.shape
    inputs = resident(points), formula_code(metric), resident(batches)
    found_edges = empty(edges.shape, edges.dtype)
    found_lengths = empty(lengths.shape, lengths.dtype)
    matrices_that_fit = free_bytes() / 2 / (m * m * lengths.itemsize)
    n_blocks = int(max(1, min(n_batches, BLOCKS, matrices_that_fit)))
    matrices = empty((n_blocks, m, m), lengths.dtype)
    sources = empty((n_blocks, m), np.int64)
    launch(span_batches, n_blocks, *inputs, matrices, sources, found_edges, found_lengths)
    found_edges.copy_to_host(edges)
    found_lengths.copy_to_host(lengths)
