"""numtopo's own files: an .npz archive of arrays with a versioned JSON description."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import numtopo
from numtopo.io.atomic import replacing
from numtopo.io.npz import DAMAGE, npz_tensors

DESCRIPTION = "numtopo.json"


def to_json(value: Any, **options: Any) -> str:
    """JSON that also takes NumPy's scalars and arrays, and ranges."""
    return json.dumps(value, default=lambda other: np.asarray(other).tolist(), **options)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(to_json(value, indent=2).encode() + b"\n")


def write_archive(
    path: str | os.PathLike[str],
    kind: str,
    version: int,
    description: dict[str, Any],
    arrays: Mapping[str, Any],
) -> None:
    header = {"kind": kind, "format_version": version, "numtopo": numtopo.__version__}
    members: dict[str, Any] = {DESCRIPTION: np.array(to_json(header | description).encode()), **arrays}
    with replacing(path) as file:
        np.savez(file, **members)


def read_archive(
    path: str | os.PathLike[str], kind: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            raise ValueError(f"{path} is not a numtopo {kind} file: it is no .npz archive.")
    try:
        tensors = npz_tensors(Path(path))
        description = json.loads(tensors.pop(DESCRIPTION).read().item()) if DESCRIPTION in tensors else {}
        ours = description.get("kind") == kind
        readable = ours and description["format_version"] <= newest_version
        arrays = {name: tensor.read() for name, tensor in tensors.items() if readable}
    except (*DAMAGE, ValueError, OSError) as error:
        raise ValueError(f"{path} is cut short or damaged: {error}.") from None
    if not ours:
        raise ValueError(f"{path} is not a numtopo {kind} file: it is an archive of something else.")
    if not readable:
        raise ValueError(
            f"{path} is from a newer release, numtopo {description.get('numtopo')}: its format is "
            f"{description['format_version']}, and this one reads up to {newest_version}. Upgrade numtopo."
        )
    return description, arrays
