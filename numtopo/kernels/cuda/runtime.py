"""The one place that imports CUDA, and the device's memory."""

import importlib.util
import math
from typing import Any

import numpy as np
from numba import config
from numpy.typing import DTypeLike

_INSTALL = "Install numtopo with its extra 'cuda': pip install '.[cuda]' in the checkout."

if not config.ENABLE_CUDASIM and importlib.util.find_spec("numba_cuda") is None:
    raise ValueError(f"device='cuda' needs the package numba-cuda. {_INSTALL}")
try:
    from numba import cuda
except (ImportError, AttributeError, RuntimeError) as error:
    raise ValueError(f"device='cuda' cannot load numba-cuda ({error}). {_INSTALL}") from None

THREADS = 128  # In every block.
BLOCKS = 2 if config.ENABLE_CUDASIM else 2048  # Enough to fill a card. The simulator runs them in turn.


def require_gpu() -> None:
    if not cuda.is_available():
        raise ValueError(
            "device='cuda' found no usable GPU. It needs an NVIDIA card and a driver for CUDA 13."
        )


def free_bytes() -> float:
    """What a job may take, with a margin for the driver."""
    return 0.9 * cuda.current_context().get_memory_info().free


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> Any:
    needed = math.prod(shape) * np.dtype(dtype).itemsize
    if needed > 1 << 20 and needed > free_bytes():
        if not config.ENABLE_CUDASIM:
            cuda.current_context().deallocations.clear()  # Numba frees in batches.
        if needed > free_bytes():
            raise MemoryError(
                f"An array of shape {shape} needs {needed / 1e9:.3g} GB on the GPU, which has "
                f"{free_bytes() / 1e9:.3g} GB free. Pass fewer rows, float32, or device='cpu'."
            )
    return cuda.device_array(shape, dtype)


def resident(array: Any) -> Any:
    """``array`` as Numba's kind of device array. One that is on the device already is not copied."""
    if getattr(array, "__cuda_ndarray__", False):
        return array
    if not isinstance(array, np.ndarray):
        return cuda.as_cuda_array(array)
    copy = empty(array.shape, array.dtype)
    copy.copy_to_device(np.ascontiguousarray(array))
    return copy


def blocks_for(size: int, per_block: int = THREADS) -> int:
    return -(-size // per_block)
