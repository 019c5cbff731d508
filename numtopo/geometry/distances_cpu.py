"""Pairwise distances from the coordinates' differences, so that nothing cancels for near points."""

from typing import Any

import numpy as np
from numpy import ndarray

from numtopo.geometry.metrics import EUCLIDEAN, MANHATTAN, RESCALED_EUCLIDEAN
from numtopo.geometry.tiles_cpu import STRIP_ROWS, THREADED_TERMS, add, strip_function, transpose
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, load, narrow, smallest, sqrt, store, wide
from numtopo.runtime.views import flipped, stack_vectors, window

_MIRROR_FROM_FEATURES = 24  # With fewer, computing an entry again is cheaper than copying it.
_ENTRY_COST = 32  # A root and a store, in terms.

# For RESCALED_EUCLIDEAN: a sum of squares below LEAST_SUM is taken again with the differences multiplied by
# RESCALING, and an infinite one with them divided by it.
LEAST_SUM = 2.0**-900
RESCALING = 2.0**600


@helper(forceinline=True)
def _add_square(total: Any, x: float, y: Any) -> Any:
    difference = y - x
    return fma(difference, difference, total)


@helper(forceinline=True)
def _add_magnitude(total: Any, x: float, y: Any) -> Any:
    return total + abs(y - x)


_squares_strip = strip_function(_add_square, add)
_magnitudes_strip = strip_function(_add_magnitude, add)


@helper(_nrt=False)
def rescaled_root(total: float, x: ndarray, i: int, y: ndarray, j: int) -> float:
    """The distance from ``x[i]`` to ``y[j]``, whose squared differences sum to ``total`` if that is in range."""
    if LEAST_SUM <= total < np.inf:
        return np.sqrt(total)
    factor = RESCALING if total < LEAST_SUM else 1 / RESCALING
    rescaled = zero = narrow(x, 0)  # As a vector it rounds as the other sums do.
    for feature in range(x.shape[1]):
        difference = (zero + x[i, feature] - y[j, feature]) * factor
        rescaled = fma(difference, difference, rescaled)
    return np.sqrt(smallest(rescaled)) / factor


@helper
def distance_strip(x: ndarray, y: ndarray, out: ndarray, metric: int) -> None:
    """Distances from at most ``STRIP_ROWS`` rows of ``x`` to all rows of ``y``, on windows."""
    zero = wide(x, 0)
    sums = window(stack_vectors(zero, STRIP_ROWS), 0, 0, len(x), len(zero))
    for left in range(0, len(y), len(zero)):
        columns = flipped(window(y, left, 0, len(zero), y.shape[1]), True)
        if metric == MANHATTAN:
            _magnitudes_strip(x, columns, sums, False, zero)
        else:
            _squares_strip(x, columns, sums, False, zero)
        for i in range(len(x)):
            total = load(zero, sums, (i, 0))
            store(sqrt(total) if metric == EUCLIDEAN else total, out, (i, left), len(y) - left)
    if metric == RESCALED_EUCLIDEAN:
        for i in range(len(x)):
            for j in range(len(y)):
                out[i, j] = rescaled_root(out[i, j], x, i, y, j)


@helper
def _block_task(
    task: int, x: ndarray, y: ndarray, out: ndarray, metric: int, mirror: bool, height: int, width: int
) -> None:
    n_across = -(-len(y) // width)
    top, left = task // n_across * height, task % n_across * width
    if mirror and left + width <= top:
        return
    block = window(out, top, left, height, width)
    n_features = x.shape[1]
    rows, columns = window(x, top, 0, height, n_features), window(y, left, 0, width, n_features)
    distance_strip(rows, columns, block, metric)
    if mirror and left > top:
        transpose(block, window(out, left, top, width, height))


@helper
def fill_distances(x: ndarray, y: ndarray, out: ndarray, metric: int, same: bool) -> None:
    n_features = x.shape[1]
    mirror = same and n_features >= _MIRROR_FROM_FEATURES
    if n_features < _MIRROR_FROM_FEATURES:  # Writing is the cost, so write long rows.
        height, width = 24, 4096
    elif mirror:
        height = width = STRIP_ROWS if len(x) > 1000 else 64
    else:
        height, width = STRIP_ROWS, 64
    n_tasks = -(-len(x) // height) * -(-len(y) // width)
    arguments = (x, y, out, metric, mirror, height, width)
    parallel_for(_block_task, n_tasks, arguments, out.size * (n_features + _ENTRY_COST) > THREADED_TERMS)


@kernel
def edge_lengths(points: ndarray, metric: int, edges: ndarray, out: ndarray) -> None:
    """The entries of the distance matrix at ``edges``, bit for bit, for at most ``RUN`` features."""
    zero = narrow(points, 0)
    for k in range(len(edges)):
        total = zero
        for feature in range(points.shape[1]):
            total = add_term(
                total, zero + points[edges[k, 0], feature] - points[edges[k, 1], feature], metric
            )
        store(sqrt(total) if metric == EUCLIDEAN else total, out, k, 1)
        if metric == RESCALED_EUCLIDEAN:
            out[k] = rescaled_root(out[k], points, edges[k, 0], points, edges[k, 1])


@inline
def add_term(total: Any, difference: Any, metric: int) -> Any:
    return total + abs(difference) if metric == MANHATTAN else fma(difference, difference, total)


@kernel
def distances(x: ndarray, y: ndarray, out: ndarray, metric: int, same: bool, unit: float) -> None:
    """Fill ``out`` with ``unit`` times the distances between rows. ``same`` says that ``y`` is ``x``."""
    fill_distances(flipped(x, False), flipped(y, False), flipped(out, False), metric, same)
    if unit != 1:
        for i in range(out.shape[0]):
            for j in range(out.shape[1]):
                out[i, j] *= unit
