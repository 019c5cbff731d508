"""MNIST, Fashion-MNIST and CIFAR-10 from their official files."""

import gzip
import hashlib
import math
import os
import tarfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from numtopo.io.atomic import replacing


class Source(NamedTuple):
    url: str
    md5_by_file: dict[str, str]  # The sums that the publishers list.


_IDX_FILES = [
    f"{split}-{content}-ubyte.gz" for content in ("images-idx3", "labels-idx1") for split in ("train", "t10k")
]
_CIFAR_FOLDER = "cifar-10-batches-bin"
_CIFAR_BATCHES = [*(f"data_batch_{number}.bin" for number in range(1, 6)), "test_batch.bin"]


def _idx_source(url: str, *sums: str) -> Source:
    return Source(url, dict(zip(_IDX_FILES, sums, strict=True)))


SOURCES = {
    "mnist": _idx_source(
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "9fb629c4189551a2d022fa330f9573f3",
        "d53e105ee54ea40749a09fcbcd1e9432",
        "ec29112dd5afa0611ce80d1b7f02629c",
    ),
    "fashion-mnist": _idx_source(
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "bef4ecab320f06d8554ea6380940ec79",
        "25c81989df183df01b3e8a0aad5dffbe",
        "bb300cfdad3c16e7a12a480ee83cd310",
    ),
    "cifar10": Source(
        "https://www.cs.toronto.edu/~kriz/", {"cifar-10-binary.tar.gz": "c32a1d4ab5d03f1284b67883e8d87530"}
    ),
}


def load(name: str, folder: str | os.PathLike[str] | None, download: bool) -> list[np.ndarray]:
    """The training images, the test images, and the labels of each."""
    if folder is None:
        roots = [os.environ.get("NUMTOPO_DATA"), "data", "/usr/share/datasets"]
        places = [Path(root, name) for root in roots if root]
    else:
        places = [Path(folder, name), Path(folder)]
    paths = next(filter(None, (_files_in(place, name) for place in places)), None)
    if paths is None and download:
        paths = _download(SOURCES[name], places[0])
    if paths is None:
        raise FileNotFoundError(
            f"Found no {name} in {' or '.join(map(str, places))}. Name the folder that holds "
            f"{', '.join(SOURCES[name].md5_by_file)} (--data-dir, or folder= in Python), "
            "or ask for a download (--download, or download=True)."
        )
    try:
        train, test, *labels = _read_cifar(paths) if name == "cifar10" else map(_read_idx, paths)
        if [len(train), len(test)] != list(map(len, labels)):
            raise ValueError("the images and their labels differ in number")
    except (EOFError, KeyError, ValueError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
        raise ValueError(f"The {name} files in {paths[0].parent} are damaged: {error}.") from None
    return [_scaled(train), _scaled(test), *(column.astype(np.int64) for column in labels)]


def _scaled(pixels: np.ndarray) -> np.ndarray:
    rows = np.divide(pixels.reshape(len(pixels), -1), 127.5, dtype=np.float32)
    rows -= 1
    return rows


def _files_in(place: Path, name: str) -> list[Path] | None:
    """The data set's files, as published or unpacked."""
    published = [place / file for file in SOURCES[name].md5_by_file]
    if name == "cifar10":
        unpacked = [[folder / file for file in _CIFAR_BATCHES] for folder in (place, place / _CIFAR_FOLDER)]
    else:
        unpacked = [[path.with_suffix("") for path in published]]
    return next((paths for paths in [*unpacked, published] if all(map(Path.is_file, paths))), None)


def _download(source: Source, folder: Path) -> list[Path]:
    from urllib.request import urlopen

    folder.mkdir(parents=True, exist_ok=True)
    for name, expected in source.md5_by_file.items():
        if (folder / name).exists():
            continue
        try:
            with urlopen(source.url + name, timeout=60) as response:
                content = response.read()
        except OSError as error:
            raise OSError(f"Could not download {source.url + name}: {error}") from None
        if hashlib.md5(content, usedforsecurity=False).hexdigest() != expected:
            raise ValueError(f"The download of {source.url + name} fails its checksum.")
        with replacing(folder / name) as file:
            file.write(content)
    return [folder / name for name in source.md5_by_file]


def _read_idx(path: Path) -> np.ndarray:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if len(content) < 8 or content[:3] != b"\0\0\x08":
        raise ValueError(f"{path.name} is not an IDX file of bytes")
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4).tolist()
    values = np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape))
    if len(values) != math.prod(shape):
        raise ValueError(f"{path.name} has {len(values)} values for the shape {shape}")
    return values.reshape(shape)


def _read_cifar(paths: list[Path]) -> list[np.ndarray]:
    """The binary version, since the Python version is a pickle."""
    if len(paths) == 1:
        with tarfile.open(paths[0], "r|gz") as archive:
            contents = {Path(m.name).name: file.read() for m in archive if (file := archive.extractfile(m))}
    else:
        contents = {path.name: path.read_bytes() for path in paths}
    *batches, test = (np.frombuffer(contents[name], np.uint8).reshape(-1, 3073) for name in _CIFAR_BATCHES)
    train = np.concatenate(batches)
    return [train[:, 1:], test[:, 1:], train[:, 0], test[:, 0]]
