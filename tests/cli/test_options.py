"""The commands offer what the library offers."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

import numtopo as nt
from numtopo.autoencoder import choices
from numtopo.cli.parser import COMMANDS, parse
from numtopo.geometry.metrics import METRICS

TRAINING_CHOICES = {
    "metric": list(METRICS),
    "max_dim": choices.LOSS_DIMENSIONS,
    "architecture": choices.ARCHITECTURES,
    "objective": choices.OBJECTIVES,
    "term": choices.TOPOLOGICAL_TERMS,
}


@pytest.fixture
def counts(command, rng):
    """Distinct rows with zeros and equal cells among them, so that every metric tells them apart."""
    X = rng.poisson(1.5, (24, 30)).astype(float)
    np.save("x.npy", X)
    return X


def scipys_distances(X, metric):
    rows = X != 0 if metric == "jaccard" else X
    return squareform(pdist(rows, "cityblock" if metric == "manhattan" else metric))


@pytest.mark.parametrize("metric", METRICS)
def test_persistence_and_evaluate_take_every_metric(command, counts, rng, metric):
    D = scipys_distances(counts, metric)
    bars = json.loads(command("persistence", "x.npy", "--metric", metric, "--max-dim", 0, "--json")[1])
    deaths = sorted(death for _, death in bars["diagrams"][0] if death is not None)
    np.testing.assert_allclose(deaths, np.sort(minimum_spanning_tree(D).data), rtol=1e-6)
    Z = rng.random((len(D), 2))
    np.save("z.npy", Z)
    scores = json.loads(command("evaluate", "x.npy", "z.npy", "--metric", metric, "--json")[1])
    assert scores["distance_correlation"] == pytest.approx(
        np.corrcoef(squareform(D), pdist(Z))[0, 1], abs=1e-6
    )


@pytest.mark.parametrize("metric", METRICS)
def test_embed_takes_every_metric(command, counts, metric):
    status, out, err = command(
        "embed", "x.npy", "--metric", metric, "--max-epochs", 1, "--out", "run", "--json"
    )
    assert status == 0, err
    Z = np.loadtxt("run/embedding.csv", delimiter=",", skiprows=1)
    expected = np.corrcoef(squareform(scipys_distances(counts, metric)), pdist(Z))[0, 1]
    assert json.loads(out)["quality"]["distance_correlation"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["embed", "sweep"])
def test_training_offers_every_choice(name):
    for option, values in (TRAINING_CHOICES | {"paper": choices.PAPER_RECIPES}).items():
        for value in values:
            arguments = parse([name, "x", "--out", "run", f"--{option.replace('_', '-')}", str(value)])
            assert getattr(arguments, option) == value


def test_the_first_choice_is_the_default_as_the_help_says():
    defaults = nt.TopologicalAutoencoder().get_params()
    for option, values in TRAINING_CHOICES.items():
        assert next(iter(values)) == defaults[option]


@pytest.mark.parametrize(
    ("arguments", "choice"),
    [
        (("neural-persistence", "x.npy", "--layout", "rows"), "out-in"),
        (("neural-persistence", "x.npy", "--device", "gpu"), "cuda"),
        (("persistence", "x.npy", "--max-dim", -1), "0, 1, 2"),
    ],
)
def test_the_parser_lists_the_librarys_choices(command, capsys, arguments, choice):
    with pytest.raises(SystemExit, match="2"):
        command(*arguments)
    assert choice in capsys.readouterr().err.replace("'", "")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(capsys, name):
    with pytest.raises(SystemExit, match="0"):
        parse([name, "--help"])
    assert "--threads" in capsys.readouterr().out


def test_a_commands_help_lists_the_choices_and_loads_no_slow_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "numtopo", "embed", "--help"],
        capture_output=True,
        text=True,
    )
    text = "".join(result.stdout.split())
    assert all(name in text for name in [*METRICS, *nt.datasets.NAMES, "Parquet"])
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numtopo.cli.parser" in imported
    assert not imported & {"numpy", "numba", "scipy", "pandas", "autograd", "matplotlib"}
