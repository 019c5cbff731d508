"""Text tables, in and out."""

import csv
import gzip
import io
import itertools
import warnings
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from numtopo.io.cells import is_number
from numtopo.io.columns import Roles, Table, split_frame
from numtopo.io.layout import WHITESPACE, find_layout

_SAMPLE_LINES, _SAMPLE_CHARACTERS, _MIN_SAMPLE_LINES = 200, 100_000, 12


def read_text(path: Path, roles: Roles, header: bool | None, decimal: str | None) -> Table:
    """Read a delimited table. ``header`` and ``decimal`` overrule what the text suggests."""
    import pandas as pd

    try:
        layout = find_layout(_first_lines(path), header, decimal, roles.is_matrix)
        if not layout.first_rows:
            raise ValueError("it has no rows of data.")
        roles, width = roles.given(layout.names), len(layout.first_rows[0])
        names = layout.names or [str(j + 1) for j in range(width)]
        textual = [j for j, name in enumerate(names) if roles.is_carried(name)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)  # It would drop cells.
            frame = pd.read_csv(
                path,
                sep=r"\s+" if layout.delimiter == WHITESPACE else layout.delimiter,
                decimal=layout.decimal,
                skiprows=layout.n_skipped,
                names=range(width),
                index_col=False,
                dtype=dict.fromkeys(textual, object),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                encoding="utf-8-sig",
            )
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text. Save it as 'CSV UTF-8', or as .npy.") from None
    except pd.errors.ParserWarning:
        raise ValueError(f"line {layout.n_skipped + 1} has more than {width} cells.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"it is cut short or damaged: {error}.") from None
    frame.index += layout.n_skipped + 1
    _check_quotes(frame, layout.delimiter)
    while len(frame) and _is_closing_comment(frame.iloc[-1].dropna().astype(str).tolist()):
        frame = frame[:-1]
    return split_frame(frame, layout.names, roles, layout.decimal, "line")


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


def _first_lines(path: Path) -> list[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as file:
        lines = list(itertools.islice(file, _MIN_SAMPLE_LINES))
        return lines + file.readlines(_SAMPLE_CHARACTERS)[:_SAMPLE_LINES]


def write_csv(file: BinaryIO, numbers: Mapping[str, np.ndarray], texts: Mapping[str, np.ndarray]) -> None:
    """Write the number columns, with every digit, and then the text columns."""
    stream = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(stream)
    writer.writerow(map(_inert, [*numbers, *texts]))
    columns = [*numbers.values(), *(map(_inert, map(str, column)) for column in texts.values())]
    writer.writerows(zip(*columns, strict=True))
    stream.detach()


def _inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) and not is_number(text) else text
