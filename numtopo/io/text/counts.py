"""A line that states a table's size is no point."""

import itertools
import re
from pathlib import Path

from numtopo.io.source import open_text
from numtopo.io.text.sample import Line, Sample

_DIGIT = re.compile(r"\d")


def states_size(line: Line, sample: Sample, path: Path) -> bool:
    """Whether it gives the number of rows below it: alone, beside that of the columns, or as a sparse matrix's."""
    cells = [cell for cell in line.cells if cell]
    if len(cells) > 3 or not all(cell.isdecimal() for cell in cells):
        return False
    sizes = [int(cell) for cell in cells]
    n_rows = _count_rows(path, line.number, limit=max(sizes) + 1)
    n_columns = sample.n_columns
    if len(sizes) == n_columns == 3:  # Rows, columns and entries, above each entry's row, column and value.
        indices = [(row[axis], sizes[axis]) for row in sample.rows_below(line) for axis in (0, 1)]
        return sizes[2] == n_rows > 1 and all(
            index.isdecimal() and int(index) <= size for index, size in indices
        )
    n_beside_names = n_columns - 1
    return n_rows > 1 and sizes in (
        [n_rows],
        [n_rows, n_columns],
        [n_columns, n_rows],
        [n_rows, n_beside_names],
    )


def _count_rows(path: Path, n_skipped: int, limit: int) -> int:
    """The further lines that hold a digit, up to ``limit`` of them."""
    with open_text(path) as file:
        rows = filter(_DIGIT.search, itertools.islice(file, n_skipped, None))
        return sum(1 for _ in zip(range(limit), rows, strict=False))
