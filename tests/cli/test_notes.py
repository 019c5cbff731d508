"""Far rows in ``evaluate`` and ``sweep``."""

import json

import numpy as np
import pandas as pd
import pytest

import numtopo as nt


@pytest.fixture
def X(command, rng):
    return rng.normal(size=(200, 4)) * [1, 30, 0.1, 0] + 0.1


def save(X):
    pd.DataFrame(X, columns=list("abcd")).to_csv("x.csv", index=False)


def test_evaluate_standardizes_as_embed_does(command, X):
    save(X)
    report = json.loads(
        command("embed", "x.csv", "--standardize", "--max-epochs", 2, "--out", "run", "--json")[1]
    )
    _, out, err = command("evaluate", "x.csv", "run/embedding.csv", "--standardize", "--json")
    scores = json.loads(out)
    assert scores.pop("audit")["row_errors"]["mean"] == pytest.approx(
        report["audit"]["row_errors"]["mean"], 0.01
    )
    assert scores == pytest.approx({name: report["quality"][name] for name in scores}, rel=1e-4)
    assert "Far rows" not in err


def test_evaluate_names_far_rows_and_takes_no_units_from_them(command, X):
    deviations = np.delete(X, 4, axis=0).std(axis=0)
    deviations[3] = 1
    np.save("z.npy", X[:, :2])
    X[4, 2] = -9999
    save(X)
    for options, rows in (([], X), (["--standardize"], X / deviations)):
        _, out, err = command("evaluate", "x.csv", "z.npy", "--json", "--no-audit", *options)
        assert "Far rows, 1 of 200: row 5 (-9999 in column 'c')" in err
        assert json.loads(out) == pytest.approx(nt.embedding_quality(rows, np.load("z.npy")))


def test_distances_cannot_be_standardized(command):
    assert "holds distances" in command("evaluate", "d", "z", "--metric", "precomputed", "--standardize")[2]


@pytest.mark.parametrize("n_trained_on", [0, 1])
def test_a_sweep_names_the_far_rows_that_it_leaves_out(command, X, n_trained_on):
    quick = nt.TopologicalAutoencoder(max_epochs=1)
    held_out = nt.sweep(X, {"random_state": [0]}, estimator=quick, n_workers=1).held_out
    trained_on = np.setdiff1d(np.arange(len(X)), held_out)
    far = sorted([held_out[3], *trained_on[:n_trained_on]])
    X[far, 0] = 1e12
    save(X)
    grid = ("--topology-weight", 1, "--learning-rate", 0.01, "--batch-size", 64)
    err = command("sweep", "x.csv", *grid, "--max-epochs", 1, "--workers", 1, "--out", "run")[2]
    named = ", ".join(f"row {row + 1} (1e+12 in column 'a')" for row in far)
    assert f"Far rows, {len(far)} of 200: {named}." in err
