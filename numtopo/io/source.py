"""What every reader needs: a file's bytes or lines, unpacked by pandas, and the optional libraries."""

import contextlib
import importlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from numtopo.runtime.limits import check_memory

USE_NPY = "Save the numbers as .npy, which is read in parts."
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".tar")
_SAMPLE_LINES, _SAMPLE_CHARACTERS, _MIN_SAMPLE_LINES = 200, 100_000, 12


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSED


def inner_suffix(path: Path) -> str:
    """The suffix without that of a compression: ".mtx" for "counts.MTX.gz"."""
    while is_compressed(path):
        path = path.with_suffix("")
    return path.suffix.lower()


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    if not is_compressed(path):  # This spares the import of pandas.
        with open(path, "rb") as file:
            yield file
        return
    from pandas.io.common import get_handle

    with get_handle(path, "rb", compression="infer", is_text=False) as handles:
        yield handles.handle


@contextlib.contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """For a reader that takes the whole file into memory."""
    check_memory(2 * path.stat().st_size, "The table", USE_NPY)
    with open_bytes(path) as file, io.TextIOWrapper(file, "utf-8-sig") as text:
        yield text


def first_lines(path: Path) -> list[str]:
    """A sample that is large enough to show a table's layout."""
    with open_text(path) as file:
        lines = [file.readline() for _ in range(_MIN_SAMPLE_LINES)]
        lines += file.readlines(_SAMPLE_CHARACTERS)[:_SAMPLE_LINES]
    return [line for line in lines if line]


def optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise ValueError(
            f"its format needs {name}. Install the extra 'formats': pip install '.[formats]'."
        ) from None
