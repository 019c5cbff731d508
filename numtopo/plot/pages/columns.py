"""The columns that are no features: ids, labels and text."""

import math
from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from numtopo.plot.colours import as_classes, as_column, as_measurements, central_dots, read_labels
from numtopo.plot.pages.packing import Part, pack_array, pack_json, shortened
from numtopo.validation import column_names

MAX_NAME_LETTERS = 100
N_DIGITS = 4  # Of a measurement that has to be rounded.


def named_columns(labels: Any, n_rows: int) -> dict[str, np.ndarray]:
    """The user's one column, mapping of columns or data frame. An index that names the rows comes last."""
    if labels is None:
        return {}
    is_series = getattr(labels, "ndim", None) == 1
    if is_series:
        given = {getattr(labels, "name", None) or "label": labels}
    elif hasattr(labels, "items"):
        given = dict(labels.items())
    elif names := column_names(labels):  # Polars and Arrow.
        given = {name: labels[name] for name in names}
    else:
        given = {"label": labels}
    index: Any = getattr(labels, "index", None)
    if hasattr(index, "dtype") and not np.array_equal(index, np.arange(n_rows)):
        given.setdefault(index.name or "index", index)
    return {str(name): as_column(column, n_rows, f"the column {name!r}") for name, column in given.items()}


class Column:
    """A column's cells in the rows that the page may show, with the colours that ``embedding`` gives them."""

    def __init__(self, name: str, column: np.ndarray, rows: np.ndarray) -> None:
        self._name = shortened(name, MAX_NAME_LETTERS)
        labels = read_labels(column, rows)
        self._cells = labels.texts[labels.text_of_row]
        self._numbers = as_measurements(labels)
        self._classes = as_classes(labels) if self._numbers is None else None
        self.n_letters = max(map(len, labels.texts))
        self.has_fractions = self._numbers is not None and bool(np.any(abs(np.modf(self._numbers)[0]) > 0))
        # Ids and texts are classes too, but they sort the rows into no groups.
        self.has_groups = self._classes is not None and 1 < len(labels.texts) <= len(rows) / 2

    def part(self, dots: np.ndarray, max_letters: int, rounded: bool) -> Part:
        """For the first rows, which lie at ``dots``. Without classes, the page reads the cells as numbers."""
        if rounded and self.has_fractions and self._numbers is not None:
            cells = _rounded(self._numbers[: len(dots)])
        else:
            cells = [shortened(cell, max_letters) for cell in self._cells[: len(dots)]]
        part = {"name": self._name, "cells": pack_json(cells)}
        if self._classes is None:
            return part
        names, colours, class_of_row, n_coloured = self._classes
        class_of_dot = class_of_row[: len(dots)].astype(np.uint8)
        centres = central_dots(dots, class_of_dot, range(n_coloured))
        classes = [
            {"name": shortened(name, MAX_NAME_LETTERS), "colour": to_hex(colour), "dot": centres.get(number)}
            for number, (name, colour) in enumerate(zip(names, colours, strict=True))
        ]
        return part | {"classes": pack_json(classes), "classOfDot": pack_array(class_of_dot)}


def _rounded(numbers: np.ndarray) -> list[str]:
    """With more digits where the first are the same in all, as in times."""
    known = numbers[np.isfinite(numbers)]
    n_shared = 0
    if len(known) and np.ptp(known) > 0:
        n_shared = max(0, int(np.log10(abs(known).max() / np.ptp(known))))
    return ["" if math.isnan(number) else f"{number:.{N_DIGITS + n_shared}g}" for number in numbers.tolist()]
