"""How a text table is written: its delimiter and its decimal mark."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from numtopo.io.cells import MISSING, Row, is_number
from numtopo.io.header import find_header

WHITESPACE = " "
_DELIMITERS = ("\t", ";", ",", "|", WHITESPACE)  # In order of preference.
_SEVERAL_NUMBERS = re.compile(r"[-+.]*\d[-+.\deE]*([\s;|,]+[-+.]*\d[-+.\deE]*)+")
_POINT = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Layout(NamedTuple):
    delimiter: str
    decimal: str
    n_skipped: int  # Rows above the data, the header among them.
    names: list[str] | None
    width: int


def find_layout(lines: list[str], header: bool | None, decimal: str | None) -> Layout:
    """Work out the layout from a file's first lines. ``header`` and ``decimal`` overrule it."""
    splits = {delimiter: split(lines, delimiter) for delimiter in _DELIMITERS}
    others = (cell for d in splits if d != "," for row in splits[d] for cell in row)
    if decimal == "," and any(map(_COMMA.fullmatch, others)):
        del splits[","]
    delimiter = max(splits, key=lambda d: _fitness(splits[d], d))
    rows = splits[delimiter]
    width = _usual_width(rows)
    body = [row for row in rows if len(row) == width and any(row)]
    numeric = [j for j in range(width) if _holds_numbers([row[j] for row in body[1:] or body])]
    start, names = find_header(rows, width, numeric, header, delimiter == WHITESPACE)
    if not (data := [row for row in rows[start:] if len(row) == width and any(row)]):
        raise ValueError("it has no rows of data.")
    return Layout(delimiter, decimal or decimal_mark(data, delimiter), start, names, width)


def split(lines: list[str], delimiter: str) -> list[Row]:
    if delimiter == WHITESPACE:  # Among words, a quotation mark without a partner is a letter.
        lines = [line.replace('"', "'") if line.count('"') % 2 else line for line in lines]
        lines = [line.replace("\t", " ").strip(" \n") for line in lines]
    try:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error:  # A wide row is one oversized cell under the wrong delimiter.
        return []


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for row in reversed(rows) if any(map(is_number, row)))
    widths = widths or Counter(len(row) for row in rows if any(row))
    return widths.most_common(1)[0][0] if widths else 0


def _fitness(rows: list[Row], delimiter: str) -> tuple[bool, bool, bool, float]:
    """The right delimiter cuts rows of one width, and leaves no numbers stuck together.

    Spaces come last, since names hold them too. Otherwise the most text in numbers decides.
    """
    width = _usual_width(rows)
    body = [row for row in rows if len(row) == width]
    numbers = sum(len(cell) + 1 for row in body for cell in row if is_number(cell))
    share = numbers / max(1, sum(len(cell) + 1 for row in rows for cell in row))
    regular = width > 1 and share > 0 and 2 * len(body) >= sum(map(any, rows)) - 8
    stuck = sum(any(_SEVERAL_NUMBERS.fullmatch(cell) for cell in row if not is_number(cell)) for row in body)
    return regular, 2 * stuck < len(body), delimiter != WHITESPACE, share


def _holds_numbers(cells: Row) -> bool:
    present = [cell for cell in cells if not MISSING.fullmatch(cell)]
    return 2 * sum(map(is_number, present)) > len(present)


def decimal_mark(rows: list[Row], delimiter: str) -> str:
    cells = [cell for row in rows for cell in row]
    commas = [cell for cell in cells if "," in cell and _COMMA.fullmatch(cell)]
    if len(commas) <= sum("." in cell and bool(_POINT.fullmatch(cell)) for cell in cells):
        return "."
    if delimiter != ";" and all(map(_THOUSANDS.fullmatch, commas)):
        raise ValueError(
            f"the comma in {commas[0]!r} could mark decimals or thousands. "
            "Pass --decimal , or save the file without thousands separators."
        )
    return ","
