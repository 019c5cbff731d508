"""The threads of the BLAS under NumPy, which numtopo needs only for small factorisations."""

import contextlib
import functools
import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy  # noqa: F401 (its BLAS must be loaded before it can be found)
from threadpoolctl import ThreadpoolController

# The limit is the whole process's, so two threads must not restore it crosswise. A forked child gets its own lock.
_locks: dict[int, threading.Lock] = defaultdict(threading.Lock)

# By each library's path: the threads that the user allows it, and those that `limit_blas` last gave it.
_allowed: dict[str, int] = {}
_given: dict[str, int] = {}


def _find_libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


_libraries_at_first_use = functools.cache(_find_libraries)  # Finding them takes milliseconds.


@contextlib.contextmanager
def _in_control(libraries: Any) -> Iterator[None]:
    """Let this thread set limits, and afterwards any other."""
    with _locks[os.getpid()]:
        _release_control(libraries)
        try:
            yield
        finally:
            _release_control(libraries)


def _release_control(libraries: Any) -> None:
    """From 3.8 on, threadpoolctl gives OpenBLAS to the first thread that limits it, and ignores all others."""
    for library in libraries.lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread(force=True)


def limit_blas(count: int) -> None:
    """Give each BLAS ``count`` threads, or fewer if it would have fewer without numtopo."""
    libraries = _find_libraries()
    with _in_control(libraries):
        for library in libraries.lib_controllers:
            path = library.filepath
            if library.num_threads != _given.get(path):  # The user has set it, or it has its default.
                _allowed[path] = library.num_threads or count
            library.set_num_threads(min(count, _allowed[path]))
            _given[path] = library.num_threads


def blas_threads() -> int:
    """The threads of the BLAS that has the fewest."""
    with _locks[os.getpid()]:
        counts = [library.num_threads or 1 for library in _find_libraries().lib_controllers]
    return min(counts, default=1)


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """For results whose last digits must not depend on the number of threads."""
    libraries = _libraries_at_first_use()
    with _in_control(libraries), libraries.limit(limits=1):
        yield
