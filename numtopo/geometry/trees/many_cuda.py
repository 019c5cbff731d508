"""The spanning trees of many mini-batches in one launch, a block for each."""

import math
from typing import Any

import numpy as np

from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cuda import ACROSS, COLUMNS, DOWN, ROWS, TILE, formula_code, tile_distances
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


@cuda.jit(device=True, inline=True)
def _fill_matrix(points: Any, metric: int, batch: Any, matrix: Any) -> None:
    rows = cuda.shared.array(TILE, np.int64)
    columns = cuda.shared.array(TILE, np.int64)
    totals = cuda.local.array((ROWS, COLUMNS), points.dtype)
    thread, m = cuda.threadIdx.x, batch.shape[0]
    for top in range(0, m, TILE):
        for left in range(top, m, TILE):
            if thread < TILE:
                rows[thread], columns[thread] = (
                    batch[min(top + thread, m - 1)],
                    batch[min(left + thread, m - 1)],
                )
            tile_distances(points, rows, points, columns, metric, totals)
            for i in range(ROWS):
                for j in range(COLUMNS):
                    row, column = top + thread // ACROSS + DOWN * i, left + thread % ACROSS + ACROSS * j
                    if row <= column < m:
                        matrix[row, column] = matrix[column, row] = totals[i, j]


@cuda.jit(device=True, inline=True)
def _prim(matrix: Any, source: Any, edges: Any, lengths: Any) -> None:
    """Row 0 of ``matrix`` becomes the distances to the tree, and ``source`` is −1 within the tree."""
    best = cuda.shared.array(THREADS, matrix.dtype)
    keys = cuda.shared.array(THREADS, np.int64)
    thread, m, newest = cuda.threadIdx.x, matrix.shape[0], 0
    for u in range(thread, m, THREADS):
        source[u] = 0 if u else -1
    for step in range(m - 1):
        cuda.syncthreads()
        best[thread], keys[thread] = math.inf, 0
        for u in range(thread, m, THREADS):
            if u == newest:
                source[u] = -1
            elif source[u] >= 0:
                if precedes(matrix[newest, u], newest, matrix[0, u], source[u]):
                    matrix[0, u], source[u] = matrix[newest, u], newest
                # The edge's two vertices, and in the lowest bit which of them is new.
                key = (min(u, source[u]) * m + max(u, source[u])) * 2 + (u > source[u])
                if precedes(matrix[0, u], key, best[thread], keys[thread]):
                    best[thread], keys[thread] = matrix[0, u], key
        first_in_block(best, keys)
        low, high = keys[0] // 2 // m, keys[0] // 2 % m
        newest = high if keys[0] % 2 else low
        if thread == 0:
            edges[step, 0], edges[step, 1], lengths[step] = low, high, best[0]


@cuda.jit
def span_batches(
    points: Any, metric: int, batches: Any, matrices: Any, sources: Any, edges: Any, lengths: Any
) -> None:
    block = cuda.blockIdx.x
    for b in range(block, batches.shape[0], cuda.gridDim.x):
        _fill_matrix(points, metric, batches[b], matrices[block])
        _prim(matrices[block], sources[block], edges[b], lengths[b])


@beside_first_argument
def batch_trees(
    points: Any, metric: Formula, batches: np.ndarray, edges: np.ndarray, lengths: np.ndarray
) -> None:
    """As on the CPU."""
    inputs, m = (resident(points), formula_code(metric), resident(batches)), batches.shape[1]
    found = empty(edges.shape, edges.dtype), empty(lengths.shape, lengths.dtype)
    n_blocks = int(max(1, min(len(batches), BLOCKS, free_bytes() / 2 / (m * m * lengths.itemsize))))
    scratch = empty((n_blocks, m, m), lengths.dtype), empty((n_blocks, m), np.int64)
    launch(span_batches, n_blocks, *inputs, *scratch, *found)
    found[0].copy_to_host(edges)
    found[1].copy_to_host(lengths)
