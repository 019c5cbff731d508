"""A block of a product that skips the zeros of its first factor.

In a trained network, ReLUs zero most of the activations, and the same entries of the gradient. The other terms
are added in the order and the runs of ``tiles_cpu``, so with a finite second factor the result is the tile's.
"""

from numpy import ndarray

from numtopo.geometry.tiles_cpu import DEPTH, _pack, transpose
from numtopo.runtime.flat_views import matrix_at
from numtopo.runtime.jit import inline, kernel
from numtopo.runtime.vectors import (
    REGISTER_BYTES,
    bits,
    count_bits,
    fma,
    load,
    lowest_bit,
    sixteen,
    store,
    wide,
)
from numtopo.runtime.views import flipped, item, stack_vectors, window

_MAX_DENSITY = 0.5  # With more terms than that, the tile is as fast.
_SAMPLED_LINES = 8
_GROUP_ROWS = 16

# With narrower registers, a term is too little work to be worth finding.
SUITS_PROCESSOR = REGISTER_BYTES == 64


@inline
def _nonzero_bits(a: ndarray, i: int, j: int) -> int:
    """A bit for each entry of the wide vector at ``a[i, j]``, set unless that is zero or past the row's end."""
    zero = wide(a, 0)
    entries = load(zero, a, (i, j), a.shape[1] - j)
    return bits(entries == 0) ^ bits(zero == 0)  # Unlike `!=`, this counts a NaN.


@inline
def repays_skipping(a: ndarray, out: ndarray) -> bool:
    """Whether ``multiply_sparse`` is likely to beat the tile, judged by a corner of ``a``."""
    n_lanes = len(wide(a, 0))
    if 2 * min(out.shape[1], a.shape[1]) <= n_lanes:
        return False
    lines = window(flipped(a, a.strides[1] != a.itemsize), 0, 0, _SAMPLED_LINES, n_lanes)
    n_nonzero = 0
    for i in range(len(lines)):
        n_nonzero += count_bits(_nonzero_bits(lines, i, 0))
    return n_nonzero < _MAX_DENSITY * len(lines) * lines.shape[1]


@kernel
def multiply_sparse(a: ndarray, b: ndarray, out: ndarray, accumulate: bool) -> None:
    """``out = a @ b``, or ``out += a @ b``, for windows as ``multiply_block`` takes them."""
    zero = wide(out, 0)
    width = out.shape[1]
    panel = stack_vectors(zero, DEPTH)
    copied_rows = matrix_at(stack_vectors(sixteen(a, 0), DEPTH), 0, _GROUP_ROWS, DEPTH)
    for start in range(0, len(b), DEPTH):
        _pack(window(b, start, 0, DEPTH, len(zero)), panel, zero)
        for top in range(0, len(a), _GROUP_ROWS):
            rows = window(a, top, start, _GROUP_ROWS, DEPTH)
            if a.strides[1] != a.itemsize:  # Finding the zeros takes contiguous rows.
                transpose(flipped(rows, True), copied_rows)
                rows = window(copied_rows, 0, 0, rows.shape[0], rows.shape[1])
            upcoming = _nonzero_bits(rows, 0, 0)
            for i in range(len(rows)):
                total = zero
                for first in range(0, rows.shape[1], len(zero)):
                    # Look one vector ahead, so that a mispredicted end of the loop below waits for no load.
                    remaining = upcoming
                    if first + len(zero) < rows.shape[1]:
                        upcoming = _nonzero_bits(rows, i, first + len(zero))
                    elif i + 1 < len(rows):
                        upcoming = _nonzero_bits(rows, i + 1, 0)
                    while remaining:
                        k = first + lowest_bit(remaining)
                        remaining &= remaining - 1  # Clears that bit.
                        total = fma(item(rows, (i, k)), load(zero, panel, (k, 0)), total)
                if accumulate or start > 0:
                    total = total + load(zero, out, (top + i, 0), width)
                store(total, out, (top + i, 0), width)
