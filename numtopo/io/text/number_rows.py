"""Whether a row that holds numbers is a header all the same."""

import numpy as np

from numtopo.io.text.cells import Row, is_integer, is_number, is_word
from numtopo.io.text.sample import Line, Sample

_FAR = 3  # In ranges of the column below.
_MIN_CELLS_BELOW = 4  # With fewer, any row may look unlike them.


def is_surely_names(line: Line, sample: Sample) -> bool:
    """The two headers of numbers that pandas writes: with an empty corner above an index, and 0, 1, 2, …"""
    if not line.cells[0] and sample.has_row_names_below(line):
        return True
    return _counts_the_columns(line, sample) and sample.n_columns > 1


def may_be_names(line: Line, sample: Sample) -> bool:
    """Whether it is unlike the rows below it in a way that a header would be."""
    return (
        is_surely_names(line, sample)
        or _counts_the_columns(line, sample)
        or _has_words_above_numbers(line, sample)
        or _runs_like_years(line, sample)
    )


def _has_words_above_numbers(line: Line, sample: Sample) -> bool:
    return any(map(is_word, sample.numeric_cells(line.cells)))


def _counts_the_columns(line: Line, sample: Sample) -> bool:
    """Whether its numbers are 0, 1, 2, …, where a point's would hardly be."""
    places = [place for place, cell in enumerate(line.cells[: sample.width]) if is_number(cell)]
    if not places or any(line.cells[place] != str(count) for count, place in enumerate(places)):
        return False
    below = [[row[place] for place in places] for row in sample.rows_below(line)]
    return _has_words_above_numbers(line, sample) or _are_mostly_fractions(below)


def _runs_like_years(line: Line, sample: Sample) -> bool:
    """Whether it only rises or only falls, and is far from the rows below, or alone in its regularity."""
    places = [place for place in sample.numeric if place < len(line.cells) and is_number(line.cells[place])]
    rows = [[row[place] for place in places] for row in [line.cells, *sample.rows_below(line)]]
    rows = [row for row in rows if all(map(is_number, row))]
    n_rows_below = len(rows) - 1
    if n_rows_below < 2 or n_rows_below * len(places) < _MIN_CELLS_BELOW:
        return False
    values = np.char.replace(rows, ",", ".").astype(float)
    with np.errstate(all="ignore"):
        steps = np.diff(values)
        is_monotone = np.logical_or((steps > 0).all(axis=1), (steps < 0).all(axis=1))
        is_even = is_monotone & (abs(steps - steps[:, :1]) <= 1e-3 * abs(steps)).all(axis=1)
        is_far = (abs(values[0] - values[1:].mean(axis=0)) > _FAR * np.ptp(values[1:], axis=0)).all()
    is_alone_even = is_even[0] and not is_even[1:].any()
    is_alone_whole = all(map(is_integer, rows[0])) and _are_mostly_fractions(rows[1:])
    is_alone_regular = len(places) > 2 and (is_alone_even or is_alone_whole)  # Any two numbers are regular.
    return bool(is_monotone[0] and (is_far or is_alone_regular))


def _are_mostly_fractions(rows: list[Row]) -> bool:
    cells = [cell for row in rows for cell in row]
    return 2 * sum(map(is_integer, cells)) < len(cells)
