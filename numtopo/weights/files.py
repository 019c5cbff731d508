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
_SAFETENSORS_FLOATS = {"F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16"}
_SAFETENSORS_FLOAT8 = {
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
}


def checkpoint_tensors(source: str | os.PathLike[str]) -> dict[str, Tensor]:
    """The tensors of an .npz, .npy or .safetensors file, of a shard index, or of a model's folder."""
    path = _model_file(Path(source)) if Path(source).is_dir() else Path(source)
    with open(path, "rb") as file:
        start = file.read(9)
    with _reading(path):
        if path.suffix == ".json":
            shards = set(json.loads(path.read_bytes())["weight_map"].values())
            tensors = {
                k: v
                for shard in shards
                for k, v in checkpoint_tensors(path.parent / Path(shard).name).items()
            }
        elif start[8:] == b"{" or path.suffix == ".safetensors":
            tensors = _safetensors(path)
        elif path.suffix in _PICKLES:
            raise ValueError(
                "it is a pickle, which can run code, so numtopo never opens one. If you trust it, convert it with "
                "safetensors.torch.save_file(torch.load(path, weights_only=True), 'model.safetensors')"
            )
        elif path.suffix == ".npy":
            array = np.lib.format.open_memmap(path, "r")
            return {path.stem: Tensor(array.shape, array.dtype.kind == "f", lambda: array, array.dtype.name)}
        elif start.startswith(b"PK"):
            return npz_tensors(path)
        else:
            raise ValueError("it is not a .safetensors, .npz or .npy file")
    return {name: tensors[name] for name in sorted(tensors, key=natural_order)}


def _model_file(folder: Path) -> Path:
    for pattern in (
        "*.safetensors.index.json",
        "model.safetensors",
        "*.safetensors",
        "*.npz",
        "*.bin",
        "*.pt",
    ):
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
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            return {name: file.tell() + header[name]["data_offsets"][0] for name in tensors}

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
