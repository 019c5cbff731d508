"""Passes over a dense matrix of weights or distances. Neighbouring threads read neighbouring entries."""

import math
from typing import Any

import numpy as np

from numtopo.kernels.cuda.nearest import first_of_shares
from numtopo.kernels.cuda.runtime import (
    BLOCKS,
    THREADS,
    beside_first_argument,
    blocks_for,
    cuda,
    empty,
    launch,
    resident,
)
from numtopo.kernels.cuda.tiles import first_in_block

_MAX_SHARES = 32  # Each is a row of results for the host to merge.


@cuda.jit
def least_in_rows(matrix: Any, sign: float, rows: Any, columns: Any, lengths: Any, others: Any) -> None:
    """Each row's first least ``sign * |entry|`` among the columns of other components."""
    best = cuda.shared.array(THREADS, matrix.dtype)
    best_column = cuda.shared.array(THREADS, np.int64)
    thread = cuda.threadIdx.x
    for i in range(cuda.blockIdx.x, matrix.shape[0], cuda.gridDim.x):
        best[thread], best_column[thread] = math.inf, 0
        length, other, own = best[thread], 0, rows[i]
        for j in range(thread, matrix.shape[1], THREADS):
            offer = sign * abs(matrix[i, j])
            if offer < length and columns[j] != own:
                length, other = offer, j
        best[thread], best_column[thread] = length, other
        first_in_block(best, best_column)
        if thread == 0:
            lengths[0, i], others[0, i] = best[0], best_column[0]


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


def _search_rows(matrix: Any, sign: int, rows: Any, columns: Any) -> tuple[np.ndarray, np.ndarray]:
    found = empty((1, len(matrix)), matrix.dtype), empty((1, len(matrix)), np.int32)
    launch(least_in_rows, min(len(matrix), BLOCKS), matrix, matrix.dtype.type(sign), rows, columns, *found)
    return first_of_shares(*found)


def _as_edges(
    vertices: slice, others: np.ndarray, found: np.ndarray, edges: np.ndarray, lengths: np.ndarray
) -> None:
    own = np.arange(vertices.start, vertices.stop)
    others = np.where(np.isinf(found), own, others)
    edges[vertices, 0], edges[vertices, 1], lengths[vertices] = (
        np.minimum(own, others),
        np.maximum(own, others),
        found,
    )


@beside_first_argument
def shortest_edges(matrix: Any, component: np.ndarray, edges: np.ndarray, lengths: np.ndarray) -> None:
    """Give each vertex of a distance matrix its first edge to another component."""
    labels = resident(component)
    found, others = _search_rows(matrix, 1, labels, labels)
    _as_edges(slice(0, len(matrix)), others, found, edges, lengths)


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
    results = _search_rows(weights, -1, rows, columns), first_of_shares(*shares)
    for side, (found, others), base in zip(sides, results, bases[::-1], strict=True):
        _as_edges(side, others + base, found, edges, lengths)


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


@cuda.jit
def block_peaks(matrix: Any, as_distances: bool, out: Any) -> None:
    best = cuda.shared.array(THREADS, np.float64)
    keys = cuda.shared.array(THREADS, np.int64)
    peak = 0.0
    for k in range(cuda.grid(1), matrix.size, cuda.gridsize(1)):
        i, j = k // matrix.shape[1], k % matrix.shape[1]
        value = matrix[i, j]
        odd = as_distances and (value < 0 or value != matrix[j, i] or (i == j and value != 0))
        peak = math.inf if odd or value != value else max(peak, abs(value))
    best[cuda.threadIdx.x], keys[cuda.threadIdx.x] = -peak, 0
    first_in_block(best, keys)
    if cuda.threadIdx.x == 0:
        out[cuda.blockIdx.x] = -best[0]


@beside_first_argument
def largest_magnitude(matrix: Any, as_distances: bool = False) -> float:
    """Infinity stands for any entry that is not finite or, ``as_distances``, that no metric has."""
    out = empty((min(blocks_for(matrix.size), BLOCKS),), np.float64)
    launch(block_peaks, len(out), matrix, as_distances, out)
    return float(out.copy_to_host().max())
