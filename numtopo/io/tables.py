"""The one way in for users' data files."""

from pathlib import Path

import numpy as np

from numtopo.io.columns import Roles, Table, split_frame
from numtopo.io.text import read_text
from numtopo.validation import as_table


def read_table(path: Path, roles: Roles, header: bool | None = None, decimal: str | None = None) -> Table:
    """Read an .npy file or a text table. ``header`` and ``decimal`` overrule what the text suggests."""
    try:
        if path.suffix.lower() == ".npy":
            return _split_array(_read_npy(path), roles)
        return read_text(path, roles, header, decimal)
    except ValueError as error:
        raise ValueError(f"Cannot use {path}: {str(error).strip()}") from None


def _read_npy(path: Path) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, "r")
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it is not a whole .npy file of numbers ({error}).") from None


def _split_array(array: np.ndarray, roles: Roles) -> Table:
    features = as_table(array[:, None] if array.ndim == 1 else array, "it")
    if roles == Roles():
        return Table(features)
    import pandas as pd

    return split_frame(pd.DataFrame(features), None, roles)
