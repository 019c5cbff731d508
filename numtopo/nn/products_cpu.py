"""Matrix products: the ordinary one for the layers, and the max-min product.

The layers do not use BLAS. Its threads would fight with numtopo's for the cores, and it does not
promise that a row's result is the same in every batch.
"""

from typing import Any

from numpy import ndarray

from numtopo.geometry.tiles_cpu import STRIP_ROWS, THREADED_TERMS, TILE_ROWS, add, strip_function
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, greater, half_wide, lesser, wide
from numtopo.runtime.views import flipped, window

# Flags of the products.
TRANSPOSE_A, TRANSPOSE_B, ACCUMULATE = 1, 2, 4


def _task_function(combine: Any, merge: Any) -> Any:
    strip = strip_function(combine, merge)

    def task(index: int, a: ndarray, b: ndarray, out: ndarray, height: int, accumulate: bool) -> None:
        width = len(wide(out, 0))
        n_across = -(-out.shape[1] // width)
        top, left = index // n_across * height, index % n_across * width
        rows, columns = window(a, top, 0, height, len(b)), window(b, 0, left, len(b), width)
        block = window(out, top, left, height, width)
        if 2 * block.shape[1] <= width:
            strip(rows, columns, block, accumulate, half_wide(out, 0))
        else:
            strip(rows, columns, block, accumulate, wide(out, 0))

    task.__qualname__ += combine.__name__
    return helper(task)


@helper(forceinline=True)
def _plan(a: ndarray, b: ndarray, out: ndarray, flags: int) -> tuple[int, Any, bool]:
    left, right = flipped(a, flags & TRANSPOSE_A), flipped(b, flags & TRANSPOSE_B)
    n_across = -(-out.shape[1] // len(wide(out, 0)))
    n_down = max(-(-len(out) // STRIP_ROWS), 2 if n_across == 1 and len(right) > 1000 else 1)
    height = -(-len(out) // (n_down * TILE_ROWS)) * TILE_ROWS
    n_tasks = -(-len(out) // max(1, height)) * n_across
    arguments = (left, right, flipped(out, False), height, flags & ACCUMULATE != 0)
    return n_tasks, arguments, out.size * len(right) > THREADED_TERMS


@helper(forceinline=True)
def _add_product(total: Any, x: float, y: Any) -> Any:
    return fma(x, y, total)


@helper(forceinline=True)
def _widen_path(total: Any, x: float, y: Any) -> Any:
    return greater(lesser(x, y), total)


_product_task = _task_function(_add_product, add)
_max_min_task = _task_function(_widen_path, greater)


@kernel
def matmul(a: ndarray, b: ndarray, out: ndarray, flags: int) -> None:
    """``out = a @ b`` for C-contiguous matrices, as changed by ``flags``."""
    n_tasks, arguments, threaded = _plan(a, b, out, flags)
    parallel_for(_product_task, n_tasks, arguments, threaded)


@kernel
def max_min_product(a: ndarray, b: ndarray, out: ndarray, flags: int) -> None:
    """``out[i, j] = max over k of min(a[i, k], b[k, j])`` for matrices with no negative entry."""
    n_tasks, arguments, threaded = _plan(a, b, out, flags)
    parallel_for(_max_min_task, n_tasks, arguments, threaded)
