"""PHYLIP's distance matrix: a count, and then each point's name with its row."""

import numpy as np

from numtopo.io.columns import Table
from numtopo.io.matrices.lines import Dialect, MatrixLine
from numtopo.io.matrices.triangles import from_rows
from numtopo.io.text.cells import Row, is_number
from numtopo.io.text.dialect import SPACES

_NAME_WIDTH = 10


def as_phylip(lines: list[MatrixLine], dialect: Dialect, lower: bool) -> Table | None:
    """Long rows may be wrapped, and the names may have a fixed width with spaces in it."""
    count, *below = lines
    if not count.is_count or dialect.delimiter not in (SPACES, "\t"):
        return None
    n_points = int(count.name)
    texts = _unwrapped(below) if len(below) > n_points else [line.text for line in below]
    if len(texts) != n_points:
        return None
    for cut in (str.split, _cut_after_name):
        rows = [dialect.line(count.number, text, cut(text)) for text in texts]
        matrix = from_rows([dialect.distances(row, has_name=True) for row in rows], lower)
        if matrix is not None and len(matrix) == n_points:
            names = np.array([row.name for row in rows], object)
            return Table(matrix, carried={"index": names})
    return None


def _unwrapped(lines: list[MatrixLine]) -> list[str]:
    """A line goes on from the one above if it begins with a fraction, or with an indented number."""
    texts: list[str] = []
    for line in lines:
        is_indented = line.text[0].isspace()
        goes_on = is_number(line.name) and (is_indented or "." in line.name)
        if texts and goes_on:
            texts[-1] += " " + line.text
        else:
            texts.append(line.text)
    return texts


def _cut_after_name(text: str) -> Row:
    return [text[:_NAME_WIDTH], *text[_NAME_WIDTH:].split()]
