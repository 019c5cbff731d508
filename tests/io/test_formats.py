import dataclasses
import datetime
import decimal
import gzip
import io
import json
import pickle
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse

import numtopo as nt
from numtopo.autoencoder.recipes import DEFAULTS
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
    "t.feather": FRAME.to_feather,
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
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
def test_large_inputs_are_never_copied_whole(tmp_path, kind, monkeypatch):
    # A layout's memory follows its sample. A small one leaves what grows with the table.
    guidance = dataclasses.replace(DEFAULTS.guidance, max_rows=2000, narrow_from_rows=2000)
    monkeypatch.setattr(
        "numtopo.autoencoder.estimator.DEFAULTS", dataclasses.replace(DEFAULTS, guidance=guidance)
    )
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


def write_stream(path):
    table = pa.Table.from_pandas(FRAME)
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table)


def written_by(write, *arguments):
    buffer = io.BytesIO()
    write(buffer, *arguments)
    return buffer.getvalue()


def zipped(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, "1,2\n3,4\n")
    return buffer.getvalue()


MARKET = written_by(scipy.io.mmwrite, scipy.sparse.coo_array(X))
ARFF = "% Notes\n@RELATION r\n" + "".join(f"@attribute {name} numeric\n" for name in "abc")
ARFF += "@attribute kind {1,2}\n@data\n" + FRAME.assign(kind=1).to_csv(header=False, index=False)
CONTENTS = {
    "Matrix Market": lambda path: path.write_bytes(MARKET),
    "Matrix Market from Windows": lambda path: path.write_bytes(
        b"\xef\xbb\xbf" + MARKET.replace(b"\n", b"\r\n")
    ),
    "dense Matrix Market": lambda path: path.write_bytes(written_by(scipy.io.mmwrite, X)),
    "MATLAB": lambda path: scipy.io.savemat(path, {"M": X, "y": np.arange(30), "note": "x"}, appendmat=False),
    "sparse MATLAB": lambda path: scipy.io.savemat(path, {"M": scipy.sparse.csc_array(X)}, appendmat=False),
    "npy": lambda path: path.write_bytes(written_by(np.save, X)),
    "npz": lambda path: path.write_bytes(written_by(np.savez, X)),
    "Parquet": FRAME.to_parquet,
    "Feather": FRAME.to_feather,
    "Arrow stream": write_stream,
    "ARFF": lambda path: path.write_text(ARFF),
    "JSON records": lambda path: FRAME.assign(code="12").to_json(path, orient="records", indent=2),
    "JSON lists": lambda path: path.write_text(json.dumps(X.tolist())),
    "JSON Lines": lambda path: path.write_text("".join(json.dumps({"v": row}) + "\n" for row in X.tolist())),
    "lines of lists": lambda path: path.write_text("".join(f"{row}\n" for row in X.tolist())),
}


def dense(table):
    return table.features.toarray() if scipy.sparse.issparse(table.features) else table.features


@pytest.mark.parametrize("kind", CONTENTS)
def test_the_content_tells_the_format(tmp_path, kind):
    CONTENTS[kind](tmp_path / "renamed.txt")
    np.testing.assert_allclose(dense(read_table(tmp_path / "renamed.txt", Roles())), X)
    (tmp_path / "packed.gz").write_bytes(gzip.compress((tmp_path / "renamed.txt").read_bytes()))
    if any(word in kind for word in ("Market", "ARFF", "JSON", "lists")):
        np.testing.assert_allclose(dense(read_table(tmp_path / "packed.gz", Roles())), X)
    else:
        with pytest.raises(ValueError, match="Unpack"):
            read_table(tmp_path / "packed.gz", Roles())


POINTS = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n"
REFUSED = [
    ("PHYLIP distance", " 3\nant 0 1 8\nbee 1 0 2\ncod 8 2 0\n"),
    ("PHYLIP distance", "3\r\nant\r\nbee 1\r\ncod 8 2\r\n"),
    ("PHYLIP alignment", "2 6\nant ACGTAC\nbee ACGTTC\n"),
    ("XYZ", "3\nwater\nO 0 0 0\nH 1 0 0\nH 0 1 0\n"),
    ("XYZ", "2\n\nO 0 0 0\nH 1 0 0\n"),
    ("OFF", "OFF\n4 0 0\n" + POINTS),
    ("PLY", "ply\nformat ascii 1.0\nelement vertex 4\nend_header\n" + POINTS),
    ("PCD", "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nDATA ascii\n" + POINTS),
    ("OBJ", "# Blender\no Cube\nv 0 0 0\nv 1 0 0\nv 1 1 0\nf 1 2 3\n"),
    ("LIBSVM", "+1 1:0.5 3:2\n-1 2:1 3:4\n"),
    ("GCT", "#1.2\n2\t2\nName\tDescription\ta\tb\ng\tna\t1\t2\nh\tna\t3\t4\n"),
    ("PDB", "HEADER\nATOM      1  N   MET A   1      27.340  24.430   2.614  1.00  9.67\n"),
    ("JSON object", FRAME.to_json()),
    ("no list of rows in JSON", str(X)),
    ("ARFF file that SciPy cannot", "@relation r\n@attribute s string\n@data\nx\n"),
    ("plain real numbers", "%%MatrixMarket matrix array real general\n2 1\n1,5\n2,5\n"),
    ("plain integer numbers", "%%MatrixMarket matrix array integer general\n2 1\n1.5\n2\n"),
    ("GB of memory", "%%MatrixMarket matrix array real general\n9000000 9000000\n1\n"),
    ("Netpbm", "P2\n2 2\n255\n1 2\n3 4\n"),
    ("Excel", zipped("[Content_Types].xml")),
    ("PyTorch", zipped("archive/data.pkl")),
    ("compressed", zipped("t.csv")),
    ("compressed", gzip.compress(POINTS.encode())),
    ("HDF5", b"\x89HDF\r\n\x1a\n\0\0"),
    ("pickle", pickle.dumps(X)),
    ("RDS", b"X\n\0\0\0\x03"),
    ("IDX", b"\0\0\x08\x03\0\0\0\x01"),
    ("image", b"\x89PNG\r\n\x1a\n"),
]


@pytest.mark.parametrize(("name", "content"), REFUSED, ids=[name for name, _ in REFUSED])
def test_other_formats_are_refused_by_name(tmp_path, name, content):
    (tmp_path / "t.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ValueError, match=f": .*{name}"):
        read_table(tmp_path / "t.txt", Roles())


@pytest.mark.parametrize("suffix", [".xyz", ".mat", ".xls", ".vec", ".data"])
@pytest.mark.parametrize("top", ["", "OFF ON v\n", "[Na] [K] [Ca]\n", "[2024]\n", "4\n", "z1 z2 z3\n"])
def test_a_plain_table_is_one_under_any_name(tmp_path, suffix, top):
    (tmp_path / f"t{suffix}").write_text(top + POINTS)
    assert (
        read_table(tmp_path / f"t{suffix}", Roles()).features.tolist()
        == np.loadtxt(io.StringIO(POINTS)).tolist()
    )


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_declared_types_count(tmp_path, write):
    others = {
        "zip": ["01234", "99", "7"],
        "cluster": pd.Categorical(["1", "2", "1"]),
        "batch": pd.Categorical([3, 4, 3]),
        "day": [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        "time": pd.to_datetime([1, 2, 3], unit="s"),
        "duration": pd.to_timedelta([1, 2, 3], unit="s"),
    }
    numbers = {"price": [decimal.Decimal(text) for text in ("1.25", "2", "0")], "flag": [True, False, True]}
    write(pd.DataFrame(others | numbers), tmp_path / "t")
    table = read_table(tmp_path / "t", Roles())
    assert table.features.tolist() == [[1.25, 1], [2, 0], [0, 1]]
    assert (list(table.carried), table.carried["zip"][0]) == (list(others), "01234")
    chosen = read_table(tmp_path / "t", Roles(features=["zip", "cluster", "batch"]))
    assert chosen.features[0].tolist() == [1234, 1, 3]


def test_a_folder_of_parquet_files(command):
    Path("parts").mkdir()
    Path("parts/_SUCCESS").touch()
    assert "no .parquet file" in command("persistence", "parts")[2]
    for part in range(15):
        FRAME[2 * part : 2 * part + 2].to_parquet(f"parts/part.{part}.parquet")
    table = read_table(Path("parts"), Roles())
    assert (table.features == X).all()
    assert list(table.carried["index"]) == list(FRAME.index)
    assert command("persistence", "parts")[0] == 0
    FRAME.assign(d=1).to_parquet("parts/part.15.parquet")
    assert "different columns" in command("persistence", "parts")[2]


def test_a_partitions_key_is_no_feature(tmp_path):
    frame = FRAME.assign(year=np.repeat([2020, 2021], 15)).reset_index(drop=True)
    pq.write_to_dataset(pa.Table.from_pandas(frame), tmp_path / "t.parquet", partition_cols=["year"])
    table = read_table(tmp_path / "t.parquet", Roles(labels="year"))
    assert (table.features == X).all()
    assert read_table(tmp_path / "t.parquet", Roles()).carried["year"][-1] == "2021"
