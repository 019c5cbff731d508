"""The two decorators that compile kernels."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba

from numtopo.runtime.cache import KernelCache

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# Lets a sum be reordered, so that it vectorises. NaN and infinity keep their meaning.
REORDER_SUMS = {"reassoc", "contract", "nsz"}


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile, on first use, a function that Python calls, and cache the machine code."""
    if function is None:
        return functools.partial(kernel, **options)
    dispatcher = numba.njit(function, **_OPTIONS, **options)
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile in every run.
        dispatcher._cache = KernelCache(function)
    return dispatcher


def helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that only kernels call. It is cached as a part of them."""
    if function is None:
        return functools.partial(helper, **options)
    return numba.njit(function, no_cpython_wrapper=True, **_OPTIONS, **options)


# For small helpers that allocate nothing. Counting references to their arrays would cost more than their work.
inline = functools.partial(helper, forceinline=True, _nrt=False)
