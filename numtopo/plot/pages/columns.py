"""The columns that are no features: ids, labels and text."""

from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from numtopo.plot.colours import as_classes, as_column, as_measurements, central_dots, read_labels
from numtopo.plot.pages.packing import Part, pack_array, pack_json, shortened
from numtopo.validation import column_names

MAX_NAME_LETTERS = 100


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
        labels = read_labels(column)
        self._cells = labels.texts[labels.text_of_row[rows]]
        self.n_letters = max(map(len, self._cells))
        self._classes = None
        if as_measurements(labels) is None:
            classes = as_classes(labels)
            self._classes = classes._replace(class_of_row=classes.class_of_row[rows])

    def part(self, dots: np.ndarray, max_letters: int) -> Part:
        """For the first rows, which lie at ``dots``. Without classes, the page reads the cells as numbers."""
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
