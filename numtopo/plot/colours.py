"""What a column of labels holds: measurements, or classes, each with its colour and its place on the map."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.plot.palette import GREY, N_COLOURS, palette

_MISSING = {"None", "nan", "NaT", "<NA>"}  # How Python, NumPy and pandas write a missing value.
_FEW_NUMBERS = 21  # So few different numbers are classes, whatever they are.
_MIN_ROWS_PER_CODE = 3
_MAX_MEMBERS = 200  # Of a class, among which its place is sought.
_CROWD = 0.2  # A class's place is where this share of it lies closest together.


class Labels(NamedTuple):
    """A column as its different ``texts``, of which the empty one marks a missing label."""

    texts: np.ndarray
    text_of_row: np.ndarray


class Classes(NamedTuple):
    """The classes in the legend's order. The first ``n_coloured`` have colours, and any others are grey."""

    names: list[str]
    colours: np.ndarray
    class_of_row: np.ndarray
    n_coloured: int


def as_column(labels: Any, n_rows: int, name: str = "labels") -> np.ndarray:
    """``labels`` as an array, which must have one for each row."""
    # Left to choose, NumPy would make every text as wide as the longest, and floats of integers with gaps.
    has_numpy_type = isinstance(getattr(labels, "dtype", None), np.dtype)
    column = np.asarray(labels, None if has_numpy_type else object)
    if column.shape != (n_rows,):
        raise ValueError(f"There are {n_rows} points, and {name} of shape {column.shape}.")
    return column


def read_labels(column: np.ndarray, shown: np.ndarray) -> Labels:
    """The labels of the rows that are ``shown``.

    A class that is not among them keeps its text, so that every sample gives the others the same colours.
    """
    labels = _distinct(column[shown])
    if len(shown) == len(column) or len(labels.texts) > N_COLOURS:
        return labels
    texts, text_of_row = _distinct(column)
    return Labels(texts, text_of_row[shown])


def _distinct(column: np.ndarray) -> Labels:
    """Each text is kept once, so that one long text does not widen every row."""
    if column.dtype.kind in "biuf":  # Numbers are quicker to sort than to write.
        values, value_of_row = np.unique(column, return_inverse=True)
    else:
        values = column
        value_of_row = np.arange(len(column))
    places: dict[str, int] = {}
    text_of_value = np.array([places.setdefault(_as_text(value), len(places)) for value in values])
    return Labels(np.array(list(places), object), text_of_value[value_of_row])


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    text = str(value)
    return "" if text in _MISSING and not isinstance(value, str) else text


def as_numbers(names: np.ndarray) -> np.ndarray | None:
    """The numbers that the names spell, with NaN for an empty one. None if any is a word."""
    try:
        return np.where(names == "", "nan", names).astype(float)
    except ValueError:
        return None


def as_measurements(labels: Labels) -> np.ndarray | None:
    """Each row's number, unless the labels are words, or few, or codes such as 0 to 76."""
    numbers = as_numbers(labels.texts)
    if numbers is None or len(numbers) <= _FEW_NUMBERS:
        return None
    known = np.sort(numbers[np.isfinite(numbers)])
    are_codes = any(np.array_equal(known, first + np.arange(len(known))) for first in (-1, 0, 1))
    are_shared = len(labels.text_of_row) >= _MIN_ROWS_PER_CODE * len(known)
    if are_codes and are_shared and len(known) <= N_COLOURS:
        return None
    return numbers[labels.text_of_row]


def as_classes(labels: Labels) -> Classes:
    """Where there are more classes than colours, the largest get those, and none that is a single row."""
    counts = np.bincount(labels.text_of_row, minlength=len(labels.texts))
    is_missing = labels.texts == ""
    coloured = np.flatnonzero(~is_missing)
    if len(coloured) > N_COLOURS:
        largest = coloured[np.argsort(-counts[coloured], kind="stable")[:N_COLOURS]]
        coloured = largest[counts[largest] > 1]
    numbers = as_numbers(labels.texts[coloured])
    coloured = coloured[np.argsort(labels.texts[coloured] if numbers is None else numbers)]

    names = list(labels.texts[coloured])
    class_of_text = np.full(len(counts), -1)
    class_of_text[coloured] = np.arange(len(coloured))
    is_other = (class_of_text < 0) & ~is_missing
    for name, belongs in (("(others)", is_other), ("(none)", is_missing)):
        if belongs.any():
            class_of_text[belongs] = len(names)
            names.append(name)
    colours = np.tile(GREY, (len(names), 1))
    colours[: len(coloured)] = palette()[: len(coloured)]
    return Classes(names, colours, class_of_text[labels.text_of_row], len(coloured))


def central_dots(dots: np.ndarray, class_of_dot: np.ndarray, classes: Sequence[int]) -> dict[int, int]:
    """For each of the classes that has any dots, one in its densest part. The dots come in random order.

    The mean of a class that lies in two places, or round a ring, would be where none of it is.
    """
    centres = {}
    is_drawn = np.isfinite(dots).all(axis=1)
    for number in classes:
        members = np.flatnonzero((class_of_dot == number) & is_drawn)[:_MAX_MEMBERS]
        if len(members):
            x, y = dots[members].T
            distances = np.sort(np.hypot(x[:, None] - x, y[:, None] - y))
            reach = distances[:, int(_CROWD * len(members))]
            centres[number] = int(members[reach.argmin()])
    return centres
