"""Text tables, in and out."""

import csv
import warnings
from pathlib import Path
from typing import Any

from numtopo.io.cells import is_number
from numtopo.io.columns import Options, Roles, Table, distinct, split_frame
from numtopo.io.counts import without_counts
from numtopo.io.layout import WHITESPACE, Layout, find_layout
from numtopo.io.source import first_lines


def read_text(path: Path, options: Options) -> Table:
    """Read a delimited table whose layout must be found."""
    layout = find_layout(first_lines(path), options.header, options.decimal)
    try:
        frame = parse(path, layout, options.roles)
        _check_quotes(frame, layout.delimiter)
    except ValueError as error:
        if layout.delimiter not in (WHITESPACE, "\t") or "quotation mark" not in str(error):
            raise
        frame = parse(path, layout, options.roles, csv.QUOTE_NONE)  # Lists of words are written unquoted.
    while len(frame) and _is_closing_comment(frame.iloc[-1].dropna().astype(str).tolist()):
        frame = frame[:-1]
    if layout.names is None and options.header is None and not options.roles.is_matrix:
        frame = without_counts(frame)
    return split_frame(frame, layout.names and distinct(layout.names), options.roles, layout.decimal, "line")


def parse(path: Path, layout: Layout, roles: Roles, quoting: int = csv.QUOTE_MINIMAL) -> Any:
    """The cells as a data frame, indexed by line. Columns that are known to be no features stay text."""
    import pandas as pd

    names = distinct(layout.names) if layout.names else [str(j + 1) for j in range(layout.width)]
    roles = roles.given(layout.names and names)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)  # It would drop cells.
            frame = pd.read_csv(
                path,
                sep=r"\s+" if layout.delimiter == WHITESPACE else layout.delimiter,
                decimal=layout.decimal,
                quoting=quoting,
                skiprows=layout.n_skipped,
                names=range(layout.width),
                index_col=False,
                dtype={j: object for j, name in enumerate(names) if roles.is_carried(name)},
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                encoding="utf-8-sig",
            )
    except pd.errors.ParserWarning:
        raise ValueError(f"line {layout.n_skipped + 1} has more than {layout.width} cells.") from None
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("C error: ")[2]
        raise ValueError(cause.replace("EOF inside string", "a quotation mark is never closed,")) from None
    frame.index += layout.n_skipped + 1
    return frame


def _is_closing_comment(cells: list[str]) -> bool:
    return bool(cells) and cells[0].split(" ")[0] == "#" and not any(map(is_number, cells))


def _check_quotes(frame: Any, delimiter: str) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next."""
    numbers_in_a_row = max(1, frame.shape[1] - 2)
    for _, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        cells = column.dropna().astype(str)
        for line, cell in cells[cells.str.contains("\n", regex=False)].items():
            if sum(map(is_number, cell.replace("\n", delimiter).split(delimiter))) >= numbers_in_a_row:
                raise ValueError(f"a quotation mark in line {line} is not closed until several rows later.")
