"""The ``device`` argument, and arrays that are on a GPU already."""

import importlib
import math
from types import ModuleType
from typing import Any

from numtopo.choices import DEVICES
from numtopo.validation.array_kinds import is_sparse, on_gpu
from numtopo.validation.scalars import check_choice


def check_device(device: str) -> bool:
    """Whether ``device`` is the GPU. One that cannot be used is an error, never a reason to use the CPU."""
    check_choice("device", device, DEVICES)
    if device == "cuda":
        gpu_runtime().require_gpu()
    return device == "cuda"


def kernels(name: str, gpu: bool) -> ModuleType:
    """The module ``name`` with the ending _cpu or _cuda. Twins share their functions' names and signatures."""
    ending = "cuda" if gpu else "cpu"
    return importlib.import_module(f"numtopo.{name}_{ending}")


def gpu_runtime() -> ModuleType:
    """The module that imports CUDA, which is slow to load and may be missing."""
    return importlib.import_module("numtopo.runtime.gpu")


def to_gpu(array: Any) -> Any:
    """``array`` as a device array of Numba's, copied only if it is on the host."""
    return gpu_runtime().resident(array)


def in_place(data: Any, as_distances: bool = False) -> tuple[Any, float] | None:
    """A matrix on the GPU as it is, with its largest magnitude, if nothing about it needs the host.

    Whatever is odd goes to the host, so that one set of checks converts it or names its fault.
    """
    if not on_gpu(data) or is_sparse(data):
        return None
    if not str(data.dtype).endswith(("float32", "float64")):  # PyTorch's are called "torch.float32".
        return None
    array = to_gpu(data.detach() if hasattr(data, "detach") else data)
    if array.ndim > 2 and array.is_c_contiguous():
        array = array.reshape(len(array), math.prod(array.shape[1:]))
    if array.ndim != 2 or array.size == 0:
        return None
    if as_distances and array.shape[0] != array.shape[1]:
        return None
    peak = kernels("validation.scans", gpu=True).largest_magnitude(array, as_distances)
    return (array, peak) if math.isfinite(peak) else None
