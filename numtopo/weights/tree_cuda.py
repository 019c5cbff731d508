"""Passes over a dense matrix of weights. Neighbouring threads read neighbouring entries."""

import math
from typing import Any

import numpy as np

from numtopo.geometry.trees.matrix_cuda import as_edges, search_rows
from numtopo.geometry.trees.nearest_outside_cuda import first_of_shares
from numtopo.runtime.gpu import (
    BLOCKS,
    THREADS,
    beside_first_argument,
    blocks_for,
    cuda,
    empty,
    launch,
    resident,
)

_MAX_SHARES = 32  # Each is a row of results for the host to merge.


@cuda.jit
def heaviest_in_columns(matrix: Any, rows: Any, columns: Any, lengths: Any, others: Any) -> None:
    """The same for the columns and ``-|entry|``, within each share of the rows."""
    j, share, n_rows = cuda.grid(1), cuda.blockIdx.y, matrix.shape[0]
    if j < matrix.shape[1]:
        lengths[share, j] = math.inf
        length, other, own = lengths[share, j], 0, columns[j]
        for i in range(n_rows * share // cuda.gridDim.y, n_rows * (share + 1) // cuda.gridDim.y):
            offer = -abs(matrix[i, j])
            if offer < length and rows[i] != own:
                length, other = offer, i
        lengths[share, j], others[share, j] = length, other


@beside_first_argument
def heaviest_edges(
    weights: Any,
    bases: tuple[int, int],
    n_tasks: int,
    component: np.ndarray,
    edges: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """As on the CPU."""
    sides = [slice(base, base + size) for base, size in zip(bases, weights.shape, strict=True)]
    labels, (n_rows, n_columns) = resident(component), weights.shape
    rows, columns = labels[sides[0]], labels[sides[1]]
    n_shares = min(n_rows, _MAX_SHARES, blocks_for(BLOCKS, blocks_for(n_columns)))
    shares = empty((n_shares, n_columns), weights.dtype), empty((n_shares, n_columns), np.int32)
    launch(heaviest_in_columns, (blocks_for(n_columns), n_shares), weights, rows, columns, *shares)
    results = search_rows(weights, -1, rows, columns), first_of_shares(*shares)
    for side, (found, others), base in zip(sides, results, bases[::-1], strict=True):
        as_edges(side, others + base, found, edges, lengths)


@cuda.jit
def collect_extremes(weights: Any, low: float, high: float, places: Any, values: Any, counts: Any) -> None:
    at_high = at_low = 0
    last = places.shape[1] - 1
    for i in range(cuda.blockIdx.x, weights.shape[0], cuda.gridDim.x):
        for j in range(cuda.threadIdx.x, weights.shape[1], THREADS):
            w = abs(weights[i, j])
            at_high += w == high
            at_low += w == low
            if w < low:
                values[1, 0, min(last, np.int64(cuda.atomic.add(counts, 1, 1)))] = w
            elif not w <= high:
                place = min(last, np.int64(cuda.atomic.add(counts, 0, 1)))
                places[0, place], values[0, 0, place] = i * weights.shape[1] + j, w
    if at_high or at_low:
        cuda.atomic.add(counts, 2, at_high)
        cuda.atomic.add(counts, 3, at_low)


@beside_first_argument
def extremes(
    weights: Any, low: float, high: float, places: np.ndarray, values: np.ndarray, counts: np.ndarray
) -> None:
    """As on the CPU, for one task."""
    found = (
        empty(places.shape, places.dtype),
        empty(values.shape, values.dtype),
        resident(np.zeros(4, np.int64)),
    )
    launch(collect_extremes, min(len(weights), BLOCKS), weights, low, high, *found)
    for device_array, host_array in zip(found, (places, values, counts[0]), strict=True):
        device_array.copy_to_host(host_array)


@cuda.jit
def gather_every(matrix: Any, stride: int, out: Any) -> None:
    for k in range(cuda.grid(1), out.shape[0], cuda.gridsize(1)):
        out[k] = matrix[k * stride // matrix.shape[1], k * stride % matrix.shape[1]]


@beside_first_argument
def sample(matrix: Any, stride: int) -> np.ndarray:
    """As on the CPU."""
    out = empty((blocks_for(matrix.size, stride),), matrix.dtype)
    launch(gather_every, min(blocks_for(len(out)), BLOCKS), matrix, stride, out)
    return out.copy_to_host()
