"""Matrix products: the ordinary one for the layers, and the max-min product.

The layers do not use BLAS. Its threads would fight with numtopo's for the cores, and it does not
promise that a row's result is the same in every batch.
"""

from typing import Any

from numpy import ndarray

from numtopo.geometry.tiles_cpu import STRIP_ROWS, THREADED_TERMS, TILE_ROWS, add, strip_function
from numtopo.runtime.addresses import block_address, call_block
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import always_inline, helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, greater, half_wide, lesser, wide
from numtopo.runtime.views import flipped, window

# Flags of the products.
TRANSPOSE_A = 1
TRANSPOSE_B = 2
ACCUMULATE = 4  # Merge the product with what ``out`` holds.

_LONG_SUM = 1000  # Terms. With more, even a small result is worth two tasks.


def matmul(a: ndarray, b: ndarray, out: ndarray, flags: int) -> None:
    """``out = a @ b`` for C-contiguous matrices, as changed by ``flags``.

    After the transposes, ``a`` is (m, k), ``b`` is (k, n) and ``out`` is (m, n).
    """
    _product(block_address(multiply_block, a.dtype, b.dtype, out.dtype), a, b, out, flags)


def max_min_product(a: ndarray, b: ndarray, out: ndarray, flags: int) -> None:
    """``out[i, j] = max over k of min(a[i, k], b[k, j])`` for matrices with no negative entry.

    The arguments are those of ``matmul``.
    """
    _product(block_address(_max_min_block, a.dtype, b.dtype, out.dtype), a, b, out, flags)


@kernel
def _product(block_function: int, a: ndarray, b: ndarray, out: ndarray, flags: int) -> None:
    """Cut ``out`` into blocks, and compute each with the kernel at the address ``block_function``."""
    left = flipped(a, flags & TRANSPOSE_A)
    right = flipped(b, flags & TRANSPOSE_B)
    n_rows, n_columns = out.shape
    n_terms = len(right)

    n_across = ceil_divide(n_columns, len(wide(out, 0)))
    min_down = 2 if n_across == 1 and n_terms > _LONG_SUM else 1
    n_down = max(ceil_divide(n_rows, STRIP_ROWS), min_down)
    height = ceil_divide(n_rows, n_down * TILE_ROWS) * TILE_ROWS  # In whole tiles.
    n_tasks = ceil_divide(n_rows, max(1, height)) * n_across

    accumulate = (flags & ACCUMULATE) != 0
    arguments = (block_function, left, right, flipped(out, False), height, accumulate)
    parallel_for(_task, n_tasks, arguments, out.size * n_terms > THREADED_TERMS)


@helper
def _task(
    index: int, block_function: int, a: ndarray, b: ndarray, out: ndarray, height: int, accumulate: bool
) -> None:
    """The blocks of ``out`` are ``height`` rows by one wide vector, and are numbered row by row."""
    width = len(wide(out, 0))
    n_across = ceil_divide(out.shape[1], width)
    top = index // n_across * height
    left = index % n_across * width
    rows = window(a, top, 0, height, len(b))
    columns = window(b, 0, left, len(b), width)
    call_block(block_function, (rows, columns, window(out, top, left, height, width)), accumulate)


def _block_function(combine: Any, merge: Any) -> Any:
    """Make ``block(a, b, out, accumulate)``: the strip of ``strip_function``, with a vector that suits ``out``."""
    strip = strip_function(combine, merge)

    def block(a: ndarray, b: ndarray, out: ndarray, accumulate: bool) -> None:
        if 2 * out.shape[1] <= len(wide(out, 0)):
            strip(a, b, out, accumulate, half_wide(out, 0))
        else:
            strip(a, b, out, accumulate, wide(out, 0))

    return helper(block, inline="always")  # Numba pastes it, and so compiles no further copy of the strips.


@always_inline
def _add_product(total: Any, x: float, y: Any) -> Any:
    return fma(x, y, total)


@always_inline
def _widen_path(total: Any, x: float, y: Any) -> Any:
    return greater(lesser(x, y), total)


_sums = _block_function(_add_product, add)
_widest_paths = _block_function(_widen_path, greater)


@kernel
def multiply_block(a: ndarray, b: ndarray, out: ndarray, accumulate: bool) -> None:
    """``out = a @ b``, or ``out += a @ b``, for windows. ``out`` is at most one wide vector across."""
    _sums(a, b, out, accumulate)


@kernel
def _max_min_block(a: ndarray, b: ndarray, out: ndarray, accumulate: bool) -> None:
    _widest_paths(a, b, out, accumulate)
