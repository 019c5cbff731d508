"""A part of a table that may be too large to copy."""

from collections.abc import Sequence
from typing import Any

import numpy as np


class Rows:
    """The rows ``chosen`` of a table, or all for None, with names for its columns.

    They are read only when indexed.
    """

    ndim = 2

    def __init__(
        self, table: Any, chosen: np.ndarray | None = None, columns: Sequence[str] | None = None
    ) -> None:
        self.table = table
        self.chosen = chosen
        self.columns = columns or ()
        self.dtype = table.dtype
        self.shape = table.shape if chosen is None else (len(chosen), table.shape[1])

    def __getitem__(self, rows: slice | np.ndarray) -> Any:
        if self.chosen is None:
            return self.table[rows]
        return self.table[self.chosen[rows]]
