"""An .npz archive's arrays, described before any is read."""

import functools
import math
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from numtopo.runtime.limits import check_memory

DAMAGE = (zipfile.BadZipFile, EOFError, zlib.error, NotImplementedError)


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    is_float: bool
    read: Callable[[], Any]
    dtype: str = "float32"  # As NumPy spells it.


def npz_tensors(path: Path) -> dict[str, Tensor]:
    """Raises ``ValueError`` if an array's header claims more than the archive holds."""
    tensors = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.filename.endswith(".npy"):
                continue
            with archive.open(member) as file:
                npy = np.lib.format
                header = (
                    npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
                )
                shape, _, dtype = header(file)
            name, n_bytes = member.filename.removesuffix(".npy"), math.prod(shape) * dtype.itemsize
            if n_bytes > member.file_size and not dtype.hasobject:
                raise ValueError(
                    f"the array {name!r} claims the shape {shape} and has {member.file_size} bytes"
                )
            read = functools.partial(_read, path, member)
            tensors[name] = Tensor(shape, dtype.kind == "f", read, dtype.name)
    return tensors


def _read(path: Path, member: zipfile.ZipInfo) -> np.ndarray:
    check_memory(member.file_size, f"The array {member.filename}", "Save it as .npy, which is read in parts.")
    try:
        with zipfile.ZipFile(path) as archive, archive.open(member.filename) as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        advice = ". Save text with .astype(str)" * ("pickle" in str(error))
        raise ValueError(f"the array {member.filename} cannot be read: {error}{advice}") from None
    except DAMAGE as error:
        raise ValueError(f"{path} is cut short or damaged: {error}.") from None
