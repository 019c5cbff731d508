"""Other libraries' arrays give the result of the equivalent array, and containers a quick error."""

import pathlib

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist

import numtopo as nt
from numtopo.runtime import limits

X = np.array([[0, 1, 2], [4, 0, 0], [1, 1, 6], [0, 3, 0]], np.float32)  # Exact in every float type.

FUNCTIONS = {
    "fit": lambda data: nt.TopologicalAutoencoder().fit(data),
    "pairwise_distances": nt.pairwise_distances,
    "minimum_spanning_tree": nt.minimum_spanning_tree,
    "rips_persistence": nt.rips_persistence,
    "embedding_quality": lambda data: nt.embedding_quality(data, X),
    "topological_loss": lambda data: nt.topological_loss(data, X),
}


def assert_read_as_x(data):
    distances = nt.pairwise_distances(data)
    np.testing.assert_allclose(distances, cdist(X, X), rtol=1e-6)
    assert distances.dtype == np.float32


@pytest.mark.parametrize("function", FUNCTIONS)
def test_anndata_is_refused_with_what_to_pass(function):
    adata = pytest.importorskip("anndata").AnnData(X)
    adata.raw = adata
    for data in (adata, adata.raw, [adata, adata]):
        with pytest.raises(ValueError, match=r"such as adata\.X"):
            FUNCTIONS[function](data)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("data", "remedy"),
    [
        ({"a": [1, 2], "b": [3, 4]}, "one of its entries"),
        ((row for row in X), r"np\.array\(list"),
        ("points.csv", "read that first"),
        (pathlib.Path("points.csv"), "read that first"),
        (None, "not of type NoneType"),
        ({(1, 2), (3, 4)}, "not of type set"),
    ],
)
def test_containers_are_refused_with_what_to_pass(function, data, remedy):
    with pytest.raises(ValueError, match=remedy):
        FUNCTIONS[function](data)


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "int4"])
def test_small_types(dtype):
    assert_read_as_x(X.astype(getattr(ml_dtypes, dtype)))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (3,), ()])
def test_a_float_array_that_is_no_table_is_refused(shape):
    with pytest.raises(ValueError, match=r"no rows|0 feature|one dimension"):
        nt.pairwise_distances(np.zeros(shape))


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_subclasses_and_other_byte_orders():
    assert_read_as_x(np.matrix(X))
    assert_read_as_x(X.astype(X.dtype.newbyteorder()))
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        nt.pairwise_distances(np.ma.masked_equal(X, 4))


def test_arrays_on_disk(tmp_path, monkeypatch):
    h5py = pytest.importorskip("h5py")
    monkeypatch.setattr(limits, "memory_limit", lambda: 1e9)
    with h5py.File(tmp_path / "data.h5", "w") as file:
        assert_read_as_x(file.create_dataset("small", data=X))
        with pytest.raises(ValueError, match="one of its entries"):
            nt.pairwise_distances(file)
        with pytest.raises(MemoryError, match=r"Loading X needs about 400\.0 GB .* memory-mapped"):
            nt.TopologicalAutoencoder().fit(file.create_dataset("large", (10**9, 100), "f4", chunks=True))


def test_the_sparse_matrix_of_an_open_anndata_file(tmp_path):
    anndata = pytest.importorskip("anndata")
    anndata.AnnData(scipy.sparse.csr_matrix(X)).write_h5ad(tmp_path / "cells.h5ad")
    assert_read_as_x(anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r").X)


def test_dask():
    assert_read_as_x(pytest.importorskip("dask.array").from_array(X, chunks=2))


@pytest.mark.parametrize(("library", "frame"), [("pyarrow", "table"), ("polars", "DataFrame")])
def test_other_frames_keep_their_names(library, frame):
    make = getattr(pytest.importorskip(library), frame)
    assert_read_as_x(make(dict(zip("abc", X.T, strict=True))))
    with pytest.raises(ValueError, match=r"NaN at row 1, column 1 \('b'\)"):
        nt.pairwise_distances(make({"a": [1.0, 2.0], "b": [1.0, None]}))


def test_columns_named_like_a_tensors_attributes():
    assert_read_as_x(pd.DataFrame(X, columns=["detach", "is_cuda", "layout"]))


class LikeCupy:
    """Its last write lands only when its card is synchronised."""

    __cuda_array_interface__ = None

    def __init__(self):
        self.device = self
        self.values = np.zeros_like(X)

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def synchronize(self):
        self.values = X

    def get(self):
        return self.values


def test_a_cupy_array_on_the_cpu():
    assert_read_as_x(LikeCupy())


def test_jax():
    jnp = pytest.importorskip("jax.numpy")
    assert_read_as_x(jnp.asarray(X))
    assert_read_as_x(jnp.asarray(X, jnp.bfloat16))
    with pytest.raises(ValueError, match="Convert it"):
        nt.pairwise_distances(pytest.importorskip("jax.experimental.sparse").BCOO.fromdense(X))


@pytest.mark.filterwarnings("ignore:Sparse")
def test_pytorch():
    tensor = pytest.importorskip("torch").tensor(X, requires_grad=True)
    for form in (tensor, tensor.bfloat16(), list(tensor), tensor.to_sparse(), tensor.to_sparse_csr()):
        assert_read_as_x(form)
    assert_read_as_x(tensor.to_sparse(1))
    with pytest.raises(ValueError, match="must be dense"):
        nt.minimum_spanning_tree(tensor.new_tensor(cdist(X, X)).to_sparse(), "precomputed")
