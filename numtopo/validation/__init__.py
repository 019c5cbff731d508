"""Checks of the arrays and numbers that public functions receive. Nothing below them checks."""

import math
import numbers
import os
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from numtopo.runtime.limits import check_memory
from numtopo.validation.scans_cpu import largest_pattern

_INTEGER_TWINS: dict[int, Any] = {4: (np.int32, np.int32(2**31 - 1)), 8: (np.int64, np.int64(2**63 - 1))}
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")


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
    """Whether ``data`` is one of SciPy's sparse matrices, or one that ``to_host`` turns into such."""
    module = sys.modules.get("scipy.sparse")  # Whoever has one has imported it, which is slow.
    if module is not None and module.issparse(data):
        return True
    return _is_sparse_tensor(data) or _is_sparse_on_disk(data)


def _is_sparse_tensor(data: object) -> bool:
    return _is_tensor(data) and str(getattr(data, "layout", "")).startswith("torch.sparse")


def _is_sparse_on_disk(data: object) -> bool:
    """As ``adata.X`` may be, when AnnData has opened a file without reading it."""
    return hasattr(type(data), "to_memory") and hasattr(data, "format")


def _is_tensor(data: object) -> bool:
    return callable(getattr(data, "detach", None))


def on_gpu(data: Any) -> bool:
    """Whether ``data`` is an array of any library in a GPU's memory."""
    if hasattr(data, "is_cuda"):  # PyTorch raises if asked for the interface of a parameter.
        return data.is_cuda is True
    return hasattr(data, "__cuda_array_interface__") or hasattr(data, "__cuda_ndarray__")


def to_host(data: Any, name: str = "X") -> Any:
    """Any library's array as NumPy's, or as SciPy's if it is sparse. What holds no one array is refused."""
    if isinstance(data, np.ndarray):
        return _widened(data)
    if _is_tensor(data):
        return _from_pytorch(data)
    if _is_sparse_on_disk(data):
        return data.to_memory()
    if is_sparse(data) or isinstance(data, Rows):
        return data
    if on_gpu(data):
        return to_host(_from_gpu(data), name)
    if isinstance(data, list | tuple) and data and _is_foreign(data[0]):
        data = [to_host(row, f"An item of {name}") for row in data]
    _refuse_containers(data, name)
    if isinstance(getattr(data, "dtype", None), np.dtype) and hasattr(data, "chunks"):  # HDF5, Zarr, Dask.
        remedy = "Pass fewer rows, or a memory-mapped .npy file: np.load(path, mmap_mode='r')."
        check_memory(math.prod(data.shape) * data.dtype.itemsize, f"Loading {name}", remedy)
    array = np.asarray(data)
    if array.dtype.kind == "O" and hasattr(data, "isna"):  # pandas.NA has no float value.
        array = np.where(data.isna(), np.nan, array)
    return _widened(array)


def _is_foreign(item: object) -> bool:
    return hasattr(item, "shape") and not isinstance(item, np.ndarray | np.generic)


def _refuse_containers(data: Any, name: str) -> None:
    """NumPy would take these for one value, or search them for numbers without end."""
    kind = type(data).__name__
    if hasattr(type(data), "var_names"):
        remedy = "Pass one of its matrices, such as adata.X or adata.obsm['X_pca']."
    elif any(hasattr(data, protocol) for protocol in _ARRAY_PROTOCOLS) or isinstance(data, memoryview):
        return
    elif isinstance(data, str | bytes | os.PathLike):
        remedy = "If it names a file, read that first, as with np.load or pandas.read_csv."
    elif hasattr(data, "keys"):
        remedy = "Pass one of its entries, or pandas.DataFrame(...) of it if they are columns."
    elif isinstance(data, Iterator):
        remedy = "Collect its rows first, with np.array(list(...)), or np.concatenate(list(...)) for batches."
    elif hasattr(data, "collect"):
        remedy = "Pass the result of its collect()."
    elif hasattr(data, "shape"):
        remedy = "Convert it to a NumPy array or a SciPy sparse matrix."
    else:
        return
    raise ValueError(f"{name} must be an array of numbers, not of type {kind}. {remedy}")


def _widened(array: np.ndarray) -> np.ndarray:
    """bfloat16 and its smaller relatives as float32, which holds them exactly."""
    return array.astype(np.float32) if array.dtype.type.__module__ == "ml_dtypes" else array


def _from_pytorch(tensor: Any) -> Any:
    if on_gpu(tensor) and (torch := sys.modules.get("torch")):
        torch.cuda.synchronize(tensor.device)  # A copy waits for the current stream only.
    tensor = tensor.detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()
    if not _is_sparse_tensor(tensor):
        return np.asarray(tensor)
    entries = tensor.to_sparse_coo().coalesce()
    if not entries.ndim == entries.sparse_dim() == 2:
        return np.asarray(entries.to_dense())
    from scipy.sparse import csr_array

    return csr_array((entries.values().numpy(), tuple(entries.indices().numpy())), tuple(entries.shape))


def _from_gpu(data: Any) -> Any:
    """Copy with the array's own library where it has a way, because numba-cuda may not be installed."""
    if hasattr(data, "block_until_ready"):  # JAX
        return np.asarray(data)
    if hasattr(data, "get") and not hasattr(data, "index"):  # CuPy. A series has both.
        if hasattr(getattr(data, "device", None), "synchronize"):
            data.device.synchronize()  # A copy waits for the current stream only.
        return data.get()
    from numtopo.runtime.gpu import copy_to_host

    return copy_to_host(data)


def float_type(dtype: np.dtype) -> type:
    """float32 for float32 and float16, and float64 for every other kind of number."""
    return np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64


def as_table(data: Any, name: str = "X") -> Any:
    """``data`` as a non-empty 2-D array or CSR matrix of real numbers, without a needless copy."""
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
    return table.tocsr() if is_sparse(table) else table.reshape(len(table), -1)


def _as_numbers(data: Any, name: str) -> Any:
    array = to_host(data, name)
    if is_sparse(array):
        return array
    array = np.asarray(array)  # Without a subclass, such as np.matrix.
    if array.dtype.kind in "biufc":
        return array
    if array.dtype.kind != "O":
        raise ValueError(f"{name} must hold numbers, not values of type {array.dtype}.")
    if array.ndim == 0:
        raise ValueError(
            f"{name} must be an array with a row for each point, not of type {type(data).__name__}."
        )
    try:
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


def column_names(data: Any) -> list[str] | None:
    """A data frame's column names as text, unless they only number the columns in order."""
    is_arrow = hasattr(type(data), "column_names")  # Its ``columns`` are the values.
    columns = list(data.column_names if is_arrow else getattr(data, "columns", ()))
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
