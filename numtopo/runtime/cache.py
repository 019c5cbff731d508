"""Machine code kept between runs, under a key that names the code it was compiled from.

Numba's own cache watches only a kernel's file, and would miss a change in a helper or a constant. Here the
key covers the kernel's module and all that it imports from numtopo, directly or not, as this process ran them.
"""

import contextlib
import functools
import hashlib
import pickle
import sys
import time
import uuid
import zlib
from collections.abc import Callable
from pathlib import Path
from types import CodeType
from typing import Any

import numba
from numba.core import caching, serialize

from numtopo.runtime import imports

# Files of other versions stay for a week, because other processes may be running those versions.
_OUTDATED_BEFORE = time.time() - 7 * 24 * 3600


def code_digest(module: str) -> str | None:
    """A digest of ``module`` and of what it imports, or None if it is not known what code they hold."""
    digests = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name in digests or name in imports.UNRECORDED:
            continue
        n_versions = len(imports.versions.get(name, ()))
        if n_versions != 1:  # It was loaded by other means, or changed and reloaded.
            return None
        digests[name], imported = _study(name)
        waiting += imported
    return _digest(sorted(digests.items()))


@functools.cache
def _study(name: str) -> tuple[str, list[str]]:
    """The digest of one module's code, and the modules of numtopo that it imports at its top level."""
    (code,) = imports.versions[name]
    # ``from a.b import c`` puts "a.b" and "c" among the code's names, and either may be a module.
    sources = [word for word in code.co_names if word.partition(".")[0] == imports.PACKAGE]
    members = [f"{source}.{word}" for source in sources for word in code.co_names]
    imported = [candidate for candidate in sources + members if _is_module(candidate)]
    return _digest(_meaning(code)), imported


def _is_module(name: str) -> bool:
    return name in imports.versions or name in sys.modules


def _meaning(value: object) -> object:
    """Code or a constant in a form that prints alike in every process, without paths and line numbers."""
    if isinstance(value, frozenset):  # Its order changes with the process's hash seed.
        return sorted(map(repr, value))
    if not isinstance(value, CodeType):
        return value
    arguments = (value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount, value.co_flags)
    names = (value.co_name, value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars)
    constants = [_meaning(constant) for constant in value.co_consts]
    return value.co_code.hex(), value.co_exceptiontable, arguments, names, constants


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


class _CacheFiles:
    """The files of the kernel ``name`` of ``module``: one for each signature, checksummed by zlib.

    It stands in for Numba's index of all signatures, for which jobs race. Numba's ``key`` names the
    signature and the processor.
    """

    def __init__(self, folder: str, name: str, module: str) -> None:
        self.folder = Path(folder)
        self.name = name
        self.module = module

    def _path(self, version: str, key: object) -> Path:
        compiler = (numba.__version__, numba.config.OPT, numba.config.BOUNDSCHECK)
        return self.folder / f"{self.name}.{version}.{_digest((key, compiler))}.kernel"

    def load(self, key: object) -> object:
        """What was saved under ``key`` for the code that is running, or None."""
        version = code_digest(self.module)
        if version is None:
            return None
        try:
            return pickle.loads(zlib.decompress(self._path(version, key).read_bytes()))
        except (OSError, zlib.error):  # Missing or damaged: compile again.
            return None

    def save(self, key: object, data: object) -> None:
        """Write the file under another name first, so that no process ever reads a part of it."""
        version = code_digest(self.module)
        if version is None:
            return
        path = self._path(version, key)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            partial.write_bytes(zlib.compress(serialize.dumps(data), level=1))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        self._remove_outdated(version)

    def _remove_outdated(self, version: str) -> None:
        """Remove old files of this module's other versions, but none that another Python wrote."""
        stem, *_, python = self.name.split(".")  # As in "prim_cpu.block_trees-88.py311".
        for path in self.folder.glob(f"{stem}.*.{python}.*.kernel"):
            if version not in path.name and path.stat().st_mtime < _OUTDATED_BEFORE:
                path.unlink(missing_ok=True)


class KernelCache(caching.FunctionCache):
    """The cache of one kernel, in the folder that Numba chooses."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CacheFiles(self.cache_path, self._impl.filename_base, function.__module__)

    def save_overload(self, signature: object, data: object) -> None:
        with contextlib.suppress(OSError):  # A full disk costs the cache, not the job.
            super().save_overload(signature, data)
