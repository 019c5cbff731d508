"""Tables with a row for each point: their shape, and the form in which kernels take them."""

from typing import Any

import numpy as np

from numtopo.validation.array_kinds import is_sparse
from numtopo.validation.chosen_rows import Rows
from numtopo.validation.host_arrays import to_host

_KERNEL_FLOATS = (np.float32, np.float64)


def as_table(data: Any, name: str = "X") -> Any:
    """``data`` as a non-empty 2-D array or CSR matrix of real numbers, without a needless copy."""
    if type(data) is np.ndarray and data.ndim == 2 and data.size > 0 and data.dtype.type in _KERNEL_FLOATS:
        return data  # The usual case. On a small batch, the checks below would take a good part of the time.
    if isinstance(data, Rows):
        return data.table if data.chosen is None else data
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)
    table = _as_numbers(data, name)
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
    if is_sparse(table):
        return table.tocsr()
    return table.reshape(len(table), -1)  # An image becomes one row.


def _as_numbers(data: Any, name: str) -> Any:
    """``data`` as a sparse matrix, or as a plain array of any shape and any type of number."""
    array = to_host(data, name)
    if is_sparse(array):
        return array
    array = np.asarray(array)  # Without a subclass, such as np.matrix.
    if array.dtype.kind in "biufc":  # Booleans, signed and unsigned integers, floats, complex numbers.
        return array
    if array.dtype.kind != "O":  # Python's objects may yet be numbers.
        raise ValueError(f"{name} must hold numbers, not values of type {array.dtype}.")
    if array.ndim == 0:
        raise ValueError(
            f"{name} must be an array with a row for each point, not of type {type(data).__name__}."
        )
    try:
        return array.astype(np.float64)
    except ValueError as error:
        raise ValueError(f"{name} must hold numbers only: {error}.") from None


def float_type(dtype: np.dtype) -> type:
    """float32 for float32 and float16, and float64 for every other kind of number."""
    return np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64


def as_floats(table: Any) -> np.ndarray:
    """A table, or rows of one, as a dense C-contiguous array of float32 or float64."""
    if isinstance(table, Rows):
        table = table[:]
    dense = table if isinstance(table, np.ndarray) else table.toarray()
    return np.ascontiguousarray(dense, float_type(dense.dtype))


def read_only(array: np.ndarray) -> np.ndarray:
    """Numba compiles anew for read-only arrays, so kernels get users' arrays in that form only."""
    view = array.view()
    view.setflags(write=False)
    return view


def check_same_rows(n_data: int, n_embedded: int) -> None:
    """Refuse an embedding that has more or fewer rows than its data."""
    if n_data != n_embedded:
        raise ValueError(
            f"The data has {n_data} rows and the embedding {n_embedded}: they must match row for row."
        )
