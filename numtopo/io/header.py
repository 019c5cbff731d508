"""Which of a text table's first rows are titles, which is the header, and where the data starts."""

import numpy as np

from numtopo.io.cells import Row, is_integer, is_number, is_word


def find_header(
    rows: list[Row], width: int, numeric: list[int], header: bool | None, spaced: bool
) -> tuple[int, list[str] | None]:
    """The number of the first row of data, and the columns' names. ``numeric`` lists the columns of numbers."""

    def is_data(row: Row) -> bool:
        cells = [row[j] for j in numeric if row[j]] if len(row) == width else []
        if not cells or _is_comment(row):  # Unless it is a row with a name such as "#1".
            return len(cells) == width - 1 > 0 and 0 not in numeric and all(map(is_number, cells))
        is_forced = header is False and len(cells) == len(numeric) and " " not in "".join(row)
        return is_forced or any(map(is_number, cells)) or not any(map(is_word, cells))

    first = next((i for i, row in enumerate(rows) if is_data(row)), len(rows))
    body = [row for row in rows[first:] if len(row) == width and any(row)]
    damaged = [i for i in range(first) if _is_damaged_data(rows[i])]
    candidates = [i for i in range(first) if i not in damaged or (header and i == damaged[-1])]
    titles = {i: names for i in candidates if (names := _as_names(rows[i], body, width))}
    if titles and header is not False:
        # What follows a full header is data, even a row of units. With spaces, any title may look full.
        closed = [i for i in titles if any(map(any, rows[i + 1 : i + 2])) and not _is_comment(rows[i])]
        full = [i for i in closed if all(titles[i]) and not spaced]
        line = min(full, default=max(titles))
        return line + 1, titles[line]
    if not body or header is False or (damaged and not header):
        return min(damaged, default=first), None
    is_header = _is_numbered_header(body, numeric)
    has_misfit_above = first - 1 in damaged or (first and sum(map(bool, rows[first - 1])) > 1)
    if header and has_misfit_above and is_header is False and not any(map(is_word, body[0])):
        raise ValueError(f"line {first} is no header for the {width} columns below it.")
    if is_header is None and not header:
        shown = ", ".join(map(repr, body[0][:4]))
        raise ValueError(
            f"line {first + 1} ({shown}) could be a header or data. Pass --header or --no-header."
        )
    return (first + 1, body[0]) if header or is_header else (first, None)


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#") and is_word(row[0])


def _is_damaged_data(row: Row) -> bool:
    """A row of another width that is no title. Reading it names its fault."""
    numbers = [cell for cell in row if is_number(cell)]
    return not _is_comment(row) and (2 * len(numbers) > len(row) or not all(map(is_integer, numbers)))


def _filled_width(row: Row) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell), default=0)


def _holds_row_names(body: list[Row]) -> bool:
    names = [row[0] for row in body]
    return len(set(names)) == len(names) and all(is_integer(name) or not is_number(name) for name in names)


def _as_names(row: Row, body: list[Row], width: int) -> Row | None:
    """``row`` as a header, if it is not a title."""
    comment = _is_comment(row)
    if comment:  # As NumPy writes a header.
        row = [row[0].lstrip("# "), *row[1:]] if row[0].strip("#") else row[1:]
    named, needed = _filled_width(row), max(map(_filled_width, body), default=width)
    if named == 0 or (named == 1 < needed and (len(row) > 1 or " " in row[0])):
        return None
    if len(row) == width or needed <= named <= width:
        return (row + [""] * width)[:width]
    if named == needed - 1 and not comment and _holds_row_names(body):  # R does not name its index.
        return ["", *row, *[""] * width][:width]
    return None


def _is_numbered_header(body: list[Row], numeric: list[int]) -> bool | None:
    """Whether a first row that holds numbers is a header, or None in doubt."""
    row, *below = body
    if not row[0] and below and all(other[0] for other in below) and _holds_row_names(below):
        return True  # The empty corner above an index.
    places = [j for j, cell in enumerate(row) if is_number(cell)]
    has_words = any(is_word(row[j]) for j in numeric)
    cells = [other[j] for other in below for j in places]
    unlike = all(is_integer(row[j]) for j in places) and 2 * sum(map(is_integer, cells)) < len(cells)
    if places and [row[j] for j in places] == [str(j) for j in range(len(places))] and (has_words or unlike):
        return True  # As pandas names the columns of an array.
    return None if has_words or (len(places) > 2 and _is_a_scale(body, places, unlike)) else False


def _is_a_scale(body: list[Row], places: list[int], unlike: bool) -> bool:
    """Whether the first row runs like years or wavelengths, and the others do not."""
    complete = [row for row in body if all(is_number(row[j]) for j in places)]
    values = np.array([[float(row[j].replace(",", ".")) for j in places] for row in complete])
    with np.errstate(all="ignore"):
        steps = np.diff(values)
        monotone = abs(np.sign(steps).sum(axis=1)) == steps.shape[1]
        even = monotone & (np.ptp(steps, axis=1) <= 1e-3 * abs(steps[:, 0]))
        if not monotone[0] or len(values) < 5:
            return False
        far = (abs(values[0] - values[1:].mean(axis=0)) > 3 * np.ptp(values[1:], axis=0)).all()
    return bool(unlike or far or (even[0] and not even[1:].any()))
