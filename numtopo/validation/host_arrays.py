"""Any library's array, brought into the host's memory as NumPy's or SciPy's."""

import math
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from numtopo.runtime.limits import check_memory
from numtopo.validation.array_kinds import is_sparse, is_sparse_on_disk, is_sparse_tensor, is_tensor, on_gpu
from numtopo.validation.chosen_rows import Rows

_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")


def to_host(data: Any, name: str = "X") -> Any:
    """Any library's array as NumPy's, or as SciPy's if it is sparse. What holds no one array is refused."""
    if isinstance(data, np.ndarray):
        return _widened(data)
    if is_tensor(data):
        return _from_pytorch(data)
    if is_sparse_on_disk(data):
        return data.to_memory()
    if is_sparse(data) or isinstance(data, Rows):
        return data
    if on_gpu(data):
        return to_host(_from_gpu(data), name)
    if isinstance(data, list | tuple) and data and _is_foreign(data[0]):
        data = [to_host(row, f"An item of {name}") for row in data]
    _refuse_containers(data, name)
    if _loads_on_demand(data):
        remedy = "Pass fewer rows, or a memory-mapped .npy file: np.load(path, mmap_mode='r')."
        check_memory(math.prod(data.shape) * data.dtype.itemsize, f"Loading {name}", remedy)
    array = np.asarray(data)
    if array.dtype.kind == "O" and hasattr(data, "isna"):  # pandas.NA has no float value.
        array = np.where(data.isna(), np.nan, array)
    return _widened(array)


def _loads_on_demand(data: object) -> bool:
    """As the arrays of HDF5, Zarr and Dask do, which may be larger than memory."""
    return isinstance(getattr(data, "dtype", None), np.dtype) and hasattr(data, "chunks")


def _is_foreign(item: object) -> bool:
    """Whether ``item`` is an array, but not NumPy's."""
    return hasattr(item, "shape") and not isinstance(item, np.ndarray | np.generic)


def _refuse_containers(data: Any, name: str) -> None:
    """NumPy would take these for one value, or search them for numbers without end."""
    kind = type(data).__name__
    if hasattr(type(data), "var_names"):  # AnnData
        remedy = "Pass one of its matrices, such as adata.X or adata.obsm['X_pca']."
    elif any(hasattr(data, protocol) for protocol in _ARRAY_PROTOCOLS) or isinstance(data, memoryview):
        return
    elif isinstance(data, str | bytes | os.PathLike):
        remedy = "If it names a file, read that first, as with np.load or pandas.read_csv."
    elif hasattr(data, "keys"):
        remedy = "Pass one of its entries, or pandas.DataFrame(...) of it if they are columns."
    elif isinstance(data, Iterator):
        remedy = "Collect its rows first, with np.array(list(...)), or np.concatenate(list(...)) for batches."
    elif hasattr(data, "collect"):  # A lazy frame, as of Polars.
        remedy = "Pass the result of its collect()."
    elif hasattr(data, "shape"):
        remedy = "Convert it to a NumPy array or a SciPy sparse matrix."
    else:
        return
    raise ValueError(f"{name} must be an array of numbers, not of type {kind}. {remedy}")


def _widened(array: np.ndarray) -> np.ndarray:
    """bfloat16 and its smaller relatives as float32, which holds them exactly."""
    if array.dtype.type.__module__ == "ml_dtypes":
        return array.astype(np.float32)
    return array


def _from_pytorch(tensor: Any) -> Any:
    torch = sys.modules.get("torch")
    if torch is not None and on_gpu(tensor):
        torch.cuda.synchronize(tensor.device)  # A copy waits for the current stream only.
    tensor = tensor.detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy lacks most of these types.
        tensor = tensor.float()
    if not is_sparse_tensor(tensor):
        return np.asarray(tensor)
    entries = tensor.to_sparse_coo().coalesce()
    if entries.ndim != 2 or entries.sparse_dim() != 2:  # SciPy's matrices cannot hold it.
        return np.asarray(entries.to_dense())
    from scipy.sparse import csr_array

    rows, columns = entries.indices().numpy()
    return csr_array((entries.values().numpy(), (rows, columns)), tuple(entries.shape))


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
