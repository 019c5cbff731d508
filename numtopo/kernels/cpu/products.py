"""Matrix products: the ordinary one for the layers, and the max-min product.

The layers do not use BLAS. Its threads would fight with numtopo's for the cores, and it does not
promise that a row's result is the same in every batch.
"""

from typing import Any

from numpy import ndarray

from numtopo.kernels.cpu.memory import flipped, window
from numtopo.kernels.cpu.simd import fma, greater, lesser, wide
from numtopo.kernels.cpu.threads import parallel_for
from numtopo.kernels.cpu.tiles import STRIP_ROWS, THREADED_TERMS, add, strip_function
from numtopo.kernels.jit import helper, kernel

# Flags of the products.
TRANSPOSE_A, TRANSPOSE_B, ACCUMULATE = 1, 2, 4


def _task_function(combine: Any, merge: Any) -> Any:
    strip = strip_function(combine, merge)

    def task(index: int, a: ndarray, b: ndarray, out: ndarray, accumulate: bool) -> None:
        width = len(wide(out, 0))
        n_across = -(-out.shape[1] // width)
        top, left = index // n_across * STRIP_ROWS, index % n_across * width
        rows, columns = window(a, top, 0, STRIP_ROWS, len(b)), window(b, 0, left, len(b), width)
        strip(rows, columns, window(out, top, left, STRIP_ROWS, width), accumulate)

    task.__qualname__ += combine.__name__
    return helper(task)


@helper(forceinline=True)
def _plan(a: ndarray, b: ndarray, out: ndarray, flags: int) -> tuple[int, Any, bool]:
    left, right = flipped(a, flags & TRANSPOSE_A), flipped(b, flags & TRANSPOSE_B)
    n_tasks = -(-len(out) // STRIP_ROWS) * -(-out.shape[1] // len(wide(out, 0)))
    arguments = (left, right, flipped(out, False), flags & ACCUMULATE != 0)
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
