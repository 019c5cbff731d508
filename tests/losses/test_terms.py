"""Each term against its definition, and a new one added through the interface alone."""

import dataclasses
import signal

import numpy as np
import oracles
import pytest

import numtopo as nt
from numtopo.autoencoder.recipes import DEFAULTS
from numtopo.geometry.space import as_space
from numtopo.losses.comparison import Comparison
from numtopo.losses.table import TERMS, Additional, term_class
from numtopo.losses.term import Setup, Term


def divergence(p, q):
    return (p / p.sum() * np.log(p / p.sum() * q.sum() / q)).sum()


def neighbor_oracle(DX, DZ):
    affinities = 1 / (1 + (DZ / 0.2) ** 2) - np.eye(len(DZ))
    return np.mean(
        [np.log(affinities.sum() / affinities[i, j] / (2 * len(DZ) - 2)) for i, j in oracles.tree_edges(DX)]
    )


def density_oracle(DX, DZ):
    return divergence(*(((1 - (D / D.max()) ** 2 / 3.2) ** 32).sum(axis=1) - 0.95 for D in (DX, DZ)))


def rtd_oracle(DX, DZ):
    weights = [sum(D[i, j] for i, j in oracles.tree_edges(D)) for D in (DX, DZ, np.minimum(DX, DZ))]
    return np.dot(weights, [0.5, 0.5, -1])


@pytest.mark.parametrize(
    ("term", "oracle"),
    [("neighbors", neighbor_oracle), ("density", density_oracle), ("rtd-lite", rtd_oracle)],
)
def test_further_terms(rng, term, oracle):
    DX, Z = oracles.distances(rng.random((14, 5))), rng.normal(size=(14, 3)) / 2
    batch = Comparison(as_space(DX, "precomputed").rows, 1.0, as_space(Z, "euclidean"))
    assert term_class(term)(Setup(max_dim=0)).evaluate(batch, 3.0) == pytest.approx(
        oracle(DX, oracles.distances(Z))
    )
    expected = oracles.finite_differences(lambda: 3 * oracle(DX, oracles.distances(Z)), Z)
    np.testing.assert_allclose(batch.gradient, expected, atol=1e-6)


def test_rtd_lite_as_a_function(rng):
    X, Z = rng.random((9, 4)), rng.random((9, 2))
    assert nt.topological_loss(X, Z, term="rtd-lite") == pytest.approx(
        rtd_oracle(*map(oracles.distances, (X, Z))) / 9
    )
    expected = oracles.finite_differences(lambda: nt.topological_loss(X, Z, term="rtd-lite"), Z)
    np.testing.assert_allclose(nt.topological_loss_and_grad(X, Z, term="rtd-lite")[1], expected, atol=1e-6)


class Flatness(Term):
    """The mean square of the codes' last column."""

    def evaluate(self, batch, weight):
        last = batch.z[:, -1]
        batch.gradient[:, -1] += weight * 2 * last / len(last)
        return float(np.mean(last**2))


class WithFlatness(nt.TopologicalAutoencoder):
    def __init__(self, flatness_weight="auto"):
        super().__init__(max_epochs=60, batch_size=32, random_state=0)
        self.flatness_weight = flatness_weight

    def get_params(self, deep=True):
        usual = nt.TopologicalAutoencoder().get_params()
        return {name: getattr(self, name) for name in [*usual, "flatness_weight"]}


CLOUD = np.random.default_rng(0).normal(size=(128, 4))


@pytest.fixture
def add_flatness(monkeypatch):
    """Add the row to the table, and its ratio to the defaults."""

    def add(**fields):
        row = Additional(f"{__name__}:Flatness", max_dim=1, **fields)
        monkeypatch.setitem(TERMS, "flatness", row)
        defaults = dataclasses.replace(DEFAULTS, term_ratios={**DEFAULTS.term_ratios, "flatness": 10_000.0})
        monkeypatch.setattr("numtopo.autoencoder.estimator.DEFAULTS", defaults)

    return add


def aspect(Z):
    return Z[:, 1].std() / Z[:, 0].std()


def test_a_class_and_a_row_add_a_term(add_flatness):
    model = nt.TopologicalAutoencoder(max_epochs=60, batch_size=32, random_state=0)
    assert aspect(model.fit_transform(CLOUD)) > 0.5
    add_flatness()
    assert aspect(model.fit_transform(CLOUD)) < 0.1

    settings = model.settings_
    weights = {
        "reconstruction": 1,
        "topology": settings["topology_weight"],
        "neighbors": settings["neighbor_weight"],
        "flatness": 10_000 * settings["topology_weight"],
        "guide": settings["guide_weight"],
    }
    expected = sum(weight * np.array(model.history_[name]) for name, weight in weights.items())
    np.testing.assert_allclose(model.history_["loss"], expected, rtol=1e-6)
    assert "flatness" not in model.set_params(objective="paper", max_epochs=1).fit(CLOUD).history_


def test_an_argument_gives_users_its_weight(add_flatness):
    add_flatness(argument="flatness_weight")
    assert WithFlatness().fit(CLOUD).settings_["flatness_weight"] == 10_000 * DEFAULTS.topology_weight
    assert aspect(WithFlatness(0).fit_transform(CLOUD)) > 0.5
    with pytest.raises(ValueError, match="flatness_weight must be"):
        WithFlatness(-1).fit(CLOUD)


def test_a_run_from_before_a_term_finishes_without_it(add_flatness, tmp_path):
    def fit(stop_at=None, **options):
        def interrupt(epoch):
            if epoch.number == stop_at:
                signal.raise_signal(signal.SIGINT)

        model = nt.TopologicalAutoencoder(max_epochs=6, callbacks=[interrupt], random_state=0)
        return model.fit_transform(CLOUD, **options)

    whole = fit()
    with pytest.raises(KeyboardInterrupt):
        fit(stop_at=3, checkpoint=tmp_path / "state.npz")
    add_flatness()
    assert (fit(checkpoint=tmp_path / "state.npz", resume=True) == whole).all()
