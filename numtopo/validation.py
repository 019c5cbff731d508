"""Checks of the arrays and numbers that public functions receive. Nothing below them checks."""

import math
import numbers
import sys
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from numtopo.kernels.cpu.elementwise import largest_pattern

_INTEGER_TWINS: dict[int, Any] = {4: (np.int32, np.int32(2**31 - 1)), 8: (np.int64, np.int64(2**63 - 1))}


class Rows:
    """Some rows of a table, with names for its columns. They are read only when indexed."""

    ndim = 2

    def __init__(
        self, table: Any, chosen: np.ndarray | None = None, columns: Sequence[str] | None = None
    ) -> None:
        self.table, self.chosen, self.columns = table, chosen, columns or ()
        self.dtype, self.shape = table.dtype, table.shape if chosen is None else (len(chosen), table.shape[1])

    def __getitem__(self, rows: slice | np.ndarray) -> Any:
        return self.table[rows if self.chosen is None else self.chosen[rows]]


def is_sparse(data: object) -> bool:
    """Whoever has a sparse matrix has imported its module, which is slow to import."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and module.issparse(data)


def on_gpu(data: Any) -> bool:
    if hasattr(data, "is_cuda"):  # PyTorch raises if asked for the interface of a parameter.
        return bool(data.is_cuda)
    return hasattr(data, "__cuda_array_interface__") or hasattr(data, "__cuda_ndarray__")


def to_host(data: Any) -> Any:
    """A PyTorch tensor or an array on a GPU as something that NumPy reads. Anything else as it is."""
    if isinstance(data, np.ndarray):
        return data
    if hasattr(data, "detach"):
        data = data.detach().cpu()
        return data.float() if data.is_floating_point() and data.element_size() < 4 else data
    if not on_gpu(data):
        return data
    from numtopo.kernels.cuda.runtime import resident

    return resident(data).copy_to_host()


def float_type(dtype: np.dtype) -> type:
    """float32 for float32 and float16, and float64 for every other kind of number."""
    return np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64


def as_table(data: Any, name: str = "X") -> Any:
    """``data`` as a non-empty 2-D array or CSR matrix of real numbers, without a needless copy."""
    if isinstance(data, Rows):
        return data.table if data.chosen is None else data
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)
    table: Any = data if is_sparse(data) else _as_numbers(data, name)
    if table.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if table.ndim == 0 or table.shape[0] == 0:
        raise ValueError(f"{name} has no rows: it must be a table with a row for each point.")
    if table.ndim == 1:
        raise ValueError(
            f"{name} has one dimension, and needs a row for each point. Reshape your data with "
            "reshape(-1, 1) if it is one feature, or reshape(1, -1) if it is one point."
        )
    if 0 in table.shape:
        raise ValueError(f"{name} has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required.")
    return table.tocsr() if is_sparse(table) else table.reshape(len(table), -1)


def _as_numbers(data: Any, name: str) -> np.ndarray:
    array = np.asarray(to_host(data))
    if array.dtype.kind in "biufc":
        return array
    if array.dtype.kind != "O":
        raise ValueError(f"{name} must hold numbers, not values of type {array.dtype}.")
    try:
        if hasattr(data, "columns") and hasattr(data, "isna"):  # pandas.NA has no float value.
            array = np.where(data.isna(), np.nan, array)
        return array.astype(np.float64)
    except ValueError as error:
        raise ValueError(f"{name} must hold numbers only: {error}.") from None


def as_floats(table: Any) -> np.ndarray:
    """A table, or rows of one, as a dense C-contiguous array of float32 or float64."""
    dense = table if isinstance(table, np.ndarray) else table.toarray()
    return np.ascontiguousarray(dense, float_type(dense.dtype))


def read_only(array: np.ndarray) -> np.ndarray:
    """Numba compiles anew for read-only arrays, so kernels get users' arrays in that form only."""
    view = array.view()
    view.setflags(write=False)
    return view


def largest_magnitude(array: np.ndarray) -> float:
    """The largest absolute value in a C-contiguous float array, or NaN if it holds one."""
    integer, magnitude_bits = _INTEGER_TWINS[array.itemsize]
    patterns = read_only(array.reshape(-1).view(integer))
    return float(integer(largest_pattern(patterns, magnitude_bits)).view(array.dtype))


def check_finite(
    array: np.ndarray, name: str = "X", first_row: int = 0, columns: Sequence[str] | None = None
) -> float:
    """Return the largest magnitude in ``array``, or name its first entry that is not finite."""
    peak = largest_magnitude(array)
    if not math.isfinite(peak):
        row, column = divmod(int(np.isfinite(array).argmin()), array.shape[1])
        value = "NaN" if np.isnan(array[row, column]) else "infinity"
        named = "" if columns is None else f" ({columns[column]!r})"
        raise ValueError(
            f"{name} has {value} at row {first_row + row}, column {column}{named}, counting from 0."
        )
    return peak


def column_names(data: object) -> list[str] | None:
    """A data frame's column names as text, unless they only number the columns in order."""
    columns = list(getattr(data, "columns", ()))
    return None if columns == list(range(len(columns))) else list(map(str, columns))


def some(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(map(repr, names[:8])) + (f" and {len(names) - 8} more" if names[8:] else "")


def check_same_rows(n_data: int, n_embedded: int) -> None:
    if n_data != n_embedded:
        raise ValueError(
            f"The data has {n_data} rows and the embedding {n_embedded}: they must match row for row."
        )


def check_integer(name: str, value: Any, minimum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}.")
    return int(value)


def check_number(name: str, value: Any, *, positive: bool = False) -> float:
    """``value`` as a finite float that is not negative, or that is ``positive``."""
    number = float(value) if isinstance(value, numbers.Real) else math.nan
    if not 0 <= number < math.inf or (positive and number == 0):
        bound = "above 0" if positive else "of at least 0"
        raise ValueError(f"{name} must be a finite number {bound}, not {value!r}.")
    return number


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if not isinstance(value, str | numbers.Integral) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
