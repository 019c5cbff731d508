"""The threads of the BLAS under NumPy, which numtopo needs only for small factorisations."""

import contextlib
import functools
import os
import threading
from collections import defaultdict
from collections.abc import Iterator

import numpy  # noqa: F401 (its BLAS must be loaded before it can be found)
from threadpoolctl import ThreadpoolController, threadpool_limits

# The limit is the whole process's, so two threads must not restore it crosswise. A forked child gets its own lock.
_locks: dict[int, threading.Lock] = defaultdict(threading.Lock)


_loaded_libraries = functools.cache(ThreadpoolController)  # Finding them takes milliseconds.


def limit_blas(count: int) -> None:
    with _locks[os.getpid()]:
        threadpool_limits(count, "blas")


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """For results whose last digits must not depend on the number of threads."""
    with _locks[os.getpid()], _loaded_libraries().limit(limits=1, user_api="blas"):
        yield
