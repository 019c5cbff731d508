"""A square or a triangle in text, with or without names.

Names may spell anything, so the shape decides: the reading that takes the fewest cells for names,
and leaves rows of a square's or a triangle's lengths, counts.
"""

from collections.abc import Iterator

import numpy as np

from numtopo.io.columns import Options, Table, names_no_feature
from numtopo.io.matrices.lines import Dialect, MatrixLine
from numtopo.io.matrices.triangles import from_rows, has_diagonal
from numtopo.io.text.cells import Row, is_integer, is_number

_MAX_TITLES = 20


def as_matrix(lines: list[MatrixLine], dialect: Dialect, options: Options, lower: bool) -> Table | None:
    """The first reading under which the rows have the lengths of a square or a triangle."""
    surely_has_names = bool(options.roles.ids) or _quotes_only_names(lines)
    if not surely_has_names and not options.header:
        _refuse_text_in_corner(lines)
    for start in _starts(lines, options):
        top = [cell.strip() for cell in dialect.cells(lines[start - 1].text)] if start else []
        is_top_plain = start == 0 or bool(options.header) or lines[start - 1].is_title
        for has_names in (True,) if surely_has_names else (False, True):
            names = [line.name for line in lines[start:]] if has_names else []
            rows = [dialect.distances(line, has_names) for line in lines[start:]]
            matrix = from_rows(rows, lower)
            if matrix is None:
                continue
            # A matrix with a fault in its first row or column can be a smaller one with a header or names.
            # So numbers pass for names only where something else speaks for it.
            are_names_plain = not has_names or surely_has_names or _are_plainly_names(names)
            is_square = len(rows[0]) == len(rows[-1]) > 1 and not has_diagonal(matrix)
            if (
                (is_top_plain and are_names_plain)
                or (is_square and (is_top_plain or are_names_plain))
                or _states_size(top, len(matrix))
                or _repeats_names(top, names, len(matrix), is_square)
            ):
                return _with_names(matrix, names, top)
    return None


def _quotes_only_names(lines: list[MatrixLine]) -> bool:
    """Whether the last lines begin in quotation marks and do not all end in them, as R writes its rows."""
    texts = [line.text for line in lines[-2:]]
    begin_quoted = all(text.lstrip().startswith('"') for text in texts)
    end_quoted = all(text.rstrip(",;").endswith('"') for text in texts)
    return begin_quoted and not end_quoted


def _refuse_text_in_corner(lines: list[MatrixLine]) -> None:
    """A square whose first cell is spoilt looks just like a smaller one whose points are named by numbers."""
    side = len(lines[-1].values)
    square = lines[-side:]
    if side < 2 or [len(line.values) for line in square] != [side] * side:
        return
    first, *others = square
    is_corner_text = bool(first.name) and not first.is_number[0] and not names_no_feature(first.name)
    if is_corner_text and first.is_number[1:].all() and all(line.is_number.all() for line in others):
        raise ValueError(
            f"line {first.number} begins with {first.name!r}, and all other cells are numbers. Correct that cell, "
            "or pass --header if the first row and column name the points."
        )


def _starts(lines: list[MatrixLine], options: Options) -> Iterator[int]:
    """Where the rows may begin: after any titles, and after one more line of any kind as a header."""
    if not options.header:
        yield 0
    max_titles = _MAX_TITLES if options.skip_lines is None else 0
    for start, top in enumerate(lines[:-1][: max_titles + 1], 1):
        if options.header is False and not top.is_title and not top.is_count:
            return
        yield start
        if not top.is_title:
            return


def _are_plainly_names(names: list[str]) -> bool:
    """Whether they are mostly words, or count the rows."""
    if all(map(is_integer, names)):
        steps = np.diff([int(name) for name in names])
        return bool((steps == 1).all())
    return 2 * sum(map(is_number, names)) < len(names)


def _states_size(top: Row, n_points: int) -> bool:
    size = str(n_points)
    return top in ([size], [size, size])


def _repeats_names(top: Row, names: list[str], n_points: int, is_square: bool) -> bool:
    """Whether the line above the rows lists their names. A triangle may leave out one name on each side."""
    has_number_in_corner = len(top) > n_points and is_number(top[0])
    n_shared = len(set(names) & set(top))
    n_needed = len(names) if is_square else len(names) - 1
    return n_shared >= max(2, n_needed) and not has_number_in_corner


def _with_names(matrix: np.ndarray, names: list[str], top: Row) -> Table:
    """The names are carried if each point has one, under the header's corner or as "index"."""
    if len(names) != len(matrix):
        return Table(matrix)
    corner = top[0] if len(top) > len(matrix) else ""
    return Table(matrix, carried={corner or "index": np.array(names, object)})
