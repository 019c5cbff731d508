"""The two decorators that compile kernels, and the cache that keeps them between runs."""

import contextlib
import functools
import hashlib
import pickle
import uuid
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# Lets a sum be reordered, so that it vectorises. NaN and infinity keep their meaning.
REORDER_SUMS = {"reassoc", "contract", "nsz"}


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile, on first use, a function that Python calls, and cache the machine code."""
    if function is None:
        return functools.partial(kernel, **options)
    dispatcher = numba.njit(function, **_OPTIONS, **options)
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile in every run.
        dispatcher._cache = _KernelCache(function)
    return dispatcher


def helper(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function that only kernels call. It is cached as a part of them."""
    if function is None:
        return functools.partial(helper, **options)
    return numba.njit(function, no_cpython_wrapper=True, **_OPTIONS, **options)


# For small helpers that allocate nothing. Counting references to their arrays would cost more than their work.
inline = functools.partial(helper, forceinline=True, _nrt=False)


@functools.cache
def _source_digest() -> str:
    """Numba alone watches only a kernel's own file, and would miss a change in a helper."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


class _CacheFiles:
    """One checksummed file for each signature. Numba's shared index races between jobs."""

    def __init__(self, folder: str, name: str) -> None:
        self.folder, self.name = Path(folder), name

    def _path(self, key: object) -> Path:
        variant = hashlib.sha256(repr((key, numba.__version__)).encode()).hexdigest()[:16]
        return self.folder / f"{self.name}.{_source_digest()}.{variant}.kernel"

    def load(self, key: object) -> object:
        try:
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))
        except (OSError, zlib.error):
            return None

    def save(self, key: object, data: object) -> None:
        path = self._path(key)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            partial.write_bytes(zlib.compress(serialize.dumps(data), 1))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        for other in self.folder.glob("*.kernel"):
            if _source_digest() not in other.name:
                other.unlink(missing_ok=True)


class _KernelCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CacheFiles(self.cache_path, self._impl.filename_base)

    def save_overload(self, signature: object, data: object) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the cache, not the job.
            super().save_overload(signature, data)
