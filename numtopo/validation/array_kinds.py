"""Telling other libraries' arrays apart, without importing those libraries."""

import sys
from typing import Any

import numpy as np


def is_sparse(data: object) -> bool:
    """Whether ``data`` is one of SciPy's sparse matrices, or one that ``to_host`` turns into such."""
    if type(data) is np.ndarray:
        return False
    scipy_sparse = sys.modules.get("scipy.sparse")  # Whoever has one has imported it, which is slow.
    if scipy_sparse is not None and scipy_sparse.issparse(data):
        return True
    return is_sparse_tensor(data) or is_sparse_on_disk(data)


def is_tensor(data: object) -> bool:
    """Whether ``data`` is PyTorch's. A data frame may have a column called "detach", but cannot call it."""
    return callable(getattr(data, "detach", None))


def is_sparse_tensor(data: object) -> bool:
    """Whether ``data`` is a tensor in one of PyTorch's sparse layouts."""
    return is_tensor(data) and str(getattr(data, "layout", "")).startswith("torch.sparse")


def is_sparse_on_disk(data: object) -> bool:
    """As ``adata.X`` may be, when AnnData has opened a file without reading it."""
    return hasattr(type(data), "to_memory") and hasattr(data, "format")


def on_gpu(data: Any) -> bool:
    """Whether ``data`` is an array of any library in a GPU's memory."""
    if type(data) is np.ndarray:
        return False
    if hasattr(data, "is_cuda"):  # PyTorch raises if asked for the interface of a parameter.
        return data.is_cuda is True
    return hasattr(data, "__cuda_array_interface__") or hasattr(data, "__cuda_ndarray__")
