"""The names of a table's columns, and lists of names in messages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_NAMES_SHOWN = 8


def column_names(data: Any) -> list[str] | None:
    """A data frame's column names as text, unless they only number the columns in order."""
    if type(data) is np.ndarray:
        return None
    is_arrow = hasattr(type(data), "column_names")  # Its ``columns`` are the values.
    columns = list(data.column_names if is_arrow else getattr(data, "columns", ()))
    if columns == list(range(len(columns))):
        return None
    return [str(column) for column in columns]


def some(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    shown = ", ".join(repr(name) for name in names[:_NAMES_SHOWN])
    n_hidden = len(names) - _NAMES_SHOWN
    if n_hidden > 0:
        return f"{shown} and {n_hidden} more"
    return shown
