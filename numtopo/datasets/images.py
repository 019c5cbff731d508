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

from numtopo.datasets.dataset import Dataset
from numtopo.io.atomic import replacing


class Source(NamedTuple):
    """Where a data set is published."""

    url: str
    md5_by_file: dict[str, str]  # The sums that the publishers list.


_IDX_FILES = (  # In the order of a Dataset's fields.
    "train-images-idx3-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)
_IDX_BYTES = b"\0\0\x08"  # How an IDX file of unsigned bytes begins. The number of axes follows.
_CIFAR_FOLDER = "cifar-10-batches-bin"
_CIFAR_TRAIN = [f"data_batch_{number}.bin" for number in range(1, 6)]
_CIFAR_TEST = "test_batch.bin"
_CIFAR_RECORD = 1 + 3 * 32 * 32  # A label, and then the pixels.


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


def load(name: str, folder: str | os.PathLike[str] | None, download: bool) -> Dataset:
    """One of ``SOURCES``, with the arguments of ``numtopo.datasets.load``."""
    paths = _find_files(name, folder, download)
    try:
        stored = _read_cifar(paths) if name == "cifar10" else Dataset(*map(_read_idx, paths))
        if len(stored.train) != len(stored.train_labels) or len(stored.test) != len(stored.test_labels):
            raise ValueError("the images and their labels differ in number")
    except (EOFError, KeyError, ValueError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
        raise ValueError(f"The {name} files in {paths[0].parent} are damaged: {error}.") from None
    return Dataset(
        train=_scaled(stored.train),
        test=_scaled(stored.test),
        train_labels=stored.train_labels.astype(np.int64),
        test_labels=stored.test_labels.astype(np.int64),
    )


def _scaled(pixels: np.ndarray) -> np.ndarray:
    """Images of bytes as flat rows between −1 and 1."""
    rows = np.divide(pixels.reshape(len(pixels), -1), 127.5, dtype=np.float32)
    rows -= 1
    return rows


def _find_files(name: str, folder: str | os.PathLike[str] | None, download: bool) -> list[Path]:
    if folder is None:
        roots = [os.environ.get("NUMTOPO_DATA"), "data", "/usr/share/datasets"]
        places = [Path(root, name) for root in roots if root]
    else:
        places = [Path(folder, name), Path(folder)]
    for place in places:
        for paths in _possible_files(place, name):
            if all(path.is_file() for path in paths):
                return paths
    if download:
        return _download(SOURCES[name], places[0])
    raise FileNotFoundError(
        f"Found no {name} in {' or '.join(map(str, places))}. Name the folder that holds "
        f"{', '.join(SOURCES[name].md5_by_file)} (--data-dir, or folder= in Python), "
        "or ask for a download (--download, or download=True)."
    )


def _possible_files(place: Path, name: str) -> list[list[Path]]:
    """Each set of files that the data set may be: unpacked, or as published."""
    published = [place / file for file in SOURCES[name].md5_by_file]
    if name == "cifar10":
        batches = [*_CIFAR_TRAIN, _CIFAR_TEST]
        loose = [place / file for file in batches]
        in_their_folder = [place / _CIFAR_FOLDER / file for file in batches]
        return [loose, in_their_folder, published]
    unpacked = [path.with_suffix("") for path in published]
    return [unpacked, published]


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
    """Four bytes of type, each axis's length in four more, and then the values."""
    content = path.read_bytes()
    if path.suffix == ".gz":
        content = gzip.decompress(content)
    if len(content) < 8 or not content.startswith(_IDX_BYTES):
        raise ValueError(f"{path.name} is not an IDX file of bytes")
    n_axes = content[3]
    shape = np.frombuffer(content, ">u4", count=n_axes, offset=4).tolist()
    values = np.frombuffer(content, np.uint8, offset=4 + 4 * n_axes)
    if len(values) != math.prod(shape):
        raise ValueError(f"{path.name} has {len(values)} values for the shape {shape}")
    return values.reshape(shape)


def _read_cifar(paths: list[Path]) -> Dataset:
    """The binary version, since the Python version is a pickle. ``paths`` is the archive, or its batches."""
    is_packed = len(paths) == 1
    contents = _unpack(paths[0]) if is_packed else {path.name: path.read_bytes() for path in paths}

    def records(name: str) -> np.ndarray:
        return np.frombuffer(contents[name], np.uint8).reshape(-1, _CIFAR_RECORD)

    train = np.concatenate([records(name) for name in _CIFAR_TRAIN])
    test = records(_CIFAR_TEST)
    return Dataset(train=train[:, 1:], test=test[:, 1:], train_labels=train[:, 0], test_labels=test[:, 0])


def _unpack(path: Path) -> dict[str, bytes]:
    """The content of each file in a .tar.gz archive, by its name without folders."""
    contents = {}
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            file = archive.extractfile(member)
            if file is not None:
                contents[Path(member.name).name] = file.read()
    return contents
