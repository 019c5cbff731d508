"""The threads of the BLAS under NumPy, which numtopo needs only for small factorisations."""

import contextlib
import os
import threading
from collections import defaultdict
from collections.abc import Iterator

from threadpoolctl import threadpool_limits

# The limit is the whole process's, so two threads must not restore it crosswise. A forked child gets its own lock.
_locks: dict[int, threading.Lock] = defaultdict(threading.Lock)


def limit_blas(count: int) -> None:
    with _locks[os.getpid()]:
        threadpool_limits(count, "blas")


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """For results whose last digits must not depend on the number of threads."""
    with _locks[os.getpid()], threadpool_limits(1, "blas"):
        yield
