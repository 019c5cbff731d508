"""Where the table is in a text file: its delimiter, its decimal mark and its header."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

WHITESPACE = " "
_DELIMITERS = ("\t", ";", ",", "|", WHITESPACE)  # In order of preference.
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SEVERAL_NUMBERS = re.compile(r"[-+.]*\d[-+.\deE]*([\s;|,]+[-+.]*\d[-+.\deE]*)+")
_POINT = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
MISSING = re.compile(r"|[-–—?.]+|#.*[!?]|#?n/?a|[-+]?nan|null|none|missing|[-+]?inf(inity)?", re.I)

Row = list[str]


class Layout(NamedTuple):
    delimiter: str
    decimal: str
    n_skipped: int  # Rows above the data, the header among them.
    names: list[str] | None
    first_rows: list[Row]


def find_layout(lines: Sequence[str], header: bool | None, decimal: str | None) -> Layout:
    """Work out the layout from a file's first lines. ``header`` and ``decimal`` overrule it."""
    splits = {delimiter: _split(lines, delimiter) for delimiter in _DELIMITERS}
    delimiter = max(splits, key=lambda d: _fitness(splits[d], d))
    rows = splits[delimiter]
    width = _usual_width(rows)
    body = [row for row in rows if len(row) == width and any(row)]
    numeric = [j for j in range(width) if _holds_numbers([row[j] for row in body[1:] or body])]
    start, names = _find_header(rows, width, numeric, header, delimiter == WHITESPACE)
    data = [row for row in rows[start:] if len(row) == width and any(row)]
    return Layout(
        delimiter, decimal or _decimal_mark(data, delimiter), start, names and distinct(names), data
    )


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _split(lines: Sequence[str], delimiter: str) -> list[Row]:
    if delimiter == WHITESPACE:
        lines = [line.replace("\t", " ").strip() for line in lines]
    try:
        return [
            [cell.strip() for cell in row]
            for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        ]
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


def _find_header(
    rows: list[Row], width: int, numeric: list[int], header: bool | None, spaced: bool
) -> tuple[int, list[str] | None]:
    """The number of the first row of data, and the columns' names."""

    def is_data(row: Row) -> bool:
        if spaced and row and row[0].startswith("#"):
            return False
        cells = [row[j] for j in numeric if j < len(row) and row[j]]
        values = sum(is_number(cell) or bool(MISSING.fullmatch(cell)) for cell in cells)
        return values > 0 if len(row) == width else bool(row) and is_number(row[0])

    first = next((i for i, row in enumerate(rows) if is_data(row)), len(rows))
    titles = {i: names for i in range(first) if (names := _as_names(rows[i], width))}
    if titles and header is not False:
        # With spaces a title can have any number of cells. Otherwise, what follows a header is data.
        full = [i for i in titles if len(rows[i]) == width and all(rows[i][1:]) and not spaced]
        line = min(full) if full else max(titles)
        return line + 1, titles[line]
    if first == len(rows):
        return 0, None
    below = [row for row in rows[first + 1 :] if len(row) == width]
    if header or (header is None and _is_numbered_header(rows[first], below, numeric, first)):
        return first + 1, _as_names(rows[first], width)
    return first, None


def _as_names(row: Row, width: int) -> Row | None:
    """``row`` as a header, if it is not a title. R leaves out the name of its index column."""
    if row and row[0].startswith("#") and not MISSING.fullmatch(row[0]):  # As NumPy writes it.
        first = row[0].lstrip("# ")
        row = [first, *row[1:]] if first or len(row) == width else row[1:]
    n_named = sum(map(bool, row))
    if len(row) not in (width, width - 1) or n_named == 0 or (n_named == 1 < width and not row[-1]):
        return None
    if len(row) == 1 < width and " " in row[0]:
        return None
    return [""] * (width - len(row)) + row


def distinct(header: Row) -> Row:
    """Names for the unnamed columns, of which the first is an index, and for the repeated ones."""
    names = [name or (f"column {j + 1}" if j else "index") for j, name in enumerate(header)]
    seen: Counter[str] = Counter()
    for j, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            names[j] = f"{name} ({seen[name]})"
    return names


def _is_numbered_header(row: Row, below: list[Row], numeric: list[int], line: int) -> bool:
    """Whether a first row that holds numbers is a header. In doubt this raises."""
    numbers = [cell for cell in row if is_number(cell)]
    counts_columns = numbers == [str(j) for j in range(len(numbers))]
    cells = [row[j] for j in numeric if j < len(row)]
    words = [cell for cell in cells if not is_number(cell) and not MISSING.fullmatch(cell)]
    rest = [other[j] for other in below for j in numeric if j < len(row) and is_number(row[j])]
    whole = all(cell.isdigit() for cell in numbers)
    unlike_rest = whole and 2 * sum(not cell.lstrip("-").isdigit() for cell in rest) > len(rest)
    if counts_columns and numbers and (unlike_rest or words or not row[0] or len(numbers) > 4):
        return True  # As pandas names the columns of an array.
    rising = len(numbers) > 2 and whole and all(int(a) < int(b) for a, b in itertools.pairwise(numbers))
    if words or (rising and unlike_rest) or (counts_columns and len(numbers) > 2):
        raise ValueError(
            f"line {line + 1} could be a header or data ({', '.join(map(repr, (words or numbers)[:3]))} "
            "stands above numbers). Pass --header or --no-header."
        )
    return False


def _decimal_mark(rows: list[Row], delimiter: str) -> str:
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
