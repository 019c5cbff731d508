"""What the commands write."""

import importlib.metadata
import platform
import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import numtopo
from numtopo.io.atomic import replacing
from numtopo.io.columns import Table, distinct
from numtopo.io.text import write_csv

COORDINATE = re.compile(r"z\d+")  # The name of an embedding's column.


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def versions() -> dict[str, str]:
    libraries = {name: importlib.metadata.version(name) for name in ("numpy", "numba", "scipy", "autograd")}
    return {"numtopo": numtopo.__version__, "python": platform.python_version(), **libraries}


def write_embedding(path: Path, embedding: np.ndarray, table: Table) -> None:
    """The coordinates z1, z2, …, and in a CSV file the columns that were no features after them."""
    with replacing(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, embedding)
            return
        coordinates = {f"z{j + 1}": column for j, column in enumerate(embedding.T)}
        names = distinct(
            [f"{name} (input)" if COORDINATE.fullmatch(name) else name for name in table.carried]
        )
        write_csv(file, coordinates, dict(zip(names, table.carried.values(), strict=True)))


def save_picture(path: Path, ax: Any) -> None:
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # One warning for each letter that the font lacks.
        ax.figure.savefig(file, format=path.suffix[1:] or "png")


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Columns, the first flush left and the others flush right."""
    cells = [
        header,
        *([f"{cell:.6g}" if isinstance(cell, float) else _printable(cell) for cell in row] for row in rows),
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for name, *values in cells:
        print("  ".join([name.ljust(first), *map(str.rjust, values, widths)]).rstrip())


def _printable(cell: object) -> str:
    """A name from a file must not steer the terminal."""
    return str(cell) if str(cell).isprintable() else repr(cell)


def print_scores(scores: Mapping[str, float]) -> None:
    print_table(["measure", "value"], list(scores.items()))
