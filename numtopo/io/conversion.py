"""A data frame's column as numbers, or as text."""

import re
from typing import Any

import numpy as np

from numtopo.io.text.cells import MISSING, TRUTH_VALUES

# A number as a spreadsheet displays it: with a currency, a percent sign or thousands separators.
_FORMATTED_NUMBER = re.compile(
    r"(?=.*\d)[-−+(<>']?\s*[$€£¥]?\s*[-−]?(\d*|\d{1,3}([,.'’\s]\d{3})+)([.,]\d*)?"
    r"([eEdD][-−+]?\d+)?\s*[%$€£¥)-]?"
)
_SWAP_MARKS = str.maketrans(",.", ".,")


def has_numeric_type(column: Any) -> bool:
    return column.dtype.kind in "biuf"


def stripped(column: Any) -> Any:
    """Text without the spaces round it, and missing where nothing is left. Numbers stay as they are."""
    if has_numeric_type(column):
        return column
    text = _as_strings(column).str.strip()
    return text.where(column.notna() & (text != ""))


def as_numbers(column: Any, decimal: str) -> np.ndarray:
    """A ``stripped`` column's numbers, with NaN for each cell that is no plain one."""
    import pandas as pd

    if not has_numeric_type(column):
        text = column.fillna("").str.lower().replace(TRUTH_VALUES)
        if decimal == ",":
            text = text.str.translate(_SWAP_MARKS)
        column = pd.to_numeric(text, errors="coerce")
    dtype = np.float32 if column.dtype == np.float32 else np.float64
    return column.to_numpy(dtype, na_value=np.nan)


def is_text(column: Any, numbers: np.ndarray) -> bool:
    """Whether most of a ``stripped`` column's cells are not meant as numbers. ``numbers`` are the plain ones."""
    if has_numeric_type(column):
        return False
    text = column.fillna("")
    is_present = ~text.str.fullmatch(MISSING)
    is_formatted = text.map(_FORMATTED_NUMBER.fullmatch).notna()
    n_numbers = (is_present & (is_formatted | ~np.isnan(numbers))).sum()
    return n_numbers == 0 or 2 * n_numbers < is_present.sum()


def as_text(values: Any) -> np.ndarray:
    """Strings, of which those for missing values are empty."""
    import pandas as pd

    column = pd.Series(values)
    holds_whole_floats = column.dtype.kind == "f" and (column.dropna() % 1 == 0).all()
    if holds_whole_floats:  # A missing value makes floats of a column of integers.
        column = column.map("{:.0f}".format, na_action="ignore")
    return np.where(column.notna(), _as_strings(column), "")


def _as_strings(column: Any) -> Any:
    """``astype(str)`` would take large integers through floats, and fail on bytes."""
    if column.dtype.name in ("str", "string"):
        return column
    return column.astype(object).map(str).astype(object)
