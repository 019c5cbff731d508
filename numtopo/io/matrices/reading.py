"""A distance matrix in text: each of its forms is tried in turn, and if none fits, the fault is named."""

from collections import Counter
from pathlib import Path

import numpy as np

from numtopo.io.columns import Options, Roles, Table
from numtopo.io.matrices.grids import as_matrix
from numtopo.io.matrices.lines import Dialect, MatrixLine, read_lines
from numtopo.io.matrices.phylip import as_phylip
from numtopo.io.matrices.triangles import from_run, from_table
from numtopo.io.source import first_lines
from numtopo.io.text.cells import is_number
from numtopo.io.text.delimited import read_text

_LONG_COLUMN = 30  # A matrix's first lines of one number each are at most titles and a count.
_SHOWN_LENGTHS = 6  # At each end of the file.


def read_distance_text(path: Path, options: Options, lower: bool) -> Table:
    """The square matrix, which carries its rows' names. With ``lower``, one run is a lower triangle."""
    if not _chooses_columns(options.roles) and not _is_long_column(path, options):
        lines, dialect = read_lines(path, options)
        found = (
            as_phylip(lines, dialect, lower)
            or as_matrix(lines, dialect, options, lower)
            or _as_run(lines, options.header, lower)
        )
        if found:
            return found
        if not _is_table(lines):
            raise ValueError(_faulty_cell(lines, dialect) or _faulty_lengths(lines))
    return from_table(read_text(path, options), options.roles, lower)


def _chooses_columns(roles: Roles) -> bool:
    """Only a table has columns to choose. ``--ids 1`` just says that the rows have names."""
    return roles.labels is not None or roles.features is not None or tuple(roles.ids) not in ((), ("1",))


def _is_long_column(path: Path, options: Options) -> bool:
    """pandas reads one much faster."""
    texts = [text.strip() for text in first_lines(path, options.skip_lines or 0)]
    return len(texts) > _LONG_COLUMN and all(is_number(text) and "," not in text for text in texts[1:])


def _is_table(lines: list[MatrixLine]) -> bool:
    """Whether most lines are equally long: one column, a square with further columns, or one with a fault."""
    n_alike = max(Counter(len(line.values) for line in lines).values())
    return len(lines) > 2 and 2 * n_alike > len(lines)


def _as_run(lines: list[MatrixLine], header: bool | None, lower: bool) -> Table | None:
    """One row. Ripser's lower triangle may also be wrapped anywhere."""
    n_titles = next((i for i, line in enumerate(lines) if line.is_number.any()), len(lines))
    if header:
        n_titles = max(n_titles, 1)
    lines = lines[n_titles:]
    if not lines or not all(line.is_number.all() for line in lines):
        return None
    if len(lines) > 1 and not (lower and _is_wrapped(lines)):
        return None
    run = np.concatenate([line.values for line in lines])
    return Table(from_run(run, lower))


def _is_wrapped(lines: list[MatrixLine]) -> bool:
    """Wrapped lines are about equally long, but for the last. Others are a triangle's rows with a fault."""
    lengths = [len(line.values) for line in lines]
    longest = max(lengths)
    shortest = min(lengths[:-1])
    return longest - shortest <= longest // 5


def _faulty_cell(lines: list[MatrixLine], dialect: Dialect) -> str | None:
    """A message on the first cell that is neither a number, a name nor a triangle's padding."""
    n_begin_with_number = sum(line.is_number[0] for line in lines)
    has_names = len(lines) > 1 and 2 * n_begin_with_number < len(lines)
    n_empty = sum(line.is_empty.sum() for line in lines)
    is_padded = n_empty >= max(3, len(lines) - 1)
    for line in lines[1:] if lines[0].is_title else lines:
        is_faulty = line.is_word if is_padded else ~line.is_number
        if has_names:
            is_faulty[0] = False
        if is_faulty.any():
            cell = dialect.cells(line.text)[is_faulty.argmax()].strip()
            return f"line {line.number} holds {cell!r}, which is not a plain finite number."
    return None


def _faulty_lengths(lines: list[MatrixLine]) -> str:
    lengths = [str(line.is_number.sum()) for line in lines]
    if len(lengths) > 2 * _SHOWN_LENGTHS:
        lengths[_SHOWN_LENGTHS:-_SHOWN_LENGTHS] = ["…"]
    return (
        f"its lines hold {', '.join(lengths)} numbers, which fits no square and no triangle of distances. "
        "Pass --header if its first line holds names, and --ids 1 if its first column does."
    )
