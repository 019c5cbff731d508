"""The register tile behind distances and matrix products.

Each is ``out[i, j] = reduce over k of combine(a[i, k], b[k, j])``. An entry takes its terms in
order, in runs of ``DEPTH``, so its value depends on its own row and column alone: not on their
place, the other rows or the number of threads. That makes ties and duplicates exact.

The blocking is that of Goto and van de Geijn (2008): a *panel* of ``b``, one vector wide, is packed into
contiguous memory, and a *tile* of six rows of ``a`` runs over it with its totals in registers.
"""

from collections.abc import Callable
from typing import Any

from numpy import ndarray

from numtopo.geometry.formulas import RUN
from numtopo.runtime.jit import always_inline, helper
from numtopo.runtime.vectors import WIDE_BYTES, load, narrow, store
from numtopo.runtime.views import flipped, item, prefetch, stack_vectors, transpose_square, window

DEPTH = RUN  # Rows of a packed panel, which then fits the L1 cache.
TILE_ROWS = 6
STRIP_ROWS = 192  # Enough rows to repay the packing, few enough for the L2 cache.
THREADED_TERMS = 4_000_000  # With fewer, moving the data between cores costs more than sharing saves.

# What one tile prefetches of the next panel: some of its rows or, if `b` is stored by columns, of those.
_PREFETCHED_ROWS = 8
_PREFETCHED_COLUMNS = 4
_PREFETCHED_COLUMN_BYTES = 512
_PREFETCH_FROM_ROWS = 8 * TILE_ROWS  # Fewer tiles would cover too little of the panel.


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
    """Copy each row of ``b`` to a row of ``panel``, which is one aligned vector, padded with zeros."""
    depth, width = b.shape
    has_contiguous_rows = b.strides[1] == b.itemsize
    if has_contiguous_rows:
        for k in range(depth):
            store(load(zero, b, (k, 0), width), panel, (k, 0))
        return
    if width < len(zero):
        for k in range(depth):
            store(zero, panel, (k, 0))
    transpose(flipped(b, True), flipped(panel, False))


@always_inline
def _prefetch_share(b: ndarray, start: int, i: int, n_rows: int) -> None:
    """While the tile at row ``i`` computes, fetch its share of the panel that begins at ``start``."""
    if start >= len(b) or n_rows < _PREFETCH_FROM_ROWS:
        return
    tile = i // TILE_ROWS
    has_contiguous_rows = b.strides[1] == b.itemsize
    if has_contiguous_rows:
        first = start + tile * _PREFETCHED_ROWS
        for k in range(first, min(first + _PREFETCHED_ROWS, start + DEPTH, len(b))):
            prefetch(b, (k, 0), WIDE_BYTES)
    else:
        first = tile * _PREFETCHED_COLUMNS
        for j in range(first, min(first + _PREFETCHED_COLUMNS, b.shape[1])):
            prefetch(b, (start, j), _PREFETCHED_COLUMN_BYTES)


def strip_function(combine: Callable[..., Any], merge: Callable[..., Any]) -> Any:
    """Make the helper ``strip(a, b, out, accumulate, zero)``, which runs the tile down the rows of ``a``.

    ``combine(total, scalar, vector)`` adds a term to a total that starts at zero, and ``merge(total, other)``
    joins two totals. The helper's arguments are:

    a : (n, k), a window.
    b : (k, m), a window whose rows or columns are contiguous.
    out : (n, m), a window that gets the totals.
    accumulate : whether they are merged with what ``out`` holds.
    zero : a vector of zeros with at least m lanes.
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
                i1 = min(i + 1, last)
                i2 = min(i + 2, last)
                i3 = min(i + 3, last)
                i4 = min(i + 4, last)
                i5 = min(i + 5, last)
                _prefetch_share(b, start + DEPTH, i, n_rows)
                # The rows are written out, because only single variables are sure to stay in registers.
                t0 = t1 = t2 = t3 = t4 = t5 = zero
                for k in range(start, start + depth):
                    terms = load(zero, panel, (k - start, 0))
                    t0 = combine(t0, item(a, (i, k)), terms)
                    t1 = combine(t1, item(a, (i1, k)), terms)
                    t2 = combine(t2, item(a, (i2, k)), terms)
                    t3 = combine(t3, item(a, (i3, k)), terms)
                    t4 = combine(t4, item(a, (i4, k)), terms)
                    t5 = combine(t5, item(a, (i5, k)), terms)
                merges = accumulate or start > 0
                put_row(t0, out, i, merges)
                put_row(t1, out, i + 1, merges)
                put_row(t2, out, i + 2, merges)
                put_row(t3, out, i + 3, merges)
                put_row(t4, out, i + 4, merges)
                put_row(t5, out, i + 5, merges)

    # Cached kernels find their helpers by name, so each variant needs its own.
    put.__qualname__ += combine.__name__
    strip.__qualname__ += combine.__name__
    put_row = always_inline(put)
    return helper(strip)


@always_inline
def add(x: Any, y: Any) -> Any:
    """The ``merge`` of totals that are sums."""
    return x + y
