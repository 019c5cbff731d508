"""numtopo's own files: an .npz archive of arrays with a versioned JSON description."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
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
    """``kind`` is a word such as "model", and ``version`` that of the kind's format."""
    header = {"kind": kind, "format_version": version, "numtopo": numtopo.__version__}
    text = to_json(header | description)
    members: dict[str, Any] = {DESCRIPTION: np.array(text.encode()), **arrays}
    with replacing(path) as file:
        np.savez(file, **members)


def read_archive(
    path: str | os.PathLike[str], kind: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The description and the arrays. A file of another kind, or of a newer version, is a ``ValueError``."""
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            raise ValueError(f"{path} is not a numtopo {kind} file: it is no .npz archive.")
    description = {}
    with _reporting_damage(path):
        tensors = npz_tensors(Path(path))
        if DESCRIPTION in tensors:
            text = tensors.pop(DESCRIPTION).read().item()
            description = json.loads(text)
    if description.get("kind") != kind:
        raise ValueError(f"{path} is not a numtopo {kind} file: it is an archive of something else.")
    if description["format_version"] > newest_version:
        raise ValueError(
            f"{path} is from a newer release, numtopo {description.get('numtopo')}: its format is "
            f"{description['format_version']}, and this one reads up to {newest_version}. Upgrade numtopo."
        )
    with _reporting_damage(path):
        arrays = {name: tensor.read() for name, tensor in tensors.items()}
    return description, arrays


@contextlib.contextmanager
def _reporting_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, ValueError, OSError) as error:
        raise ValueError(f"{path} is cut short or damaged: {error}.") from None
