"""A distance matrix in text: a square, a triangle or one run, with or without names.

Names may spell anything, so the shape decides: the reading that takes the fewest cells for names,
and leaves rows of a square's or a triangle's lengths, counts.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from numtopo.io.cells import MISSING, Row, is_integer, is_number
from numtopo.io.columns import Options, Roles, Table
from numtopo.io.layout import WHITESPACE, decimal_mark, split
from numtopo.io.source import first_lines, open_text
from numtopo.io.text import read_text
from numtopo.io.triangles import from_rows, from_run, from_table, has_diagonal

_DELIMITERS = ("\t", ";", "|", WHITESPACE, ",")  # In order of preference.
_PHYLIP_NAME_WIDTH = 10
_MAX_TITLES = 20
_LONG_COLUMN = 30  # A matrix's first lines of one number each are at most titles and a count.
_WORD = math.inf  # Stands for a cell of text among the values, as NaN does for an empty one.


class _Line(NamedTuple):
    number: int
    text: str
    name: str  # The first cell.
    values: np.ndarray  # Of all cells, the first too.


class _Dialect(NamedTuple):
    delimiter: str
    decimal: str

    def cells(self, text: str) -> Row:
        if '"' in text:
            cells = [cell for row in split([text], self.delimiter) for cell in row]
        else:
            cells = text.split(None if self.delimiter == WHITESPACE else self.delimiter)
        while cells and not cells[-1].strip():
            cells.pop()
        return cells

    def line(self, number: int, text: str, cells: Row) -> _Line:
        plain = cells
        if self.decimal == ",":
            plain = [cell.replace(".", "?").replace(",", ".") for cell in cells]
        try:
            others = np.array(plain[1:], float)
        except ValueError:
            others = np.array([_value(cell) for cell in plain[1:]])
        return _Line(number, text, cells[0].strip(), np.append(_value(plain[0]), others))


def read_distance_text(path: Path, options: Options, lower: bool) -> Table:
    """The square matrix, which carries its rows' names. With ``lower``, one run is a lower triangle."""
    roles = options.roles
    first_is_name = roles == Roles(ids=("1",))
    sample = first_lines(path)
    is_column = len(sample) > _LONG_COLUMN and all(
        is_number(text.strip()) and "," not in text for text in sample[1:]
    )
    if is_column or (roles != Roles() and not first_is_name):
        return from_table(read_text(path, options), roles, lower)
    with open_text(path) as file:
        texts = {number: text.rstrip() for number, text in enumerate(file, 1) if _has_content(text)}
    if not texts:
        raise ValueError("it has no rows of data.")
    dialect = _find_dialect(list(texts.values()), options.decimal)
    lines = [
        dialect.line(number, text, cells) for number, text in texts.items() if (cells := dialect.cells(text))
    ]
    found = (
        _as_phylip(lines, dialect, lower)
        or _as_matrix(lines, dialect, options.header, first_is_name, lower)
        or _as_run(lines, options.header, lower)
    )
    if found:
        return found
    (_, n_alike), *_ = Counter(len(line.values) for line in lines).most_common()
    if (
        2 * n_alike > len(lines) > 2
    ):  # A table: one column, a square with further columns, or one with a fault.
        return from_table(read_text(path, options), roles, lower)
    raise ValueError(_fault(lines, dialect))


def _has_content(text: str) -> bool:
    """Whether a line is neither blank nor a comment."""
    return not re.fullmatch(r'[\s,;|"]*+(#( .*)?\s*)?', text)


def _value(cell: str) -> float:
    try:
        return float(cell.rstrip(","))
    except ValueError:
        return math.nan if MISSING.fullmatch(cell.strip()) else _WORD


def _find_dialect(texts: list[str], decimal: str | None) -> _Dialect:
    """The delimiter is the one that cuts the most numbers out of the longest and the last lines."""
    probes = [text[:2000] for text in (max(texts, key=len), *texts[len(texts) // 2 :][:3], *texts[-3:])]
    splits = {d: [row for probe in probes for row in split([probe], d)] for d in _DELIMITERS}

    def n_numbers(delimiter: str) -> int:
        return sum(is_number(cell) and not cell.endswith(",") for row in splits[delimiter] for cell in row)

    others = _DELIMITERS[:-1]
    delimiter = max(others if decimal == "," and any(map(n_numbers, others)) else _DELIMITERS, key=n_numbers)
    return _Dialect(delimiter, decimal or decimal_mark(splits[delimiter], delimiter))


def _as_matrix(
    lines: list[_Line], dialect: _Dialect, header: bool | None, first_is_name: bool, lower: bool
) -> Table | None:
    """The first reading under which the rows have the lengths of a square or a triangle."""
    is_quoted = all(line.text.lstrip().startswith('"') for line in lines[-2:]) and any(
        not line.text.rstrip(",;").endswith('"') for line in lines[-2:]
    )
    is_told = first_is_name or is_quoted
    for start in _starts(lines, header):
        top = [cell.strip() for cell in dialect.cells(lines[start - 1].text)] if start else []
        is_top_plain = not start or header or _is_title(lines[start - 1])
        for has_names in (True,) if is_told else (False, True):
            names = [line.name for line in lines[start:]] if has_names else []
            rows = [_distances(line, has_names, dialect) for line in lines[start:]]
            matrix = _finite_matrix(rows, lower)
            if matrix is None:
                continue
            # A matrix with a fault in its first row or column can be a smaller one with a header or names.
            # So numbers pass for names only where something else speaks for it.
            are_names_plain = not has_names or is_told or _are_plainly_names(names)
            is_square = len(rows[0]) == len(rows[-1]) > 1 and not has_diagonal(matrix)
            if (
                (is_top_plain and are_names_plain)
                or (is_square and (is_top_plain or are_names_plain))
                or top in ([str(len(matrix))], [str(len(matrix))] * 2)
                or _repeats(top, names, len(matrix), is_square)
            ):
                corner = top[0] if len(top) > len(matrix) and top[0] else "index"
                return Table(
                    matrix, None, {corner: np.array(names, object)} if len(names) == len(matrix) else {}
                )
    return None


def _starts(lines: list[_Line], header: bool | None) -> Iterator[int]:
    """Where the rows may begin: after any titles, and after one more line of any kind as a header."""
    for start in range(min(len(lines), _MAX_TITLES)):
        if start > 1 and not _is_title(lines[start - 2]):
            return
        if start == 0 and header:
            continue
        if start > 0 and header is False and not (_is_title(lines[start - 1]) or _is_count(lines[start - 1])):
            return
        yield start


def _is_title(line: _Line) -> bool:
    n_words = np.isinf(line.values).sum()
    return bool(n_words and n_words >= np.isfinite(line.values).sum())


def _is_count(line: _Line) -> bool:
    return len(line.values) == 1 and line.name.isdecimal()


def _repeats(top: Row, names: list[str], n_points: int, is_square: bool) -> bool:
    """Whether the line above the rows lists their names. A triangle may leave out one name on each side."""
    has_number_in_corner = len(top) > n_points and is_number(top[0])
    n_shared = len(set(names) & set(top))
    return n_shared >= max(2, len(names) if is_square else len(names) - 1) and not has_number_in_corner


def _are_plainly_names(names: list[str]) -> bool:
    """Whether they are mostly words, or count the rows."""
    if all(map(is_integer, names)):
        return bool((np.diff([int(name) for name in names]) == 1).all())
    return 2 * sum(map(is_number, names)) < len(names)


def _distances(line: _Line, has_name: bool, dialect: _Dialect) -> np.ndarray:
    """A line's values without its name, and without the empty cells that pad a triangle."""
    values = line.values[1:] if has_name else line.values
    filled = ~np.isnan(values)
    if has_name and dialect.delimiter == WHITESPACE:  # The name may have several words.
        filled &= np.logical_or.accumulate(np.isfinite(values))
    places = np.flatnonzero(filled)
    return values[places[0] : places[-1] + 1] if len(places) else values[:0]


def _finite_matrix(rows: list[np.ndarray], lower: bool) -> np.ndarray | None:
    return from_rows(rows, lower) if all(np.isfinite(row).all() for row in rows) else None


def _as_phylip(lines: list[_Line], dialect: _Dialect, lower: bool) -> Table | None:
    """Below its count, PHYLIP wraps long rows, and may give the names a fixed width with spaces in it."""
    if not _is_count(lines[0]) or dialect.delimiter not in (WHITESPACE, "\t"):
        return None
    n_points = int(lines[0].name)
    is_wrapped = len(lines) > n_points + 1
    texts: list[str] = []
    for line in lines[1:]:
        if is_wrapped and texts and is_number(line.name) and (line.text[0].isspace() or "." in line.name):
            texts[-1] += " " + line.text
        else:
            texts.append(line.text)
    if len(texts) != n_points:
        return None
    for cut in (str.split, _cut_after_name):
        joined = [dialect.line(0, "", cut(text)) for text in texts]
        matrix = _finite_matrix([_distances(line, True, dialect) for line in joined], lower)
        if matrix is not None and len(matrix) == n_points:
            return Table(matrix, None, {"index": np.array([line.name for line in joined], object)})
    return None


def _cut_after_name(text: str) -> Row:
    return [text[:_PHYLIP_NAME_WIDTH], *text[_PHYLIP_NAME_WIDTH:].split()]


def _as_run(lines: list[_Line], header: bool | None, lower: bool) -> Table | None:
    """One row or one column. Ripser's lower triangle may also be wrapped anywhere."""
    n_titles = next((i for i, line in enumerate(lines) if np.isfinite(line.values).any()), len(lines))
    rows = [line.values for line in lines[n_titles or int(bool(header)) :]]
    if not rows or not all(np.isfinite(row).all() for row in rows):
        return None
    lengths = [len(row) for row in rows]
    # Wrapped lines are about equally long. Others are a triangle's rows with a fault.
    is_wrapped = lower and max(lengths) - min(lengths[:-1] or lengths) <= max(lengths) // 5
    if len(rows) == 1 or is_wrapped:
        return Table(from_run(np.concatenate(rows), lower))
    return None  # A column is a table.


def _fault(lines: list[_Line], dialect: _Dialect) -> str:
    has_names = len(lines) > 1 and 2 * sum(np.isfinite(line.values[0]) for line in lines) < len(lines)
    is_padded = sum(np.isnan(line.values).sum() for line in lines) >= max(3, len(lines) - 1)
    for line in lines[1:] if _is_title(lines[0]) else lines:
        for j in np.flatnonzero(np.isinf(line.values) if is_padded else ~np.isfinite(line.values)):
            if j > 0 or not has_names:
                cell = dialect.cells(line.text)[j].strip()
                return f"line {line.number} holds {cell!r}, which is not a plain finite number."
    counts = [str(np.isfinite(line.values).sum()) for line in lines]
    shown = ", ".join(counts if len(counts) <= 12 else [*counts[:6], "…", *counts[-6:]])
    return (
        f"its lines hold {shown} numbers, which fits no square and no triangle of distances. "
        "Pass --header if its first line holds names, and --ids 1 if its first column does."
    )
