"""Named tensors, and the arrays that they hold."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numtopo.io.npz import Tensor
from numtopo.validation import as_table, to_host

Shape = tuple[int, ...]

OPAQUE = "opaque"  # The dtype of a quantised tensor that only its own library can read.
_FLOATS = ("float16", "bfloat16", "float32", "float64", "float96", "float128")


@dataclass
class Network:
    """A network's tensors, and what is known of them beyond their names and shapes.

    Attributes
    ----------
    named
        Whether the names are the user's. If not, each array was passed as a layer.
    ordered
        Whether the tensors are in the order in which the user gave or made them.
    left_out
        Tensors that are known to be no layers, each with the reason.
    refused
        Layers whose values cannot be recovered, each with the cause.
    convolutions
        For the kernels of a live module, the number of groups if it is transposed, and 0 if not.
    stand_ins
        For each weight that was rebuilt under a new name, the part whose place in the order it takes.
    """

    tensors: dict[str, Tensor] = field(default_factory=dict)
    named: bool = True
    ordered: bool = True
    left_out: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    convolutions: dict[str, int] = field(default_factory=dict)
    stand_ins: dict[str, str] = field(default_factory=dict)

    def rebuild(self, name: str, shape: Shape, compute: Callable[[], Any], parts: Sequence[str]) -> None:
        """Add a float tensor that is computed from ``parts`` when it is read, and leave those out."""
        if name not in self.tensors:
            self.stand_ins[name] = self.stand_ins.get(parts[0], parts[0])
        self.tensors[name] = Tensor(shape, True, compute)
        self.left_out.update(dict.fromkeys(parts, "a part of a weight, which counts as a whole"))


def tensor_of(value: Any) -> Tensor:
    """An array of any library, or nested lists of numbers."""
    if not hasattr(value, "dtype"):
        value = to_host(value, "A layer") if hasattr(value, "shape") else np.asarray(value)
        if value.dtype.kind in "iu":  # Typed by hand.
            value = value.astype(float)
    dtype, is_float = _describe(value.__class__, value.dtype)
    if not is_float and dtype.startswith(("qint", "quint")):  # PyTorch's own carry their scales.
        return Tensor(tuple(value.shape), True, value.dequantize)
    return Tensor(tuple(value.shape), is_float, lambda: value, dtype)


@functools.lru_cache(256)
def _describe(kind: type, dtype: Any) -> tuple[str, bool]:
    """NumPy's name for the type of an array's entries, and whether it is a float of 16 bits or more."""
    if kind.__module__.startswith(("torchao.", "optimum.quanto.", "bitsandbytes.")):
        return OPAQUE, False
    name = getattr(dtype, "name", str(dtype)).removeprefix("torch.")
    return name, name in _FLOATS


def as_array(value: Any) -> np.ndarray:
    """Any tensor as a NumPy array of floats, without a needless copy."""
    if type(value) is np.ndarray and value.dtype.char in "fd":
        return value
    host = to_host(value, "A layer")
    array = np.asarray(host) if isinstance(host, np.ndarray) else host.toarray()
    if array.dtype.kind == "f":
        return array
    return as_table(array.reshape(1, -1), "A layer").reshape(array.shape)


def read_floats(tensor: Tensor) -> np.ndarray:
    """A tensor's values in at least single precision, to compute with."""
    array = as_array(tensor.read())
    return array.astype(np.result_type(array.dtype, np.float32), copy=False)


def as_prefix(name: str) -> str:
    """What the names of a container's contents begin with. The root's name is empty."""
    return f"{name}." if name else ""


@functools.lru_cache(1 << 14)
def split_name(name: str) -> tuple[str, str]:
    """A name's path, with its last separator, and its last part."""
    last = re.split(r"[./]", name)[-1]
    path = name.removesuffix(last)
    return path, re.sub(r":\d+$", "", last)  # Keras ends names with ":0".
