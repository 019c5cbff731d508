"""What every reader needs: a file's bytes or lines, unpacked, and the optional libraries."""

import bz2
import contextlib
import gzip
import importlib
import io
import itertools
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, TextIO

from numtopo.runtime.limits import check_memory

USE_NPY = "Save the numbers as .npy, which is read in parts."

_MIN_SAMPLE_LINES = 12  # However long they are.
_MORE_SAMPLE_LINES = 200
_MORE_SAMPLE_CHARACTERS = 100_000


@contextlib.contextmanager
def _open_in_zip(path: Path) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive, archive.open(_only_member(archive.namelist())) as file:
        yield file


@contextlib.contextmanager
def _open_in_tar(path: Path) -> Iterator[IO[bytes]]:
    with tarfile.open(path) as archive:
        member = _only_member(archive.getnames())
        yield archive.extractfile(member) or io.BytesIO()  # A folder has no bytes.


def _only_member(names: Sequence[str]) -> str:
    if len(names) != 1:
        raise ValueError(f"an archive must hold one file, and it holds {len(names)}. Unpack it.")
    return names[0]


def _open_zstandard(path: Path) -> Any:
    return importlib.import_module("zstandard").open(path)


# The suffixes that pandas unpacks in `read_csv`. It has no public way to open such a file for another reader.
_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstandard,
    ".zip": _open_in_zip,
    ".tar": _open_in_tar,
}


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def inner_suffix(path: Path) -> str:
    """The suffix without that of a compression: ".mtx" for "counts.MTX.gz"."""
    while is_compressed(path):
        path = path.with_suffix("")
    return path.suffix.lower()


def open_bytes(path: Path) -> contextlib.AbstractContextManager[Any]:
    """The file's content, unpacked as its suffix says."""
    if not is_compressed(path):
        return open(path, "rb")
    if Path(path.stem).suffix.lower() == ".tar":  # tarfile undoes the compression too.
        return _open_in_tar(path)
    return _OPENERS[path.suffix.lower()](path)


@contextlib.contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """For a reader that takes the whole file into memory."""
    check_memory(2 * path.stat().st_size, "The table", USE_NPY)
    with open_bytes(path) as file, io.TextIOWrapper(file, "utf-8-sig") as text:
        yield text


def first_lines(path: Path, n_skipped: int = 0) -> list[str]:
    """A sample that is large enough to show a table's layout."""
    with open_text(path) as file:
        lines = list(itertools.islice(file, n_skipped, n_skipped + _MIN_SAMPLE_LINES))
        more_lines = file.readlines(_MORE_SAMPLE_CHARACTERS)
    return lines + more_lines[:_MORE_SAMPLE_LINES]


def optional(name: str) -> Any:
    """A module that only some formats need."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise ValueError(
            f"its format needs {name}. Install the extra 'formats': pip install '.[formats]'."
        ) from None
