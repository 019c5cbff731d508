"""Other tools' checkpoints, read one tensor at a time."""

import contextlib
import functools
import json
import math
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from numtopo.io.npz import DAMAGE, Tensor, npz_tensors
from numtopo.io.ordering import natural_order

_PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".bin", ".ckpt", ".joblib")
# What a model's folder is searched for, in this order. Pickles are found so that they can be refused by name.
_MODEL_FILES = ("*.safetensors.index.json", "model.safetensors", "*.safetensors", "*.npz", "*.bin", "*.pt")
_LENGTH_BYTES = 8  # A safetensors file starts with the length of its header, which is a JSON object.
_SAFETENSORS_FLOATS = {"F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16"}
_SAFETENSORS_FLOAT8 = {
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
}


def checkpoint_tensors(source: str | os.PathLike[str]) -> dict[str, Tensor]:
    """The tensors of an .npz, .npy or .safetensors file, of a shard index, or of a model's folder."""
    path = Path(source)
    if path.is_dir():
        path = _model_file(path)
    with open(path, "rb") as file:
        start = file.read(_LENGTH_BYTES + 1)
    with _reading(path):
        if path.suffix == ".json":
            return _in_natural_order(_shards(path))
        if path.suffix == ".safetensors" or start[_LENGTH_BYTES:] == b"{":
            return _in_natural_order(_safetensors(path))
        if path.suffix in _PICKLES:
            raise ValueError(
                "it is a pickle, which can run code, so numtopo never opens one. If you trust it, convert it with "
                "safetensors.torch.save_file(torch.load(path, weights_only=True), 'model.safetensors')"
            )
        if path.suffix == ".npy":
            array = np.lib.format.open_memmap(path, "r")
            return {path.stem: Tensor(array.shape, array.dtype.kind == "f", lambda: array, array.dtype.name)}
        if start.startswith(b"PK"):  # A zip archive.
            return npz_tensors(path)
        raise ValueError("it is not a .safetensors, .npz or .npy file")


def _in_natural_order(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensors[name] for name in sorted(tensors, key=natural_order)}


def _shards(index: Path) -> dict[str, Tensor]:
    """The tensors of the files that an index names, which must lie beside it."""
    shard_of = json.loads(index.read_bytes())["weight_map"]
    tensors = {}
    for shard in set(shard_of.values()):
        tensors.update(checkpoint_tensors(index.parent / Path(shard).name))
    return tensors


def _model_file(folder: Path) -> Path:
    for pattern in _MODEL_FILES:
        found = list(folder.glob(pattern))
        if len(found) > 1:
            raise ValueError(f"{folder} holds several files like {pattern}. Name those that you mean.")
        if found:
            return found[0]
    raise ValueError(f"{folder} holds no .safetensors or .npz file.")


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (SafetensorError, *DAMAGE, KeyError, TypeError) as error:
        raise ValueError(
            f"Cannot read {path}: it is cut short, damaged or no checkpoint ({error})."
        ) from None
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {str(error).removesuffix('.')}.") from None


def _safetensors(path: Path) -> dict[str, Tensor]:
    import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
    from safetensors import safe_open

    def read(name: str) -> np.ndarray:
        with _reading(path), safe_open(path, "numpy", backend="pread") as file:
            array = file.get_tensor(name)
        return array if array.itemsize >= 4 else array.astype(np.float32)

    @functools.cache
    def offsets() -> dict[str, int]:
        with open(path, "rb") as file:
            header_length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
            header = json.loads(file.read(header_length))
        data_start = _LENGTH_BYTES + header_length
        return {name: data_start + header[name]["data_offsets"][0] for name in tensors}

    def read_float8(name: str) -> np.ndarray:
        """safetensors checks these tensors' places, but cannot hand them to NumPy."""
        tensor = tensors[name]
        with _reading(path):
            codes = np.fromfile(path, np.uint8, math.prod(tensor.shape), offset=offsets()[name])
            return codes.view(tensor.dtype).reshape(tensor.shape)

    tensors = {}
    with safe_open(path, "numpy", backend="pread") as file:
        for name in file.keys():  # noqa: SIM118
            part = file.get_slice(name)
            code = part.get_dtype()
            reader = functools.partial(read_float8 if code in _SAFETENSORS_FLOAT8 else read, name)
            tensors[name] = Tensor(tuple(part.get_shape()), code in _SAFETENSORS_FLOATS, reader, _dtype(code))
    return tensors


def _dtype(code: str) -> str:
    """NumPy's spelling of a safetensors type."""
    if known := _SAFETENSORS_FLOATS.get(code) or _SAFETENSORS_FLOAT8.get(code):
        return known
    kind = {"I": "int", "U": "uint", "F": "float", "C": "complex"}.get(code[0], code[0])
    return (kind + code[1:]).lower()
