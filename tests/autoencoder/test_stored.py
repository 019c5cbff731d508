"""Files from each format version must open whole in every later release. Never regenerate them."""

import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import numtopo as nt
from numtopo.autoencoder.recipes import DEFAULTS

STORED = Path(__file__).parents[1] / "stored" / "1"
X = np.sin(np.arange(1, 41)[:, None] * np.arange(1, 13) / 9)
EXPECTED = json.loads((STORED / "expected.json").read_text())


def estimator(**changes):
    return nt.TopologicalAutoencoder(**{"hidden": [4], "max_epochs": 4, "random_state": 0, **changes})


@pytest.mark.parametrize("name", ["subspace", "variational", "convolutional"])
def test_models(name):
    model = nt.TopologicalAutoencoder.load(STORED / f"{name}.npz")
    Z = model.transform(X[:2])
    np.testing.assert_allclose(np.hstack([Z, model.inverse_transform(Z)]), EXPECTED[name], atol=1e-4)
    assert len(model.history_["loss"]) == model.max_epochs == 4


def test_a_checkpoint(tmp_path):
    path = shutil.copy(STORED / "checkpoint.npz", tmp_path)
    epochs = []
    model = estimator(patience=3, callbacks=[lambda epoch: epochs.append(epoch.number)])
    model.fit(np.round(X, 3), checkpoint=path, resume=True)
    assert epochs == [3, 4]
    assert model.history_["loss"] == pytest.approx(EXPECTED["checkpoint"], rel=1e-3)


def test_a_checkpoint_finishes_with_the_defaults_of_its_release(tmp_path, monkeypatch):
    changed = dataclasses.replace(DEFAULTS, batch_size=8, learning_rate=0.1, term_ratios={}, min_steps=500)
    monkeypatch.setattr("numtopo.autoencoder.estimator.DEFAULTS", changed)
    wild = np.round(X, 3)
    wild[3, 5] = -99
    path = shutil.copy(STORED / "defaults.npz", tmp_path)
    model = estimator(max_epochs=None, callbacks=[lambda _: False]).fit(wild, checkpoint=path, resume=True)
    assert (model.n_steps_, len(model.far_rows_), model.settings_["batch_size"]) == (3000, 0, 40)
    expected = json.loads((STORED / "defaults.json").read_text())
    assert model.history_["loss"] == pytest.approx(expected, rel=1e-2)


def test_a_sweep(tmp_path):
    folder = shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    result = nt.sweep(np.round(X, 3), {"topology_weight": [1.0]}, estimator=estimator(), out=folder)
    assert result.trials[0].scores == EXPECTED["sweep"]


def test_weights_stored_as_none(tmp_path):
    members = dict(np.load(STORED / "checkpoint.npz"))
    description = json.loads(members["numtopo.json"].item())
    weights = {"neighbor_weight": None, "density_weight": None}
    description["arguments"] |= weights
    np.savez(tmp_path / "state.npz", **members | {"numtopo.json": json.dumps(description).encode()})
    model = estimator(patience=3, callbacks=[lambda _: False], **weights)
    model.fit(np.round(X, 3), checkpoint=tmp_path / "state.npz", resume=True)
    assert model.history_["loss"] == pytest.approx(EXPECTED["checkpoint"], rel=1e-3)
    assert model.settings_["density_weight"] > 0
