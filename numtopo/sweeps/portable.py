"""Sending a table to another process, without copying one that is mapped from a file."""

import functools
import mmap
from collections.abc import Callable
from typing import Any

import numpy as np


def portable(table: Any) -> Callable[[], Any]:
    """A function that gives ``table`` in another process: by opening its file, if it is mapped from one."""
    whole = _mapped_whole(table)
    if whole is None or not table.flags.c_contiguous:
        return functools.partial(_itself, table)
    offset = whole.offset + table.ctypes.data - whole.ctypes.data
    return functools.partial(np.memmap, whole.filename, table.dtype, "r", offset, table.shape)


def _mapped_whole(table: Any) -> Any:
    """The mapping of a named file that ``table`` is a view of, or None."""
    root = table
    while isinstance(root, np.ndarray) and isinstance(root.base, np.ndarray):
        root = root.base
    is_mapping = isinstance(root, np.memmap) and isinstance(root.base, mmap.mmap)
    if not is_mapping or not root.filename:
        return None
    may_differ_from_file = root.mode == "c"  # Copy on write.
    return None if may_differ_from_file else root


def _itself(table: Any) -> Any:
    return table
