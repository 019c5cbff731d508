"""A text table's delimiter and decimal mark."""

import csv
import re

from numtopo.io.text.cells import Row, is_value

SPACES = " "  # As a delimiter, any run of spaces and tabs.

_SEVERAL_NUMBERS = re.compile(r"[-+.]*\d[-+.\deE]*([\s;|,]+[-+.]*\d[-+.\deE]*)+")
_WITH_POINT = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_WITH_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_QUOTED_WITH_COMMA = re.compile(f'"{_WITH_COMMA.pattern}"')
_LIKE_A_FRACTION = re.compile(r",0\d|^-0,")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def split(lines: list[str], delimiter: str) -> list[Row]:
    """Each line's cells, without the spaces round them."""
    if delimiter == SPACES:
        lines = [_plainly_spaced(line) for line in lines]
    try:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error:  # A wide row is one oversized cell under the wrong delimiter.
        return []


def _plainly_spaced(line: str) -> str:
    if line.count('"') % 2:  # Among words, a quotation mark without a partner is a letter.
        line = line.replace('"', "'")
    return line.replace("\t", " ").strip(" \n")


def find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The mark that cuts out the most numbers, or spaces if they make sense of over twice as many lines."""
    marks = ["\t", ";", "|", ","]  # The first wins a tie.
    if decimal == "," and not _QUOTED_WITH_COMMA.search("".join(lines)):
        marks.remove(",")
    if all(";" in line for line in lines if "," in line) and _n_cut_out(split(lines, ";")):
        marks = [mark for mark in marks if mark != ","]  # They are within numbers such as 1.234,5.
    mark = max(marks, key=lambda mark: _n_cut_out(split(lines, mark)))
    if _n_sensible(split(lines, SPACES)) > 2 * _n_sensible(split(lines, mark)):
        return SPACES
    if mark == "," and decimal is None:
        _refuse_lone_commas(lines)
    return mark


def _n_cut_out(rows: list[Row]) -> int:
    return sum(is_value(cell) for row in rows if len(row) > 1 for cell in row)


def _n_sensible(rows: list[Row]) -> int:
    """How many rows hold a number, and no cell in which several are left together."""
    with_numbers = [row for row in rows if any(map(is_value, row))]
    return sum(not any(map(_is_several_numbers, row)) for row in with_numbers)


def _is_several_numbers(cell: str) -> bool:
    return not is_value(cell) and _SEVERAL_NUMBERS.fullmatch(cell) is not None


def _refuse_lone_commas(lines: list[str]) -> None:
    """Two columns of integers are far commoner than one of decimal commas, so it takes a hint to doubt them."""
    with_comma = [line.strip() for line in lines if "," in line]
    has_lone_cell = any(line.strip() and "," not in line and not line.startswith("#") for line in lines)
    suggests_one_column = has_lone_cell or any(map(_LIKE_A_FRACTION.search, with_comma))
    if suggests_one_column and all(map(_WITH_COMMA.fullmatch, with_comma)):
        raise ValueError(
            f"a line such as {with_comma[0]!r} could be one number or two. "
            "Pass --decimal , if it is one, or --decimal . if it is two."
        )


def find_decimal_mark(rows: list[Row], delimiter: str) -> str:
    """The mark that more of the numbers have."""
    cells = [cell for row in rows for cell in row]
    with_comma = list(filter(_WITH_COMMA.fullmatch, cells))
    with_point = list(filter(_WITH_POINT.fullmatch, cells))
    if len(with_comma) <= len(with_point):
        return "."
    if delimiter != ";" and all(map(_THOUSANDS.fullmatch, with_comma)):
        raise ValueError(
            f"the comma in {with_comma[0]!r} could mark decimals or thousands. "
            "Pass --decimal , or save the file without thousands separators."
        )
    return ","
