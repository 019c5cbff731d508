"""Matrix products for the layers.

They run on numtopo's threads, since a BLAS pool beside them would fight for the cores, and a
row's result does not depend on its batch, which BLAS does not promise.
"""

from typing import Any

from numpy import ndarray

from numtopo.kernels.cpu.memory import flipped, window
from numtopo.kernels.cpu.simd import fma, wide
from numtopo.kernels.cpu.threads import parallel_for
from numtopo.kernels.cpu.tiles import STRIP_ROWS, THREADED_TERMS, add, strip_function
from numtopo.kernels.jit import helper, kernel

# Flags of `matmul`.
TRANSPOSE_A, TRANSPOSE_B, ACCUMULATE = 1, 2, 4


@helper(forceinline=True)
def _add_product(total: Any, x: float, y: Any) -> Any:
    return fma(x, y, total)


_product_strip = strip_function(_add_product, add)


@helper
def _product_task(task: int, a: ndarray, b: ndarray, out: ndarray, accumulate: bool) -> None:
    width = len(wide(out, 0))
    n_across = -(-out.shape[1] // width)
    top, left = task // n_across * STRIP_ROWS, task % n_across * width
    _product_strip(
        window(a, top, 0, STRIP_ROWS, a.shape[1]),
        window(b, 0, left, len(b), width),
        window(out, top, left, STRIP_ROWS, width),
        accumulate,
    )


@kernel
def matmul(a: ndarray, b: ndarray, out: ndarray, flags: int) -> None:
    """``out = a @ b`` for C-contiguous matrices, as changed by ``flags``."""
    left, right = flipped(a, flags & TRANSPOSE_A), flipped(b, flags & TRANSPOSE_B)
    n_tasks = -(-len(out) // STRIP_ROWS) * -(-out.shape[1] // len(wide(out, 0)))
    arguments = (left, right, flipped(out, False), flags & ACCUMULATE != 0)
    parallel_for(_product_task, n_tasks, arguments, out.size * len(right) > THREADED_TERMS)
