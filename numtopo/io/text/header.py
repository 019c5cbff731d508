"""Where a text table begins below its titles, and whether its first line is a header.

``--skip-lines`` answers the first question, and ``--header`` or ``--no-header`` the second.
"""

from numtopo.io.text.cells import Row, is_integer, is_value
from numtopo.io.text.dialect import SPACES
from numtopo.io.text.number_rows import is_surely_names, may_be_names
from numtopo.io.text.sample import Line, Sample, filled_width


def find_top(sample: Sample, delimiter: str, header: bool | None) -> Line:
    """The table's first line: the last line of words that fits its columns, or else its first row of numbers."""
    if not sample.body:
        raise ValueError("it has no rows of data.")
    first_row = sample.body[0]
    above = sample.above(first_row)
    of_words = [line for line in above if _is_line_of_names(line, sample)]
    if header is False:  # Then a full line of words is data.
        full = [line for line in of_words if len(line.cells) == sample.width and not line.is_comment]
        return full[-1] if full else first_row
    if of_words:
        _refuse_rival_headers(of_words[-1], sample, delimiter)
        return of_words[-1]
    if header and above:
        return _header_of_numbers(above[-1], first_row, sample)
    return first_row


def _header_of_numbers(previous: Line, first_row: Line, sample: Sample) -> Line:
    """The user says that there is a header, and no line of words fits. R's would be one cell short."""
    if names_in(previous, sample):
        return previous
    is_plain_title = previous.is_comment or filled_width(previous.cells) == 1
    if is_plain_title or may_be_names(first_row, sample):
        return first_row
    raise ValueError(
        f"line {previous.number} is no header for the {sample.n_columns} columns below it. "
        f"Pass --skip-lines {previous.number} if it is a title."
    )


def _refuse_rival_headers(line: Line, sample: Sample, delimiter: str) -> None:
    """A title can look like a header, and so can the row of units or of errors below a header."""

    def names_every_column(other: Line) -> bool:
        if delimiter == SPACES:  # Any title with the right number of words would seem to.
            return False
        names = other.cells[: sample.n_columns]
        return len(names) == sample.n_columns and all(names[1:])  # An index may have no name.

    for upper in sample.above(line):
        if upper.number == line.number - 1 and not upper.is_comment and names_every_column(upper):
            raise _two_headers(upper, line)
    if not names_every_column(line) and may_be_names(sample.body[0], sample):
        raise _two_headers(line, sample.body[0])


def _two_headers(upper: Line, lower: Line) -> ValueError:
    return ValueError(
        f"line {upper.number} ({_shown(upper)}) or line {lower.number} ({_shown(lower)}) could be its header. "
        f"Pass --header with --skip-lines {upper.number - 1} for the first, or {lower.number - 1} for the second."
    )


def is_header(top: Line, sample: Sample) -> bool:
    """Whether the table's first line holds names. In doubt, this raises."""
    if _is_line_of_names(top, sample):
        # One word above two columns of numbers is a title, or R's name for the second.
        is_lone_word = filled_width(top.cells) == 1 < sample.n_columns
        if not (is_lone_word and is_integer(sample.body[0].cells[0])):
            return True
    elif is_surely_names(top, sample):
        return True
    elif not may_be_names(top, sample):
        return False
    raise ValueError(
        f"line {top.number} ({_shown(top)}) may or may not be a header. Pass --header or --no-header."
    )


def names_in(line: Line, sample: Sample) -> Row | None:
    """A name for each column, which may be empty, or None if the line does not fit the columns."""
    names = line.cells
    if line.is_comment:  # As NumPy writes a header.
        names = [names[0].lstrip("# "), *names[1:]] if names[0].strip("#") else names[1:]
    n_named = filled_width(names)
    padding = [""] * sample.width
    if sample.n_columns <= n_named <= sample.width or (len(names) == sample.width and n_named > 1):
        return [*names, *padding][: sample.width]
    if n_named == sample.n_columns - 1 and not line.is_comment and sample.has_row_names_below(line):
        return ["", *names, *padding][: sample.width]  # R does not name its index.
    return None


def _is_line_of_names(line: Line, sample: Sample) -> bool:
    """Whether it fits the columns, and is a comment or has no number above a column of numbers."""
    names = names_in(line, sample)
    if names is None or line in sample.body:
        return False
    return line.is_comment or not any(map(is_value, sample.numeric_cells(names)))


def _shown(line: Line) -> str:
    return ", ".join(map(repr, line.cells[:4]))
