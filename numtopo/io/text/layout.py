"""How a text table is written. Each option replaces one guess, and where a guess would be unsafe, this raises."""

from pathlib import Path
from typing import NamedTuple

from numtopo.io.columns import Options
from numtopo.io.source import first_lines
from numtopo.io.text.cells import Row, is_number
from numtopo.io.text.counts import states_size
from numtopo.io.text.dialect import find_decimal_mark, find_delimiter, split
from numtopo.io.text.header import find_top, is_header, names_in
from numtopo.io.text.sample import Line, Sample, filled_width


class Layout(NamedTuple):
    delimiter: str
    decimal: str
    n_skipped: int  # Lines above the data, the header among them.
    names: list[str] | None
    width: int


def find_layout(path: Path, options: Options) -> Layout:
    n_titles = options.skip_lines or 0
    lines = first_lines(path, n_titles)
    delimiter = find_delimiter(lines, options.decimal)
    sample = Sample(split(lines, delimiter), first_number=n_titles + 1)
    top = find_top(sample, delimiter, options.header) if options.skip_lines is None else sample.lines[0]
    n_skipped, names = _read_top(top, sample, path, options)
    rows = [line.cells for line in sample.lines if line.number > n_skipped]
    if not rows:
        raise ValueError("it has no rows of data.")
    decimal = options.decimal or find_decimal_mark(rows, delimiter)
    return Layout(delimiter, decimal, n_skipped, names, sample.width)


def _read_top(top: Line, sample: Sample, path: Path, options: Options) -> tuple[int, Row | None]:
    """The table's first line is its size, a header or a point. Returns the lines to skip, and the names."""
    if options.header is None and not options.roles.is_matrix and states_size(top, sample, path):
        if filled_width(top.cells) < sample.n_columns:
            return top.number, None
        raise ValueError(
            f"line {top.number} could be a point, or count the rows below it. "
            "Pass --no-header if it is a point, or --header to skip it."
        )
    has_header = is_header(top, sample) if options.header is None else options.header
    if not has_header:
        _refuse_lost_points(top, sample, path)
        return top.number - 1, None
    names = names_in(top, sample)
    if names is None:
        raise ValueError(f"line {top.number} is no header for the {sample.n_columns} columns below it.")
    return top.number, names


def _refuse_lost_points(top: Line, sample: Sample, path: Path) -> None:
    """With no header between them and the data, numbers in a title could be a damaged row."""
    for line in sample.above(top):
        if any(map(is_number, line.cells)) and not line.is_comment and not states_size(line, sample, path):
            raise ValueError(
                f"line {line.number} holds numbers, and does not fit the {sample.n_columns} columns below it. "
                f"Correct it, or pass --skip-lines {top.number - 1} if it is a title, "
                "or --header if it names all columns but the first."
            )
