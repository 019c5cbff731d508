"""Quantised weights: multiplied out where the format leaves no doubt, and refused elsewhere."""

import functools
import math
import re

import numpy as np

from numtopo.io.npz import Tensor
from numtopo.runtime.integers import ceil_divide
from numtopo.weights.layers.names import is_weight_name, why_no_layer
from numtopo.weights.layers.tensors import OPAQUE, Network, Shape, read_floats, split_name

_FLOAT8 = ("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz")
_USUAL_BLOCK = 128

# The last part of a packed weight's name, or of a tensor's beside it, and the format that this shows.
_PACKED = {
    "qweight": "GPTQ or AWQ",
    "q_weight": "ExLlama",
    "trellis": "ExLlama",
    "weight_packed": "compressed-tensors",
    "weight_compressed": "compressed-tensors",
    "W_q": "HQQ",
}
_BESIDE = {"scales": "packed, with scales, as in MLX", "codebooks": "codes into codebooks"}
_CODES = re.compile(r"_?data|qvalue|codes|.*(blocks|packed|qdata|quantized).*")
_SCALE = re.compile(r"(.*_)?(scales?(_inv)?|absmax|zeros?|zero_point|codebooks?|SCB|s)")
# What else may act on a weight's codes: endings of its own name, and tensors beside it.
_SCALE_ENDINGS = ("_scale_inv", "_scale", "_scale_2", "_global_scale", "_g_idx")
_OFFSET_ENDINGS = ("_offset", "_zero", "_zeros", "_zp")
_INPUT_SCALES = ("pre_quant_scale", "input_quantizer._pre_quant_scale", "smooth_scale")
# Beside a weight that is stored as floats, these show that the floats may be codes.
_TELLTALES = ("weight_scale_inv", "weight_scale", "weight.absmax", "SCB")


def resolve_quantized(network: Network) -> None:
    """Replace each quantised weight by its values, or note why that cannot be done."""
    tensors = network.tensors
    for name, tensor in list(tensors.items()):
        if not tensor.is_float:
            if _holds_codes(name, tensor, network):
                _dequantize(network, name)
        elif name.endswith(_TELLTALES):
            weight = re.sub(r"(weight[._]\w+|SCB)$", "weight", name)
            if weight in tensors and tensors[weight].is_float and name not in network.left_out:
                network.refused[weight] = f"floats that may or may not be multiplied by {name!r} already"
        elif name.endswith("weight_compressed"):
            network.refused[name] = _PACKED["weight_compressed"]


def refuse_unnamed_codes(network: Network) -> None:
    """Among arrays without names, 8-bit floats cannot be matched with their scales."""
    for name, tensor in network.tensors.items():
        if tensor.dtype == OPAQUE or (tensor.dtype in _FLOAT8 and len(network.tensors) > 1):
            network.refused[name] = "without names, codes cannot be matched with their scales"


def has_no_scales(network: Network, name: str) -> bool:
    """Whether no scales could belong to a matrix of codes, so that it can be taken as it is."""
    if len(network.tensors[name].shape) < 2:
        return False
    path = split_name(name)[0]
    beside = [other.removeprefix(path) for other in network.tensors if other.startswith(path)]
    return not any(re.search(r"scale|absmax|SCB|codebook", other) for other in beside)


def _holds_codes(name: str, tensor: Tensor, network: Network) -> bool:
    """Whether a tensor that is no float of 16 bits or more is a quantised weight, and not indices or a mask."""
    path, last = split_name(name)
    if tensor.dtype == OPAQUE or last in _PACKED:
        return True
    if not tensor.dtype.startswith(("int", "uint", "float")):
        return False
    if len(tensor.shape) < 2:
        return last in ("weight", "kernel") and tensor.dtype.endswith("int8")  # Flattened.
    if why_no_layer(name, tensor.shape):
        return False
    if is_weight_name(last) or _CODES.fullmatch(last) or tensor.dtype.startswith(("int8", "float")):
        return True
    if tensor.dtype.endswith("64"):
        return False
    beside = [split_name(other)[1] for other in network.tensors if other.startswith(path)]
    return any(_SCALE.fullmatch(other) for other in beside)


def _dequantize(network: Network, name: str) -> None:
    """Put (codes − zero points) · scales in the place of the codes, or refuse them."""
    tensors = network.tensors
    codes = tensors[name]
    scale = _scale_name(network, name)
    if scale is None and codes.dtype in _FLOAT8:
        network.refused[name] = "8-bit floats with no scales under a known name"
        return
    if scale is None or not _is_plain(network, name, scale):
        network.refused[name] = _format_name(network, name)
        return
    zero_point = name + "_zero_point"
    parts = [scale, zero_point] if zero_point in tensors else [scale]
    if any(_block_sizes(codes.shape, tensors[part].shape) is None for part in parts):
        network.refused[name] = f"the shape of {scale!r} does not tell which entries each scale is for"
        return
    arrangement = tensors.get(name + "_format")  # bitsandbytes can store its codes in tiles.

    def values() -> np.ndarray:
        if arrangement is not None and read_floats(arrangement).any():
            raise ValueError(
                f"{name!r} is quantised in a tiled order. Dequantise the model and save it again."
            )
        weights = np.array(read_floats(codes), np.float32)
        if zero_point in tensors:
            weights -= _spread(read_floats(tensors[zero_point]), codes.shape)
        scales = _spread(read_floats(tensors[scale]), codes.shape)
        if scale.endswith("SCB"):  # These are each row's largest magnitude, whose code is 127.
            scales = scales / 127
        weights *= scales
        return weights

    network.rebuild(name, codes.shape, values, parts)


def _scale_name(network: Network, name: str) -> str | None:
    path, last = split_name(name)
    candidates = [name + "_scale_inv", name + "_scale"]
    if last == "weight":
        candidates += [path + "SCB", path + "scale_weight"]
    return next((candidate for candidate in candidates if candidate in network.tensors), None)


def _is_plain(network: Network, name: str, scale: str) -> bool:
    """Whether each entry is one code, and the scale and a zero point are all that acts on it."""
    tensors = network.tensors
    path, last = split_name(name)
    if tensors[name].dtype not in ("int8", *_FLOAT8) or not tensors[scale].is_float:
        return False
    if last in _PACKED or last == "kernel" or len(tensors[name].shape) < 2:
        return False
    if name + "_zero_point" in tensors and tensors[name + "_zero_point"].dtype == "int32":  # Packed.
        return False
    others = [name + ending for ending in _SCALE_ENDINGS + _OFFSET_ENDINGS]
    others += [path + part for part in _INPUT_SCALES]
    return not any(other in tensors for other in others if other != scale)


def _format_name(network: Network, name: str) -> str:
    path, last = split_name(name)
    dtype = network.tensors[name].dtype
    if dtype == OPAQUE:
        return "packed by PyTorch or an extension of it"
    if last in _PACKED:
        return _PACKED[last]
    if name + ".absmax" in network.tensors:
        return "bitsandbytes, 4 bits"
    if last.endswith("blocks"):
        return "MXFP4"
    for part, known in _BESIDE.items():
        if path + part in network.tensors:
            return known
    return f"codes of type {dtype}"


@functools.lru_cache(1024)
def _block_sizes(shape: Shape, table: Shape) -> Shape | None:
    """How many entries along each axis share a scale, or None if the shapes do not tell."""
    if math.prod(table) == 1:
        return shape
    if table == shape[:1]:  # One for each output.
        return (1, *shape[1:])
    if len(table) != len(shape):
        return None
    options = [_fitting_sizes(length, count) for length, count in zip(shape, table, strict=True)]
    square = options[-1] & options[-2]
    sizes = []
    for fitting in options:
        if fitting & square:  # Square blocks are the likeliest.
            fitting = fitting & square
        if len(fitting) > 1:
            fitting = fitting & {_USUAL_BLOCK}
        if not fitting:
            return None
        sizes.append(min(fitting))
    return tuple(sizes)


def _fitting_sizes(length: int, count: int) -> set[int]:
    """Blocks divide an axis evenly, or their size is a power of two and the last is cut short."""
    if count in (1, length):
        return {length // count}
    powers = [2**k for k in range(1, length.bit_length())]
    sizes = {size for size in powers if ceil_divide(length, size) == count}
    if count and length % count == 0:
        sizes.add(length // count)
    return sizes


def _spread(table: np.ndarray, shape: Shape) -> np.ndarray:
    """A table with one value for each block, in a form that broadcasts over entries of this ``shape``."""
    sizes = _block_sizes(shape, table.shape)
    assert sizes is not None
    table = table.reshape([ceil_divide(length, size) for length, size in zip(shape, sizes, strict=True)])
    for axis in reversed(range(table.ndim)):
        if 1 < sizes[axis] < shape[axis]:
            table = table.take(np.arange(shape[axis]) // sizes[axis], axis)
    return table
