"""The lines of a distance matrix in text, cut into cells and read as numbers."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from numtopo.io.columns import Options
from numtopo.io.source import open_text
from numtopo.io.text.cells import MISSING, Row, is_number
from numtopo.io.text.dialect import SPACES, find_decimal_mark, split

_DELIMITERS = ("\t", ";", "|", SPACES, ",")  # The first wins a tie.
_PROBED_CHARACTERS = 2000
_BLANK_OR_COMMENT = re.compile(r'[\s,;|"]*+(#( .*)?\s*)?')

# Among a line's values, these stand for the cells that are no numbers.
_WORD = math.inf
_EMPTY = math.nan


class MatrixLine(NamedTuple):
    number: int  # From 1.
    text: str
    name: str  # The first cell.
    values: np.ndarray  # Of all cells, the first too.

    @property
    def is_number(self) -> np.ndarray:
        return np.isfinite(self.values)

    @property
    def is_word(self) -> np.ndarray:
        return np.isinf(self.values)

    @property
    def is_empty(self) -> np.ndarray:
        """Signs like NA count as empty."""
        return np.isnan(self.values)

    @property
    def is_title(self) -> bool:
        """Whether it has words, and no more numbers than those."""
        return bool(self.is_word.any() and self.is_word.sum() >= self.is_number.sum())

    @property
    def is_count(self) -> bool:
        return len(self.values) == 1 and self.name.isdecimal()


class Dialect(NamedTuple):
    delimiter: str
    decimal: str

    def cells(self, text: str) -> Row:
        """A line's cells, without the empty ones at its end."""
        if '"' in text:
            cells = [cell for row in split([text], self.delimiter) for cell in row]
        elif self.delimiter == SPACES:
            cells = text.split()
        else:
            cells = text.split(self.delimiter)
        while cells and not cells[-1].strip():
            cells.pop()
        return cells

    def line(self, number: int, text: str, cells: Row) -> MatrixLine:
        name = cells[0].strip()
        if self.decimal == ",":  # Then a point spoils a number.
            cells = [cell.replace(".", "?").replace(",", ".") for cell in cells]
        try:
            others = np.array(cells[1:], float)  # Much faster than one by one.
        except ValueError:
            others = np.array([_value(cell) for cell in cells[1:]])
        return MatrixLine(number, text, name, np.append(_value(cells[0]), others))

    def distances(self, line: MatrixLine, has_name: bool) -> np.ndarray:
        """A line's values without its name, and without the empty cells that pad a triangle."""
        values = line.values[1:] if has_name else line.values
        is_filled = ~np.isnan(values)
        if has_name and self.delimiter == SPACES:  # The name may have several words.
            is_past_name = np.logical_or.accumulate(np.isfinite(values))
            is_filled &= is_past_name
        places = np.flatnonzero(is_filled)
        if not len(places):
            return values[:0]
        return values[places[0] : places[-1] + 1]


def read_lines(path: Path, options: Options) -> tuple[list[MatrixLine], Dialect]:
    """The file's lines that are neither skipped, blank nor comments."""
    n_skipped = options.skip_lines or 0
    texts = {}
    with open_text(path) as file:
        for number, text in enumerate(file, 1):
            if number > n_skipped and not _BLANK_OR_COMMENT.fullmatch(text):
                texts[number] = text.rstrip()
    if not texts:
        raise ValueError("it has no rows of data.")
    dialect = _find_dialect(list(texts.values()), options.decimal)
    lines = []
    for number, text in texts.items():
        cells = dialect.cells(text)
        if cells:
            lines.append(dialect.line(number, text, cells))
    return lines, dialect


def _value(cell: str) -> float:
    try:
        return float(cell.rstrip(","))
    except ValueError:
        return _EMPTY if MISSING.fullmatch(cell.strip()) else _WORD


def _find_dialect(texts: list[str], decimal: str | None) -> Dialect:
    """The delimiter is the one that cuts the most numbers out of the longest, the middle and the last lines."""
    middle = len(texts) // 2
    probes = [max(texts, key=len), *texts[middle : middle + 3], *texts[-3:]]

    def probed_rows(delimiter: str) -> list[Row]:
        return [row for probe in probes for row in split([probe[:_PROBED_CHARACTERS]], delimiter)]

    def n_numbers(delimiter: str) -> int:
        return sum(is_number(cell) for row in probed_rows(delimiter) for cell in row)

    counts = {delimiter: n_numbers(delimiter) for delimiter in _DELIMITERS}
    if decimal == "," and any(count for delimiter, count in counts.items() if delimiter != ","):
        del counts[","]
    best = max(counts, key=counts.__getitem__)
    return Dialect(best, decimal or find_decimal_mark(probed_rows(best), best))
