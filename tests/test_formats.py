import io
import json
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import numtopo as nt
from numtopo.io.columns import Roles
from numtopo.io.tables import read_table

X = np.random.default_rng(0).random((30, 3)).round(3)
KINDS = np.array(["p", "q", "r"] * 10)
FRAME = pd.DataFrame(X, [f"cell {i}" for i in range(30)], list("abc")).assign(kind=pd.Categorical(KINDS))


def write_h5ad(path, matrix):
    anndata = pytest.importorskip("anndata")
    anndata.AnnData(matrix, FRAME[["kind"]], pd.DataFrame(index=list("abc"))).write_h5ad(path)


WRITERS = {
    "t.tsv.gz": lambda path: FRAME.to_csv(path, sep="\t"),
    "t.parquet": FRAME.to_parquet,
    "vectors.parquet": pd.DataFrame({"v": list(X), "kind": KINDS}).to_parquet,
    "t.npz": lambda path: np.savez(path, X=X, kind=KINDS, other=np.eye(2)),
    "dense.h5ad": lambda path: write_h5ad(path, X),
    "sparse.h5ad": lambda path: write_h5ad(path, scipy.sparse.csc_matrix(X)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_through_every_command(command, name):
    WRITERS[name](name)
    status, out, err = command("embed", name, "--labels", "kind", "--out", "run", "--max-epochs", 2, "--json")
    assert status == 0, err
    assert "Labels: 'kind'" in err
    written = pd.read_csv("run/embedding.csv")
    expected = nt.TopologicalAutoencoder(max_epochs=2, random_state=0).fit_transform(X)
    np.testing.assert_allclose(written[["z1", "z2"]], expected, atol=1e-6)
    assert (written.kind == KINDS).all()
    assert command("transform", "run/model.npz", name, "--out", "z.npy")[0] == 0
    assert (
        json.loads(command("evaluate", name, "z.npy", "--json")[1])["mrre"]
        == json.loads(out)["quality"]["mrre"]
    )
    assert command("persistence", name)[0] == 0


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short(command, name):
    WRITERS[name](name)
    Path(name).write_bytes(Path(name).read_bytes()[:-200])
    status, _, err = command("embed", name, "--out", "run")
    assert status == 1
    assert f"Cannot use {name}" in err


def test_a_missing_value_in_parquet(tmp_path):
    FRAME.assign(b=pd.array([1] * 29 + [None])).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(ValueError, match="row 30, column 'b' is empty"):
        read_table(tmp_path / "t.parquet", Roles())


def test_parquets_ids_keep_every_digit(tmp_path):
    ids = pd.array([None, *range(2**60 + 1, 2**60 + 30)])
    FRAME.set_axis(pd.RangeIndex(100, 130, name="row")).assign(id=ids, blob=b"\xff").to_parquet(
        tmp_path / "t.parquet"
    )
    carried = read_table(tmp_path / "t.parquet", Roles()).carried
    assert (carried["row"][0], list(carried["id"][:2])) == ("100", ["", str(2**60 + 1)])


def test_scipys_sparse_file_stays_sparse(tmp_path):
    scipy.sparse.save_npz(tmp_path / "s.npz", scipy.sparse.csr_array(X))
    assert (read_table(tmp_path / "s.npz", Roles()).features.toarray() == X).all()


@pytest.mark.parametrize("name", ["huge.npy", "huge.npz"])
def test_a_header_that_claims_a_huge_array(command, name):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**10, 50)}
    )
    Path("huge.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile("huge.npz", "w") as archive:
        archive.write("huge.npy", "X.npy")
    for arguments in (("embed", name, "--out", "run"), ("neural-persistence", name)):
        status, _, err = command(*arguments)
        assert status == 1
        assert name in err


@pytest.mark.parametrize("kind", ["mapped", "sparse"])
def test_large_inputs_are_never_copied_whole(tmp_path, kind):
    shape = (400_000, 250)
    if kind == "mapped":
        table = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.int8, shape)
        table[::3, :2] = [1, 2]
    else:
        table = scipy.sparse.random_array(shape, density=0.003, format="csr", rng=0)
    model = nt.TopologicalAutoencoder(hidden=[4], callbacks=[lambda _: True], random_state=0).fit(table[:300])
    tracemalloc.start()
    Z = model.fit_transform(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * shape[0] * shape[1]
    assert (
        Z[-5:] == model.transform(table[-5:].toarray() if kind == "sparse" else np.array(table[-5:]))
    ).all()


def test_dominant_columns_are_mentioned(command):
    FRAME.assign(b=1000 * FRAME.b).to_csv("t.csv")
    arguments = ("embed", "t.csv", "--out", "run", "--max-epochs", 1)
    assert "('b') make up 100%" in command(*arguments)[2]
    assert "make up" not in command(*arguments, "--standardize")[2]
