"""An .npz archive's arrays, described before any is read."""

import functools
import math
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from numtopo.runtime.limits import check_memory

# What the libraries raise for a compressed file that is cut short or damaged.
DAMAGE = (zipfile.BadZipFile, EOFError, zlib.error, NotImplementedError)


class Tensor(NamedTuple):
    """An array that is described, and read only on demand."""

    shape: tuple[int, ...]
    is_float: bool
    read: Callable[[], Any]
    dtype: str = "float32"  # As NumPy spells it.


def npz_tensors(path: Path) -> dict[str, Tensor]:
    """The arrays by name. Raises ``ValueError`` if an array's header claims more than the archive holds."""
    tensors = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.filename.endswith(".npy"):
                continue
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as file:
                shape, dtype = _read_header(file)
            n_bytes = math.prod(shape) * dtype.itemsize
            if n_bytes > member.file_size and not dtype.hasobject:
                raise ValueError(
                    f"the array {name!r} claims the shape {shape} and has {member.file_size} bytes"
                )
            read = functools.partial(_read, path, member)
            tensors[name] = Tensor(shape, is_float=dtype.kind == "f", read=read, dtype=dtype.name)
    return tensors


def _read_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    version = np.lib.format.read_magic(file)
    if version == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    return shape, dtype


def _read(path: Path, member: zipfile.ZipInfo) -> np.ndarray:
    check_memory(member.file_size, f"The array {member.filename}", "Save it as .npy, which is read in parts.")
    try:
        with zipfile.ZipFile(path) as archive, archive.open(member.filename) as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        message = f"the array {member.filename} cannot be read: {error}"
        if "pickle" in str(error):
            message += ". Save text with .astype(str)"
        raise ValueError(message) from None
    except DAMAGE as error:
        raise ValueError(f"{path} is cut short or damaged: {error}.") from None
