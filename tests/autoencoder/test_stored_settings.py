"""What is stored holds values, never "auto", and those values win when a default has changed since."""

import dataclasses
import json
import signal
from pathlib import Path

import numpy as np
import pytest

import numtopo as nt
from numtopo.autoencoder.recipes import DEFAULTS

X = np.random.default_rng(0).normal(size=(150, 6))
BRIEF = dataclasses.replace(DEFAULTS, steps_per_root_row=1, min_steps=100)
CHANGED = dataclasses.replace(
    BRIEF,
    hidden=(7,),
    batch_size=16,
    learning_rate=0.1,
    term_ratios={"density": 9},
    min_steps=200,
    warm_up=0.5,
    subspace=3,
)


@pytest.fixture
def use_defaults(monkeypatch):
    def use(defaults):
        monkeypatch.setattr("numtopo.autoencoder.estimator.DEFAULTS", defaults)
        monkeypatch.setattr("numtopo.sweeps.records.DEFAULTS", defaults)

    use(BRIEF)
    return use


def description(path):
    return json.loads(np.load(path)["numtopo.json"].item())


def fit(stop_at=None, checkpoint=None, **arguments):
    def interrupt(epoch):
        if epoch.number == stop_at:
            signal.raise_signal(signal.SIGINT)

    model = nt.TopologicalAutoencoder(callbacks=[interrupt], random_state=0, **arguments)
    return model.fit(X, checkpoint=checkpoint, resume=bool(checkpoint))


def test_a_checkpoints_settings_win(tmp_path, use_defaults):
    whole, path = fit(), tmp_path / "state.npz"
    with pytest.raises(KeyboardInterrupt):
        fit(stop_at=20, checkpoint=path)
    assert '"auto"' not in json.dumps(description(path))
    assert description(path)["settings"] == whole.settings_
    use_defaults(CHANGED)
    assert fit().settings_ != whole.settings_
    with pytest.raises(ValueError, match=f"batch_size was {BRIEF.batch_size}, not 16"):
        fit(checkpoint=path, batch_size=16)
    resumed = fit(checkpoint=path, learning_rate=BRIEF.learning_rate)
    assert (resumed.transform(X) == whole.transform(X)).all()


def test_an_argument_that_was_given_must_be_given_again(tmp_path, use_defaults):
    fit(checkpoint=tmp_path / "state.npz", batch_size=16)
    with pytest.raises(ValueError, match="batch_size was 16, not 'auto'"):
        fit(checkpoint=tmp_path / "state.npz")


def test_a_sweeps_defaults_win(tmp_path, use_defaults):
    def scores(folder, weights):
        trials = nt.sweep(X, {"topology_weight": weights}, out=tmp_path / folder, n_workers=1).trials
        return {trial.settings["topology_weight"]: trial.scores["rmse"] for trial in trials}

    whole = scores("whole", [0.1, 1.0])
    scores("parts", [0.1])
    use_defaults(CHANGED)
    assert scores("parts", [0.1, 1.0]) == whole
    records = [path.read_text() for path in (tmp_path / "parts").rglob("*.json")]
    assert len(records) == 3
    assert '"auto"' not in "".join(records)


def test_a_reports_settings_give_its_result_again(command, use_defaults):
    np.save("x.npy", X)
    assert command("embed", "x.npy", "--out", "run")[0] == 0
    text = Path("run/report.json").read_text()
    assert '"auto"' not in text
    again = nt.TopologicalAutoencoder(**json.loads(text)["settings"]).fit_transform(X)
    assert (again == nt.TopologicalAutoencoder.load("run/model.npz").transform(X)).all()


def test_a_file_holds_the_fitted_arguments(tmp_path):
    model = nt.TopologicalAutoencoder(hidden=[5], max_epochs=1, random_state=3).fit(X)
    model.hidden.append(9)
    model.set_params(n_components=4, metric="cosine", encoder=nt.nn.Dense(4), random_state=8)
    model.save(tmp_path / "model.npz")
    loaded = nt.TopologicalAutoencoder.load(tmp_path / "model.npz")
    expected = nt.TopologicalAutoencoder(hidden=(5,), max_epochs=1, random_state=3)
    assert loaded.get_params() == expected.get_params()
    assert loaded.settings_ == model.settings_
