"""The one place that imports CUDA, and the cards' memory and launches."""

import contextlib
import functools
import gc
import importlib.util
import math
import threading
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import config
from numpy.typing import DTypeLike

from numtopo.runtime.integers import ceil_divide

_INSTALL = "Install numtopo with its extra 'cuda': pip install '.[cuda]' in the checkout."

if not config.ENABLE_CUDASIM and importlib.util.find_spec("numba_cuda") is None:
    raise ValueError(f"device='cuda' needs the package numba-cuda. {_INSTALL}")
try:
    from numba import cuda
except (ImportError, AttributeError, RuntimeError) as error:
    raise ValueError(f"device='cuda' cannot load numba-cuda ({error}). {_INSTALL}") from None

THREADS = 128  # In every block.
BLOCKS = 2 if config.ENABLE_CUDASIM else 2048  # Enough to fill a card. The simulator runs them in turn.

_DRIVERS_MARGIN = 1 << 28  # Bytes, for the kernels' code and stacks.
_FITS_ANY_CARD = 1 << 20  # Bytes. For smaller arrays the driver is not asked what is free.
_warnings_lock = threading.Lock()  # Python's filters are the whole process's.


def require_gpu() -> None:
    """Refuse to go on without a card and its driver."""
    if not cuda.is_available():
        raise ValueError(
            "device='cuda' found no usable GPU. It needs an NVIDIA card and a driver for CUDA 13."
        )


def check_card() -> None:
    """Refuse the current card if the installed CUDA cannot compile for it."""
    if config.ENABLE_CUDASIM:
        return
    from numba.cuda.cudadrv import nvrtc

    major, minor = cuda.current_context().device.compute_capability
    lowest = nvrtc.get_lowest_supported_cc()
    if (major, minor) < lowest:
        raise ValueError(
            f"This GPU is too old for device='cuda': it has compute capability {major}.{minor}, and the "
            f"installed CUDA needs at least {lowest[0]}.{lowest[1]}. Use a newer card, or device='cpu'."
        )


def launch(kernel: Any, blocks: int | tuple[int, int], *arguments: Any) -> None:
    """Start ``kernel`` on the current card. Small input makes a small grid, which is no cause for a warning."""
    check_card()
    with _warnings_lock, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Grid size")
        configured = kernel[blocks, THREADS]
    configured(*arguments)


def card_of(array: Any) -> int | None:
    """The number of the card that holds ``array``, or None if it is on the host."""
    if config.ENABLE_CUDASIM or isinstance(array, np.ndarray):
        return None
    if hasattr(array, "gpu_data"):  # Numba
        return int(array.gpu_data.context.device.id)
    device = getattr(array, "device", None)
    for attribute in ("index", "local_hardware_id", "id"):  # PyTorch, JAX, CuPy
        number = getattr(device, attribute, None)
        if isinstance(number, int):
            return number
    if hasattr(array, "__cuda_array_interface__"):
        return _ask_driver_for_card(array)
    return None


def _ask_driver_for_card(array: Any) -> int | None:
    from numba.cuda.cudadrv import driver

    address, _ = array.__cuda_array_interface__["data"]
    ordinal = driver.binding.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    try:
        return int(driver.driver.cuPointerGetAttribute(ordinal, driver.binding.CUdeviceptr(address)))
    except (driver.CudaAPIError, driver.CudaSupportError):  # Such as the null address of an empty array.
        return None


def on_card_of(*arrays: Any) -> contextlib.AbstractContextManager[Any]:
    """A context in which the current card is that of the first of ``arrays`` that is on one."""
    for array in arrays:
        card = card_of(array)
        if card is not None:
            return contextlib.nullcontext() if card == _current_card() else cuda.gpus[card]
    return contextlib.nullcontext()


def beside_first_argument(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make ``function`` allocate and launch on the card that holds its first argument."""

    @functools.wraps(function)
    def run(array: Any, *arguments: Any) -> Any:
        with on_card_of(array):
            return function(array, *arguments)

    return run


def _current_card() -> int:
    return int(cuda.current_context().device.id)


def free_bytes() -> float:
    """What a job may take of the current card."""
    context = cuda.current_context()
    if not config.ENABLE_CUDASIM:
        context.memory_manager.deallocations.clear()  # Numba frees in batches.
    free = context.get_memory_info().free
    return max(0.9 * free, free - _DRIVERS_MARGIN)


def empty(shape: tuple[int, ...], dtype: DTypeLike, beside: Any = None) -> Any:
    """An array on the card that holds ``beside``, or else on the current one."""
    needed = math.prod(shape) * np.dtype(dtype).itemsize
    with on_card_of(beside):
        if needed > _FITS_ANY_CARD and needed > free_bytes():
            gc.collect()  # Arrays that nobody can reach may still hold memory.
            if needed > free_bytes():
                raise MemoryError(
                    f"An array of shape {shape} needs {needed / 1e9:.3g} GB on the GPU, which has "
                    f"{free_bytes() / 1e9:.3g} GB free. Pass fewer rows, float32, or device='cpu'."
                )
        return cuda.device_array(shape, dtype)


def resident(array: Any) -> Any:
    """``array`` as Numba's kind of device array. One that is on a card stays there, and is not copied."""
    if isinstance(array, np.ndarray):
        copy = empty(array.shape, array.dtype)
        copy.copy_to_device(np.ascontiguousarray(array))
        return copy
    with on_card_of(array):
        is_numbas = getattr(array, "__cuda_ndarray__", False)
        view = array if is_numbas else cuda.as_cuda_array(array)
        cuda.synchronize()  # All streams, because PyTorch does not tell which one is writing the array.
    return view


def on_current_card(array: Any) -> Any:
    """As ``resident``, but an array on another card is copied to this one."""
    card = card_of(array)
    if card is not None and card != _current_card():
        array = copy_to_host(array)
    return resident(array)


def copy_to_host(array: Any) -> np.ndarray:
    """Any library's array on any card, once it is written."""
    with on_card_of(array):
        return resident(array).copy_to_host()


def blocks_for(size: int, per_block: int = THREADS) -> int:
    """The number of blocks that cover ``size`` items."""
    return ceil_divide(size, per_block)
