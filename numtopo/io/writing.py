"""The tables that numtopo writes. ``read_table`` reads each of them again."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from numtopo.io.atomic import replacing
from numtopo.io.columns import Table, distinct
from numtopo.io.formats import EMBEDDING_SUFFIXES
from numtopo.io.text.cells import is_number

COORDINATE = re.compile(r"z\d+")  # The name of an embedding's column.

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # A spreadsheet runs a cell that begins like this.
_ALSO_CSV = (".txt", "")


def check_embedding_suffix(name: str, path: Path) -> None:
    """Refuse a ``path`` whose suffix promises a format that ``write_embedding`` does not write."""
    if path.suffix.lower() not in (*EMBEDDING_SUFFIXES, *_ALSO_CSV):
        raise ValueError(f"{name} must be a .csv or an .npy file, not {path.suffix}.")


def write_embedding(path: Path, embedding: np.ndarray, table: Table) -> None:
    """The coordinates z1, z2, …, and in a CSV file the table's columns that were no features after them."""
    with replacing(path) as file:
        if path.suffix.lower() == ".npy":
            np.save(file, embedding)
            return
        coordinates = {f"z{number}": column for number, column in enumerate(embedding.T, 1)}
        names = distinct([_unlike_a_coordinate(name) for name in table.carried])
        carried = dict(zip(names, table.carried.values(), strict=True))
        write_csv(file, coordinates, carried)


def _unlike_a_coordinate(name: str) -> str:
    return f"{name} (input)" if COORDINATE.fullmatch(name) else name


def write_phases(path: Path, phases: Sequence[np.ndarray], table: Table) -> None:
    """Each row's number, its phase in each loop or else an empty cell, and the columns that were no features."""
    numbers = {"row": np.arange(1, table.features.shape[0] + 1)}
    for number, phase in enumerate(phases, 1):
        numbers[f"phase{number}"] = np.where(np.isnan(phase), None, phase)  # type: ignore[call-overload]
    _write_beside(path, numbers, table.carried)


def write_cycles(path: Path, cycles: Sequence[np.ndarray], table: Table) -> None:
    """The rows that form each loop, in order and counted from 1, with their columns that were no features."""
    rows = np.concatenate([np.empty(0, int), *cycles])
    loop_numbers = np.repeat(np.arange(1, len(cycles) + 1), [len(cycle) for cycle in cycles])
    carried = {name: column[rows] for name, column in table.carried.items()}
    _write_beside(path, {"loop": loop_numbers, "row": rows + 1}, carried)


def _write_beside(path: Path, numbers: Mapping[str, np.ndarray], carried: Mapping[str, np.ndarray]) -> None:
    names = distinct([f"{name} (input)" if name in numbers else name for name in carried])
    with replacing(path) as file:
        write_csv(file, numbers, dict(zip(names, carried.values(), strict=True)))


def write_csv(file: BinaryIO, numbers: Mapping[str, np.ndarray], texts: Mapping[str, np.ndarray]) -> None:
    """Write the number columns, with every digit, and then the text columns."""
    stream = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(stream)
    writer.writerow(map(_inert, [*numbers, *texts]))
    text_columns = [map(_inert, column) for column in texts.values()]
    writer.writerows(zip(*numbers.values(), *text_columns, strict=True))
    stream.detach()  # The file stays open, for its owner to close.


def _inert(cell: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    text = str(cell)
    if text.startswith(_FORMULA_STARTS) and not is_number(text):
        return "'" + text
    return text


def original_text(cell: str) -> str:
    """A written cell without the apostrophe that kept it from being a formula."""
    if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS):
        return cell[1:]
    return cell
