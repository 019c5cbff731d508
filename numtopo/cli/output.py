"""What the commands print and draw. Results go to standard output, and messages to standard error."""

import importlib.metadata
import platform
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numtopo
from numtopo.io.archive import to_json
from numtopo.io.atomic import replacing

_LIBRARIES = ("numpy", "numba", "scipy", "autograd")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def versions() -> dict[str, str]:
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {"numtopo": numtopo.__version__, "python": platform.python_version(), **libraries}


def save_picture(path: Path, ax: Any) -> None:
    """Save the figure of ``ax``, in the format that the suffix names."""
    image_format = path.suffix.removeprefix(".") or "png"
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # One warning for each letter that the font lacks.
        ax.figure.savefig(file, format=image_format)


def print_json(result: Any) -> None:
    print(to_json(result, indent=2))


def print_scores(scores: Mapping[str, float]) -> None:
    print_table(["measure", "value"], list(scores.items()))


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Columns, the first flush left and the others flush right."""
    lines = [list(header)]
    lines += [[_as_text(cell) for cell in row] for row in rows]
    columns = zip(*lines, strict=True)
    name_width, *value_widths = (max(map(len, column)) for column in columns)
    for name, *values in lines:
        cells = [name.ljust(name_width)]
        cells += [value.rjust(width) for value, width in zip(values, value_widths, strict=True)]
        print("  ".join(cells).rstrip())


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}"
    if str(cell).isprintable():
        return str(cell)
    return repr(cell)  # A name from a file must not steer the terminal.
