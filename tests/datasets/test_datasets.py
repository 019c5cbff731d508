import gzip
import hashlib
import tarfile

import numpy as np
import pytest

from numtopo import datasets
from numtopo.datasets import images


def write_idx(folder, rng):
    folder.mkdir(exist_ok=True)
    arrays = {}
    for name in images.SOURCES["mnist"].md5_by_file:
        n = 5 if "train" in name else 3
        arrays[name] = array = rng.integers(256, size=(n, 4, 4) if "images" in name else n, dtype="u1")
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (folder / name).write_bytes(gzip.compress(header + array.tobytes()))
    return list(arrays.values())


def test_spheres_are_the_papers(shared_data):
    """The authors' PCA of the test set is an affine image of our rows, with our labels."""
    data = datasets.load("spheres")
    published = np.loadtxt(shared_data / "published_embeddings/spheres_PCA.csv", delimiter=",", skiprows=1)
    design = np.column_stack([data.test, np.ones(1000)])
    assert abs(design @ np.linalg.lstsq(design, published[:, :2])[0] - published[:, :2]).max() < 1e-4
    assert (data.test_labels == published[:, 2]).all()


def test_spheres_are_standardised():
    train, test, train_labels, test_labels = datasets.load("spheres")
    assert (train.shape, test.shape, train.dtype) == ((9000, 101), (1000, 101), np.float32)
    np.testing.assert_allclose([train.mean(0), train.std(0) - 1], 0, atol=1e-4)
    assert np.bincount([*train_labels, *test_labels]).tolist() == [500] * 10 + [5000]


@pytest.mark.parametrize(
    ("name", "residual"),
    [
        ("swiss-roll", lambda t, x, y, z: np.hypot(x, z) - t),
        ("s-curve", lambda t, x, y, z: np.hypot(x, abs(z) - 1) - 1),
        ("torus", lambda t, x, y, z: np.hypot(np.hypot(x, y) - 2, z) - 1),
        ("circles", lambda t, x, y: np.round(np.hypot(x, y) * 2) - 2 + t),
    ],
)
def test_shapes_lie_on_their_surfaces(name, residual):
    data = datasets.load(name)
    assert abs(residual(data.train_labels, *data.train.T)).max() < 1e-5


def test_idx_files(tmp_path, rng):
    train, _, _, test_labels = write_idx(tmp_path, rng)
    data = datasets.load("mnist", tmp_path)
    np.testing.assert_allclose(data.train, train.reshape(5, 16) / 127.5 - 1, atol=1e-6)
    assert (data.test_labels == test_labels).all()
    for path in list(tmp_path.iterdir()):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    assert (datasets.load("mnist", tmp_path).train == data.train).all()
    (tmp_path / "t10k-images-idx3-ubyte").write_bytes(b"\0\0\x08\x01\0\0\0\x09")
    with pytest.raises(ValueError, match="damaged"):
        datasets.load("mnist", tmp_path)


def test_cifar_files(tmp_path, rng):
    folder = tmp_path / "unpacked" / "cifar-10-batches-bin"
    folder.mkdir(parents=True)
    records = rng.integers(256, size=(6, 2, 3073), dtype="u1")
    for name, batch in zip([*(f"data_batch_{i}" for i in range(1, 6)), "test_batch"], records, strict=True):
        batch.tofile(folder / f"{name}.bin")
    with tarfile.open(tmp_path / "cifar-10-binary.tar.gz", "w:gz") as archive:
        archive.add(folder, folder.name)
    for place in (tmp_path, folder, folder.parent):
        data = datasets.load("cifar10", place)
        assert (data.train_labels == records[:5, :, 0].ravel()).all()
        np.testing.assert_allclose(data.test, records[5, :, 1:] / 127.5 - 1, atol=1e-6)


def test_downloads_are_asked_for_and_checked(tmp_path, rng, monkeypatch):
    mirror, home = tmp_path / "mirror", tmp_path / "home"
    write_idx(mirror, rng)
    sums = {
        name: hashlib.md5((mirror / name).read_bytes()).hexdigest() for name in images.SOURCES["mnist"][1]
    }
    monkeypatch.setitem(images.SOURCES, "mnist", images.Source(mirror.as_uri() + "/", sums))
    with pytest.raises(FileNotFoundError, match="--download"):
        datasets.load("mnist", home)
    assert not home.exists()
    assert len(datasets.load("mnist", home, download=True).train) == 5
    write_idx(mirror, rng)
    with pytest.raises(ValueError, match="checksum"):
        datasets.load("mnist", tmp_path / "other", download=True)
    assert not list((tmp_path / "other").rglob("*.gz"))
