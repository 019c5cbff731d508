"""The register tile behind distances and matrix products.

Each is ``out[i, j] = reduce over k of combine(a[i, k], b[k, j])``. An entry takes its terms in
order, in runs of ``DEPTH``, so its value depends on its own row and column alone: not on their
place, the other rows or the number of threads. That makes ties and duplicates exact.
"""

from collections.abc import Callable
from typing import Any

from numpy import ndarray

from numtopo.geometry.formulas import RUN
from numtopo.runtime.jit import helper
from numtopo.runtime.vectors import WIDE_BYTES, load, narrow, store
from numtopo.runtime.views import flipped, item, prefetch, stack_vectors, transpose_square, window

DEPTH = RUN  # Rows of a packed panel, which then fits the L1 cache.
TILE_ROWS = 6
STRIP_ROWS = 192  # Enough rows to repay the packing, few enough for the L2 cache.
THREADED_TERMS = 4_000_000  # With fewer, moving the data between cores costs more than sharing saves.


@helper
def transpose(source: ndarray, target: ndarray) -> None:
    """``target[j, i] = source[i, j]``, for windows with contiguous rows."""
    height, width = source.shape
    side = len(narrow(source, 0))
    if height < side or width < side:
        for j in range(width):
            for i in range(height):
                target[j, i] = item(source, (i, j))
        return
    for i in range(0, height, side):
        for j in range(0, width, side):  # The last square overlaps the one before it.
            transpose_square(source, target, min(i, height - side), min(j, width - side))


@helper
def _pack(b: ndarray, panel: ndarray, zero: Any) -> None:
    """Copy ``b`` to whole, aligned vectors, padded with zeros."""
    depth, width = b.shape
    if b.strides[1] == b.itemsize:
        for k in range(depth):
            store(load(zero, b, (k, 0), width), panel, (k, 0))
        return
    if width < len(zero):
        for k in range(depth):
            store(zero, panel, (k, 0))
    transpose(flipped(b, True), flipped(panel, False))


@helper(forceinline=True)
def _prefetch_share(b: ndarray, start: int, i: int, n_rows: int) -> None:
    """While the tile at row ``i`` computes, fetch its share of the panel that begins at ``start``."""
    if start < len(b) and n_rows >= 8 * TILE_ROWS:
        first = 8 * (i // TILE_ROWS)
        if b.strides[1] == b.itemsize:
            for k in range(start + first, min(start + first + 8, start + DEPTH, len(b))):
                prefetch(b, (k, 0), WIDE_BYTES)
        else:
            for j in range(first // 2, min(first // 2 + 4, b.shape[1])):
                prefetch(b, (start, j), 512)


def strip_function(combine: Callable[..., Any], merge: Callable[..., Any]) -> Any:
    """Make ``strip(a, b, out, accumulate, zero)`` for windows, ``b`` and ``out`` no wider than ``zero``.

    ``combine(total, scalar, vector)`` adds a term to a total that starts at zero, and ``merge``
    joins two totals. Either the rows or the columns of ``b`` must be contiguous.
    """

    def put(total: Any, out: ndarray, i: int, accumulate: bool) -> None:
        if i < out.shape[0]:
            if accumulate:
                total = merge(total, load(total, out, (i, 0), out.shape[1]))
            store(total, out, (i, 0), out.shape[1])

    def strip(a: ndarray, b: ndarray, out: ndarray, accumulate: bool, zero: Any) -> None:
        n_rows, n_terms = a.shape
        panel = stack_vectors(zero, DEPTH)
        last = n_rows - 1
        for start in range(0, n_terms, DEPTH):
            depth = min(DEPTH, n_terms - start)
            _pack(window(b, start, 0, depth, len(zero)), panel, zero)
            for i in range(0, n_rows, TILE_ROWS):
                # Rows past the end repeat the last one and are not stored.
                i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
                i4, i5 = min(i + 4, last), min(i + 5, last)
                _prefetch_share(b, start + DEPTH, i, n_rows)
                t0 = t1 = t2 = t3 = t4 = t5 = zero
                for k in range(start, start + depth):
                    terms = load(zero, panel, (k - start, 0))
                    t0 = combine(t0, item(a, (i, k)), terms)
                    t1 = combine(t1, item(a, (i1, k)), terms)
                    t2 = combine(t2, item(a, (i2, k)), terms)
                    t3 = combine(t3, item(a, (i3, k)), terms)
                    t4 = combine(t4, item(a, (i4, k)), terms)
                    t5 = combine(t5, item(a, (i5, k)), terms)
                adds = accumulate or start > 0
                put_row(t0, out, i, adds)
                put_row(t1, out, i + 1, adds)
                put_row(t2, out, i + 2, adds)
                put_row(t3, out, i + 3, adds)
                put_row(t4, out, i + 4, adds)
                put_row(t5, out, i + 5, adds)

    # Cached kernels find their helpers by name, so each variant needs its own.
    put.__qualname__ += combine.__name__
    strip.__qualname__ += combine.__name__
    put_row = helper(put, forceinline=True)
    return helper(strip)


@helper(forceinline=True)
def add(x: Any, y: Any) -> Any:
    return x + y
