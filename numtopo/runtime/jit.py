"""The decorators that compile kernels and their helpers.

==================  ===========  =============  ===============
Decorator           Called from  May allocate   Always inlined
==================  ===========  =============  ===============
``kernel``          Python       yes            no
``helper``          kernels      yes            no
``always_inline``   kernels      yes            yes
``borrowing``       kernels      no             no
``inline``          kernels      no             yes
==================  ===========  =============  ===============

Each also takes Numba's options, as in ``@kernel(fastmath=REORDER_SUMS)``.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba

from numtopo.runtime.cache import KernelCache

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",  # A division by zero gives infinity or NaN, and costs no test.
    "no_cfunc_wrapper": True,  # No C code calls a kernel, and the wrapper takes time to compile.
}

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


def always_inline(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """A helper whose body is put in place of each call, so that its vectors stay in registers."""
    return helper(function, forceinline=True, **options)


def borrowing(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """A helper that only borrows its caller's arrays: it counts no references, and cannot allocate.

    Counting references is atomic, so it is slow in a hot loop, and slower where threads share the array.
    """
    return helper(function, _nrt=False, **options)


def inline(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """A small helper that is both ``always_inline`` and ``borrowing``, so that calling it costs nothing."""
    return borrowing(function, forceinline=True, **options)
