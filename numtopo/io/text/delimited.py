"""Reading a delimited table with pandas."""

import csv
import warnings
from pathlib import Path
from typing import Any

from numtopo.io.columns import Options, Roles, Table, distinct, numbered_names
from numtopo.io.features import split_frame
from numtopo.io.text.cells import is_number
from numtopo.io.text.dialect import SPACES
from numtopo.io.text.layout import Layout, find_layout


class _StrayQuoteError(ValueError):
    """A quotation mark opens a cell that is not closed in its row."""


def read_text(path: Path, options: Options) -> Table:
    """Read a delimited table whose layout must be found."""
    layout = find_layout(path, options)
    try:
        frame = parse(path, layout, options.roles)
        _check_quotes(frame, layout.delimiter)
    except _StrayQuoteError:
        if layout.delimiter not in (SPACES, "\t"):
            raise
        frame = parse(path, layout, options.roles, csv.QUOTE_NONE)  # Lists of words are written unquoted.
    while len(frame) and _is_closing_comment(frame.iloc[-1]):
        frame = frame[:-1]
    header = distinct(layout.names) if layout.names else None
    return split_frame(frame, header, options.roles, layout.decimal, has_line_numbers=True)


def parse(path: Path, layout: Layout, roles: Roles, quoting: int = csv.QUOTE_MINIMAL) -> Any:
    """The cells as a data frame, indexed by line. Columns that are known to be no features stay text."""
    import pandas as pd

    header = distinct(layout.names) if layout.names else None
    roles = roles.given(header)
    names = header or numbered_names(layout.width)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)  # It would drop cells.
            frame = pd.read_csv(
                path,
                sep=r"\s+" if layout.delimiter == SPACES else layout.delimiter,
                decimal=layout.decimal,
                quoting=quoting,
                skiprows=layout.n_skipped,
                names=range(layout.width),
                index_col=False,
                dtype={place: object for place, name in enumerate(names) if roles.is_carried(name)},
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                encoding="utf-8-sig",
            )
    except pd.errors.ParserWarning:
        raise ValueError(f"line {layout.n_skipped + 1} has more than {layout.width} cells.") from None
    except pd.errors.ParserError as error:
        _, _, cause = str(error).rpartition("C error: ")
        if "EOF inside string" in cause:
            raise _StrayQuoteError(
                cause.replace("EOF inside string", "a quotation mark is never closed,")
            ) from None
        raise ValueError(cause) from None
    frame.index += layout.n_skipped + 1
    return frame


def _is_closing_comment(row: Any) -> bool:
    cells = row.dropna().astype(str).tolist()
    first_word, _, _ = " ".join(cells).partition(" ")
    return first_word == "#" and not any(map(is_number, cells))


def _check_quotes(frame: Any, delimiter: str) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next."""
    numbers_in_a_row = max(1, frame.shape[1] - 2)
    for _, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        cells = column.dropna().astype(str)
        of_several_lines = cells[cells.str.contains("\n", regex=False)]
        for line, cell in of_several_lines.items():
            pieces = cell.replace("\n", delimiter).split(delimiter)
            if sum(map(is_number, pieces)) >= numbers_in_a_row:
                raise _StrayQuoteError(
                    f"a quotation mark in line {line} is not closed until several rows later."
                )
