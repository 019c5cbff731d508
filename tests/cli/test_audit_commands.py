"""The audit and the page in ``embed`` and ``evaluate``."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from clouds import circle
from scipy import sparse

import numtopo as nt
from numtopo.cli.auditing import scaled_columns

X, ANGLES = circle(200, 3, noise=0.02)
QUICK = ("--max-epochs", 3)


@pytest.fixture
def files(command):
    pd.DataFrame(X, columns=list("abc")).assign(label="ring").to_csv("x.csv", index=False)
    np.save("z.npy", ANGLES[:, None])
    np.save("d.npy", nt.pairwise_distances(X))


@pytest.mark.usefixtures("files")
def test_evaluate_says_where_the_loop_is_torn(command):
    record = json.loads(command("evaluate", "x.csv", "z.npy", "--json")[1])["audit"]
    ((one, other),) = np.sort(record["loops"][0]["tears"])
    assert abs(ANGLES[one] - ANGLES[other]) > 6
    sentence = f"Loop 1 (all 'ring') is torn between rows {one + 1} and {other + 1}."
    assert record["sentences"][0] == sentence
    assert sentence in command("evaluate", "x.csv", "z.npy")[1].splitlines()
    assert "Loop" not in command("evaluate", "x.csv", "z.npy", "--no-audit")[1]


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("data", [["x.csv"], ["d.npy", "--metric", "precomputed"]])
def test_evaluate_writes_a_page_and_a_picture_on_request(command, data):
    assert command("evaluate", *data, "z.npy", "--page", "m.html", "--plot", "a.png")[0] == 0
    assert Path("m.html").read_text("utf-8").lower().startswith("<!doctype html")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--page", "x.csv"), "is an input"),
        (("--plot", "./z.npy"), "is an input"),
        (("--plot", "a.png", "--no-audit"), "leave out --no-audit"),
    ],
)
def test_evaluate_refuses_before_it_works(command, options, message):
    status, out, err = command("evaluate", "x.csv", "z.npy", *options)
    assert (status, out) == (1, "")
    assert message in err


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "options",
    [
        ("x.csv",),
        ("x.csv", "--objective", "batch"),
        ("x.csv", "--metric", "cosine"),
        ("x.csv", "--distances", "d.npy"),
        ("d.npy", "--metric", "precomputed"),
    ],
)
def test_embed_audits_its_map_in_its_metric(command, options):
    status, out, _ = command("embed", *options, "--out", "run", *QUICK)
    record = json.loads(Path("run/report.json").read_text())["audit"]
    assert status == 0
    assert out.splitlines()[-len(record["sentences"]) :] == record["sentences"]
    Z = pd.read_csv("run/embedding.csv")[["z1", "z2"]]
    expected = nt.audit(X, Z, "cosine" if "cosine" in options else "euclidean")
    assert [loop["verdict"] for loop in record["loops"]] == [loop.verdict for loop in expected.loops]
    assert record["row_errors"]["mean"] == pytest.approx(expected.row_errors.mean(), rel=0.01)
    assert Path("run/map.html").exists()


@pytest.mark.usefixtures("files")
def test_embed_does_not_search_for_loops_twice(command, monkeypatch):
    monkeypatch.setattr("numtopo.quality.audit.auditor.find_loops", None)
    report = json.loads(command("embed", "x.csv", "--out", "run", "--json", *QUICK)[1])
    assert len(report["audit"]["loops"]) == 1


def test_embed_audits_two_rows(command):
    np.save("x.npy", X[:2])
    report = json.loads(command("embed", "x.npy", "--out", "run", "--json", *QUICK)[1])
    assert report["audit"]["is_clean"]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_large_table_is_standardized_as_it_is_read(monkeypatch, form):
    monkeypatch.setattr("numtopo.cli.auditing.HELD_ENTRIES", 100)
    monkeypatch.setattr("numtopo.geometry.streaming.HELD_ENTRIES", 100)
    factors = np.array([1, 1 / 1024, 4])
    report = nt.audit(scaled_columns(form(X / factors), factors), ANGLES[:, None])
    assert report.to_dict() == nt.audit(X, ANGLES[:, None]).to_dict()
