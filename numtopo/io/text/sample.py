"""A text table's first lines, and what they show of its columns."""

from collections import Counter
from typing import NamedTuple

from numtopo.io.text.cells import Row, is_integer, is_number, is_value, is_word


class Line(NamedTuple):
    number: int  # From 1.
    cells: Row

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("#") and is_word(self.cells[0])  # "#DIV/0!" is none.


class Sample:
    """Takes the cells of a file's first lines, of which the first is line ``first_number``.

    Attributes
    ----------
    lines
        Those that are not blank.
    width
        The commonest number of cells among the lines that hold a number.
    numeric
        The places of the columns that hold more numbers than words.
    body
        The lines of that width, from the first that has a number in one of those columns.
    n_columns
        The width without the empty columns that trailing delimiters make.
    """

    def __init__(self, rows: list[Row], first_number: int) -> None:
        self.lines = [Line(number, row) for number, row in enumerate(rows, first_number) if any(row)]
        if not self.lines:
            raise ValueError("it has no rows of data.")
        with_numbers = [line.cells for line in self.lines if any(map(is_value, line.cells))]
        widths = Counter(map(len, reversed(with_numbers)))  # The lower lines win a tie.
        self.width = max(widths, key=widths.__getitem__, default=len(self.lines[0].cells))

        full_rows = [row for row in with_numbers if len(row) == self.width]
        columns = zip(*(full_rows[1:] or full_rows), strict=True)  # The first may be a header.
        self.numeric = [place for place, column in enumerate(columns) if _holds_numbers(column)]

        full_lines = [line for line in self.lines if len(line.cells) == self.width]
        # In a table with no row of numbers, the first line is taken for the header.
        first = next((i for i, line in enumerate(full_lines) if self._is_row_of_numbers(line)), 1)
        self.body = full_lines[first:]
        self.n_columns = max((filled_width(line.cells) for line in self.body), default=self.width)

    def _is_row_of_numbers(self, line: Line) -> bool:
        cells = self.numeric_cells(line.cells)
        if not any(map(is_word, cells)):
            return any(cells)  # A sign that a number is missing will do.
        return any(map(is_value, cells)) and not line.is_comment

    def numeric_cells(self, row: Row) -> Row:
        """The cells of ``row`` that lie in columns of numbers."""
        return [row[place] for place in self.numeric if place < len(row)]

    def above(self, line: Line) -> list[Line]:
        return [other for other in self.lines if other.number < line.number]

    def rows_below(self, line: Line) -> list[Row]:
        return [other.cells for other in self.body if other.number > line.number]

    def has_row_names_below(self, line: Line) -> bool:
        """Whether the first column holds words or whole numbers, all different."""
        names = [row[0] for row in self.rows_below(line)]
        fractions = [name for name in names if is_number(name) and not is_integer(name)]
        return all(names) and not fractions and len(set(names)) == len(names) > 0


def filled_width(row: Row) -> int:
    """The number of cells up to the last that is not empty."""
    return max((number for number, cell in enumerate(row, 1) if cell), default=0)


def _holds_numbers(column: tuple[str, ...]) -> bool:
    return sum(map(is_value, column)) > sum(map(is_word, column))
