"""Pairwise distances from the coordinates' differences, so that nothing cancels for near points."""

from numpy import ndarray

from numtopo.geometry.formulas import Formula
from numtopo.geometry.formulas_cpu import add_term_of, finish_block_of, finish_total_of, strip_of
from numtopo.geometry.tiles_cpu import STRIP_ROWS, THREADED_TERMS, transpose
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import load, narrow, store, wide
from numtopo.runtime.views import flipped, stack_vectors, window

_MIRROR_FROM_FEATURES = 24  # With fewer, computing an entry again is cheaper than copying it.
_ENTRY_COST = 32  # A root and a store, in terms.


@helper
def distance_strip(x: ndarray, y: ndarray, out: ndarray, metric: Formula) -> None:
    """Fill ``out`` with the distances from at most ``STRIP_ROWS`` rows of ``x`` to all rows of ``y``.

    All three are windows. The register tile takes one wide vector of ``y``'s rows at a time.
    """
    strip = strip_of(metric)
    finish_total = finish_total_of(metric)
    finish_block = finish_block_of(metric)
    zero = wide(x, 0)
    totals = window(stack_vectors(zero, STRIP_ROWS), 0, 0, len(x), len(zero))
    for left in range(0, len(y), len(zero)):
        columns = flipped(window(y, left, 0, len(zero), y.shape[1]), True)
        strip(x, columns, totals, False, zero)
        for i in range(len(x)):
            total = load(zero, totals, (i, 0))
            store(finish_total(total, metric), out, (i, left), len(y) - left)
    finish_block(x, y, out)


@helper
def _block_task(
    task: int, x: ndarray, y: ndarray, out: ndarray, metric: Formula, mirror: bool, height: int, width: int
) -> None:
    """Fill one block of ``out``. With ``mirror``, a block above the diagonal also fills its image below."""
    n_across = ceil_divide(len(y), width)
    top = task // n_across * height
    left = task % n_across * width
    if mirror and left + width <= top:
        return
    n_features = x.shape[1]
    rows = window(x, top, 0, height, n_features)
    columns = window(y, left, 0, width, n_features)
    block = window(out, top, left, height, width)
    distance_strip(rows, columns, block, metric)
    if mirror and left > top:
        transpose(block, window(out, left, top, width, height))


@helper
def fill_distances(x: ndarray, y: ndarray, out: ndarray, metric: Formula, same: bool) -> None:
    """As ``distances`` without a unit, for kernels. The arrays are windows."""
    n_features = x.shape[1]
    mirror = same and n_features >= _MIRROR_FROM_FEATURES
    if n_features < _MIRROR_FROM_FEATURES:  # Writing is the cost, so write long rows.
        height = 24
        width = 4096
    elif mirror:  # Square blocks, small enough that each thread gets some.
        height = STRIP_ROWS if len(x) > 1000 else 64
        width = height
    else:
        height = STRIP_ROWS
        width = 64
    n_tasks = ceil_divide(len(x), height) * ceil_divide(len(y), width)
    threaded = out.size * (n_features + _ENTRY_COST) > THREADED_TERMS
    parallel_for(_block_task, n_tasks, (x, y, out, metric, mirror, height, width), threaded)


@kernel
def distances(x: ndarray, y: ndarray, out: ndarray, metric: Formula, same: bool, unit: float) -> None:
    """All distances between two sets of rows.

    x, y : (n, d) and (m, d), prepared rows of one float type.
    out : (n, m), gets ``unit`` times the formula ``metric`` of each pair.
    same : whether ``y`` is ``x``, which saves half the work.
    """
    fill_distances(flipped(x, False), flipped(y, False), flipped(out, False), metric, same)
    if unit != 1:
        for i in range(out.shape[0]):
            for j in range(out.shape[1]):
                out[i, j] *= unit


@kernel
def edge_lengths(points: ndarray, metric: Formula, edges: ndarray, out: ndarray) -> None:
    """Some entries of the distance matrix, bit for bit.

    points : (n, d), prepared rows with at most ``RUN`` features.
    edges : (k, 2), pairs of row numbers.
    out : (k,), gets their distances.
    """
    add_term = add_term_of(metric)
    finish_total = finish_total_of(metric)
    finish_block = finish_block_of(metric)
    zero = narrow(points, 0)  # As a vector a total rounds as the tile's do.
    n_features = points.shape[1]
    column = out.reshape((len(out), 1))
    for k in range(len(edges)):
        u = edges[k, 0]
        v = edges[k, 1]
        total = zero
        for feature in range(n_features):
            total = add_term(total, points[u, feature], zero + points[v, feature])
        store(finish_total(total, metric), out, k, 1)
        x = window(points, u, 0, 1, n_features)
        y = window(points, v, 0, 1, n_features)
        finish_block(x, y, window(column, k, 0, 1, 1))
