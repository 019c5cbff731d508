"""From whatever the user has to its weight matrices, one at a time."""

import fnmatch
import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from numtopo.devices import in_place
from numtopo.io.checkpoints import checkpoint_tensors
from numtopo.io.npz import Tensor
from numtopo.validation import as_table, check_choice, is_sparse, some, to_host

Patterns = str | Sequence[str]

# The last part of the name of a tensor that is shaped like a weight and is none.
_NO_WEIGHT = re.compile(
    r"(.*_)?(bias|biases|mask|token|tokens|cached|freqs?|affine|basis)|bias_.*|running(_.*)?|exp_avg.*|momentum_buffer|pe"
)
_WEIGHT = re.compile(r"(.*_)?(weights?|kernel|w\d*)(_.*)?", re.I)
_VECTOR = re.compile(r"(^|[./])b\d*$|norm|(^|[._/])(ln|bn|gn)[\d._/]|gamma|beta|scale", re.I)


class Layers:
    """The layers among some tensors."""

    def __init__(
        self, weights: Any, include: Patterns = (), exclude: Patterns = (), layout: str | None = None
    ) -> None:
        if layout is not None:
            check_choice("layout", layout, ("in-out", "out-in"))
        self.tensors, named = _tensors(weights)
        # Plain matrices are taken as inputs × outputs, and so are numtopo's own.
        ours = any(name.endswith(".affine") for name in self.tensors)
        self.layout = layout or ("in-out" if ours or not named else None)
        include, exclude = ([p] if isinstance(p, str) else list(p) for p in (include, exclude))
        for pattern in include + exclude:
            if not any(_matches(name, [pattern]) for name in self.tensors):
                raise ValueError(f"The pattern {pattern!r} matches none of {some(list(self.tensors))}.")
        self.left_out: dict[str, str] = {}
        for name, tensor in self.tensors.items():
            if _matches(name, exclude) or (include and not _matches(name, include)):
                self.left_out[name] = "excluded"
            elif reason := _why_no_weight(name, tensor, trust_name=name in include or not named):
                self.left_out[name] = reason
        self.names = [name for name in self.tensors if name not in self.left_out]
        self.names.sort(key=lambda name: [not _matches(name, [pattern]) for pattern in include])
        # safetensors keeps no order, so only numbers in the names or the user's patterns give one.
        self.has_order = not isinstance(weights, str | os.PathLike) or os.fspath(weights).endswith(".npz")
        self.has_order = self.has_order or len({re.sub(r"\d+", "", name) for name in self.names}) <= max(
            1, len(include)
        )
        if not self.names:
            reasons = some([f"{name}: {reason}" for name, reason in self.left_out.items()])
            raise ValueError(f"There is no weight matrix{reasons and f' (left out: {reasons})'}.")

    def matrix(self, name: str, gpu: bool = False) -> Any:
        """A convolution's kernel becomes output channels × everything else.

        With ``gpu``, a matrix that is on the GPU stays there.
        """
        tensor = self.tensors[name].read()
        if len(tensor.shape) > 2 and _last_part(name) == "kernel":  # Keras and Flax put the outputs last.
            return as_array(tensor).reshape(-1, tensor.shape[-1]).T
        resident = in_place(tensor) if gpu else None
        return resident[0] if resident else as_array(tensor).reshape(tensor.shape[0], -1)

    def with_bias(self, name: str) -> np.ndarray:
        """The matrix with its bias as one more input, if it has one."""
        matrix, bias = self.matrix(name), self._bias(name)
        if bias is None:
            return matrix
        axes = [axis for axis in (0, 1) if matrix.shape[1 - axis] == len(bias)]
        if len(axes) == 2:
            axes = [1] if len(self.tensors[name].shape) > 2 else self._input_axes
        if len(axes) != 1:
            raise ValueError(f"Cannot tell which side of {name!r} its bias belongs to: pass a layout.")
        return np.concatenate([matrix, np.expand_dims(bias, axes[0])], axes[0])

    def _bias(self, name: str) -> np.ndarray | None:
        stem = re.sub(r"(weight|kernel)$", "", name)
        if stem + "affine" in self.tensors:
            return as_array(self.tensors[stem + "affine"].read())[0]
        others = re.sub(r"weight|kernel", "bias", name), re.sub(r"(?<![a-zA-Z])[wW](\d*)$", r"b\1", name)
        found = [other for other in others if other != name and other in self.tensors]
        return as_array(self.tensors[found[0]].read()).ravel() if found else None

    def require_biases(self) -> None:
        if all(self._bias(name) is None for name in self.names):
            raise ValueError(
                "No layer has a bias with a name like its weight's, such as fc.weight and fc.bias."
            )

    @functools.cached_property
    def _input_axes(self) -> list[int]:
        """The axis of the inputs, as given or as the oblong layers' biases show it."""
        if self.layout:
            return [int(self.layout == "out-in")]
        shapes = {name: self.tensors[name].shape for name in self.names}
        biases = {
            name: self._bias(name) for name, shape in shapes.items() if len(set(shape)) == len(shape) == 2
        }
        return list({int(shapes[name][0] == len(bias)) for name, bias in biases.items() if bias is not None})


def _last_part(name: str) -> str:
    return re.split(r"[./]", re.sub(r":\d+$", "", name))[-1]  # Keras ends names with ":0".


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


@functools.lru_cache(4096)
def _why_by_name(name: str, shape: tuple[int, ...]) -> str | None:
    last = _last_part(name)
    if _NO_WEIGHT.fullmatch(last):
        return "a bias or a buffer"
    if sum(size > 1 for size in shape) <= 1 and _VECTOR.search(name):
        return "a vector or a scalar"
    return "a bias or a buffer" if len(shape) > 2 and shape[0] == 1 and not _WEIGHT.fullmatch(last) else None


def _why_no_weight(name: str, tensor: Tensor, trust_name: bool) -> str | None:
    if len(tensor.shape) < 2 or 0 in tensor.shape:
        return "a vector or a scalar"
    if trust_name:
        return None
    return _why_by_name(name, tensor.shape) if tensor.is_float else "not a float of 16 to 64 bits"


def _tensors(weights: Any) -> tuple[dict[str, Tensor], bool]:
    """Tensors by name, and whether the names are the user's."""
    if isinstance(weights, str | os.PathLike):
        return checkpoint_tensors(weights), True
    if hasattr(weights, "state_dict"):
        weights = weights.state_dict()
    if isinstance(weights, Mapping):
        return dict(_named(weights, "")), True
    if isinstance(weights, Iterator):
        weights = list(weights)
    several = isinstance(weights, list | tuple) and any(map(_is_matrix, weights))
    return {f"layer {i}": _tensor(array) for i, array in enumerate(weights if several else [weights])}, False


def _is_matrix(item: Any) -> bool:
    return (item.ndim if hasattr(item, "ndim") else np.ndim(item)) >= 2


def _named(mapping: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Tensor]]:
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            yield from _named(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", _tensor(value)


def _tensor(value: Any) -> Tensor:
    if not hasattr(value, "dtype"):
        value = np.asarray(value)
        value = value.astype(float) if value.dtype.kind in "iu" else value  # Typed by hand.
    is_float = value.dtype.kind == "f" if isinstance(value.dtype, np.dtype) else False
    return Tensor(tuple(value.shape), is_float or "float" in str(value.dtype), lambda: value)


def as_array(value: Any) -> np.ndarray:
    array = value.toarray() if is_sparse(value) else np.asarray(to_host(value))
    if array.dtype.kind == "V" and "float" in array.dtype.name:
        return array.astype(np.float32)
    return array if array.dtype.kind == "f" else as_table(array, "A layer").reshape(array.shape)
