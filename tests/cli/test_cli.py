import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import numtopo as nt
from numtopo.cli.embed import RESULT_FILES
from numtopo.io.columns import Roles
from numtopo.io.tables import read_table

EXAMPLE = Path(__file__).parents[2] / "data" / "example.csv"
QUICK = ("--max-epochs", 3)


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in RESULT_FILES}


def test_spheres_come_out_nested(command):
    status, out, err = command("embed", "spheres", "--out", "run", "--json")
    assert status == 0
    assert "Step" in err
    assert "\r" not in err
    assert json.loads(out) == json.loads(Path("run/report.json").read_text())
    assert json.loads(out)["quality"]["kl_0.1"] < 0.37
    frame = pd.read_csv("run/embedding.csv")
    inner, Z = frame.label < 10, frame[["z1", "z2"]]
    radii = np.linalg.norm(Z - Z[inner].mean(), axis=1)
    assert np.quantile(radii[inner], 0.95) < np.quantile(radii[~inner], 0.15)
    assert Path("run/embedding.png").read_bytes().startswith(b"\x89PNG")


def test_embed_transform_evaluate(command):
    report = json.loads(command("embed", EXAMPLE, "--labels", "shape", "--out", "run", "--json", *QUICK)[1])
    original = pd.read_csv(EXAMPLE)
    original[original.columns[::-1]].to_csv("reordered.csv", index=False)
    assert command("transform", "run/model.npz", "reordered.csv", "--out", "new.csv")[0] == 0
    embedded = pd.read_csv("run/embedding.csv")
    pd.testing.assert_frame_equal(pd.read_csv("new.csv"), embedded, check_like=True)
    assert (embedded.name == original.name).all()
    scores = json.loads(command("evaluate", EXAMPLE, "new.csv", "--json")[1])
    assert scores.pop("audit")["n_rows"] == report["audit"]["n_rows"] == len(original)
    assert scores == pytest.approx({name: report["quality"][name] for name in scores})


def test_npy_in_and_out(command, rng):
    np.save("x.npy", X := rng.random((50, 4, 3), "f"))
    assert command("embed", "x.npy", "--out", "run", "--seed", 3, *QUICK)[0] == 0
    assert command("transform", "run/model.npz", "x.npy", "--out", "z.npy")[0] == 0
    expected = nt.TopologicalAutoencoder(max_epochs=3, random_state=3).fit_transform(X)
    assert (np.load("z.npy") == expected).all()
    assert (np.loadtxt("run/embedding.csv", np.float32, delimiter=",", skiprows=1) == expected).all()


def test_labels_stay_text(command, rng):
    labels = ["=1+1", "$x_1$", "<b>", r"$\broken{$", "_hidden", "-3", "@x", 'a,"b"']
    pd.DataFrame({"a": rng.random(8), "b": rng.random(8), "=label": labels}).to_csv("x.csv", index=False)
    assert command("embed", "x.csv", "--labels", "=label", "--out", "run", *QUICK)[0] == 0
    written = [row[-1] for row in csv.reader(Path("run/embedding.csv").read_text().splitlines())]
    assert written == ["'=label", "'=1+1", *labels[1:6], "'@x", labels[7]]
    legend = nt.plot.embedding(rng.random((8, 2)), labels).get_legend()
    assert {r"\$x_1\$", "<b>", "_hidden"} < {text.get_text() for text in legend.get_texts()}


def test_an_earlier_result_is_never_lost(command, monkeypatch):
    command("embed", EXAMPLE, "--out", "run", *QUICK)
    first = contents("run")
    assert command("embed", EXAMPLE, "--out", "run", "--learning-rate", 1e9)[0] == 1
    with monkeypatch.context() as patch:
        patch.setattr("numtopo.cli.embed.save_picture", lambda *_: Path("no/such/folder").touch())
        assert command("embed", EXAMPLE, "--out", "run", "--seed", 1, *QUICK)[0] == 1
    assert contents("run") == first
    assert sorted(path.name for path in Path("run").iterdir()) == sorted([*RESULT_FILES, "checkpoint.npz"])
    command("embed", EXAMPLE, "--out", "run", "--seed", 1, "--resume", *QUICK)
    assert contents("run/earlier/1") == first != contents("run")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("embed", "absent.csv", "--out", "run"), "neither a file nor a data set"),
        (("embed", "bad.npy", "--out", "run"), "not a whole .npy"),
        (("embed", "nan.npy", "--out", "run"), "NaN at row 1, column 0"),
        (("embed", EXAMPLE, "--out", "bad.npy"), "bad.npy"),
        (("embed", EXAMPLE, "--out", "run", "--labels", "kind"), "no column 'kind'"),
        (("embed", EXAMPLE, "--out", "run", "--batch-size", 0), "batch_size"),
        (("embed", "mnist", "--out", "run", "--data-dir", "."), "--download"),
        (("transform", EXAMPLE, EXAMPLE, "--out", "z.csv"), "not a numtopo model"),
        (("transform", "m.npz", "nan.npy", "--out", "nan.npy"), "is an input"),
        (("transform", "m.npz", "nan.npy", "--out", "z.parquet"), ".csv or an .npy"),
        (("evaluate", "spheres", EXAMPLE), "1000 rows and the embedding 300"),
    ],
)
def test_bad_input_is_a_message(command, arguments, message):
    Path("bad.npy").write_text("text")
    np.save("nan.npy", [[1, 2], [np.nan, 3]])
    status, out, err = command(*arguments)
    assert (status, out) == (1, "")
    assert message in err
    assert not Path("run").exists()


def test_persistence(command):
    Path("square.lower_distance_matrix").write_text("\n1,\n2,1,\n1,2,1,\n")
    Path("square.txt").write_text("0 0 \n1 0 \n1 1 \n0 1 \n")
    found = json.loads(command("persistence", "square.lower_distance_matrix", "--scale", 1.5, "--json")[1])
    assert found["diagrams"] == [[[0, 1]] * 3 + [[0, None]], [[1, 2]]]
    assert (found["pairs"][1], found["betti"]) == ([[2, 3, 0, 2]], [1, 1])
    status, out, _ = command(
        "persistence", "square.txt", "--max-dim", 2, "--threshold", 1.2, "--plot", "p.png"
    )
    assert (status, out.splitlines()[2].split()) == (0, ["H1", "1", "[1,", "inf)"])
    assert Path("p.png").exists()


@pytest.mark.parametrize("name", ["square.csv", "condensed.npy"])
def test_distance_matrices_keep_every_point(command, name):
    D = abs(np.arange(6) - np.arange(6)[:, None])
    np.savetxt("square.csv", D, "%d", ",")
    np.save("condensed.npy", D[np.triu_indices(6, 1)])
    assert (
        len(json.loads(command("persistence", name, "--metric", "precomputed", "--json")[1])["diagrams"][0])
        == 6
    )
    np.save("x.npy", np.eye(6))
    assert command("embed", "x.npy", "--distances", name, "--out", "run", *QUICK)[0] == 0


def test_rows_in_another_order_are_not_scored(command):
    pd.read_csv(EXAMPLE)[["name", "a", "b"]][::-1].to_csv("z.csv", index=False)
    assert "'name' shows" in command("evaluate", EXAMPLE, "z.csv")[2]


def test_help_imports_nothing_slow():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "numtopo", "--help"], capture_output=True
    )
    assert b"embed" in result.stdout
    assert b"numpy" not in result.stderr


@pytest.mark.parametrize("n_components", [1, 2])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        (None, ["0", "1"]),
        ("2020", ["0.5", "1.5"]),
        ("z3", ["0.5", "7"]),
        ("=kind", ["=1+1", "-x"]),
        ("a;b;c;d", ["1;2;3;4", "5\t6\t7"]),
        ("two\nlines", ['say "1,\n2"', "# x"]),
    ],
)
def test_what_numtopo_writes_it_reads(command, rng, n_components, name, cells):
    frame = pd.DataFrame(rng.random((12, 3)), columns=list("abc"))
    frame[name] = cells * 6
    options = ("--labels", name or "4")
    if name:
        frame.to_parquet("data")
    else:
        frame.to_csv("data", index=False, header=False)
    out = command(
        "embed", "data", *options, "--n-components", n_components, "--out", "run", "--json", *QUICK
    )[1]
    for target in ("z.csv", "z.txt", "z", "z.npy"):
        assert command("transform", "run/model.npz", "data", *options, "--out", target)[0] == 0
    for target in ("run/embedding.csv", "z.csv", "z.txt", "z", "z.npy"):
        scores = json.loads(command("evaluate", "data", target, *options, "--json", "--no-audit")[1])
        assert scores == pytest.approx({key: json.loads(out)["quality"][key] for key in scores}, rel=1e-4)
    carried = "z3 (input)" if name == "z3" else name or "4"
    table = read_table(Path("z.csv"), Roles(labels=carried))
    np.testing.assert_allclose(table.features, np.load("z.npy"), rtol=1e-6)
    assert list(table.labels) == cells * 6


def test_a_coordinate_with_the_name_of_a_label(command, rng):
    X, labels = rng.random((20, 3)), np.arange(20) % 2
    np.savez("data.npz", X=X, y=labels)
    np.savetxt("data.csv", np.column_stack([labels, X]), delimiter=",")
    pd.DataFrame(X[:, :2], columns=["x", "y"]).to_csv("named.csv", index=False)
    pd.DataFrame(X[:, :2]).to_csv("numbered.csv", index=False)
    pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "y": labels / 1}).to_csv("labelled.csv", index=False)
    assert "Coordinates: 'x', 'y'." in command("evaluate", "data.npz", "named.csv")[2]
    assert "Coordinates: 'u', 'v'." in command("evaluate", "data.npz", "labelled.csv")[2]
    assert "Coordinates: '0', '1'." in command("evaluate", "data.csv", "numbered.csv", "--labels", 1)[2]
