"""What the default map keeps, through the estimator."""

import dataclasses
import pickle

import numpy as np
import pytest
from clouds import agreement, circle
from pictures import is_ring, trefoil
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import numtopo as nt
from numtopo import TopologicalAutoencoder
from numtopo.autoencoder.recipes import DEFAULTS

KNOT, ANGLE = trefoil(600, 0)


def brief(**arguments):
    return TopologicalAutoencoder(**{"max_epochs": 40, "random_state": 0, **arguments})


@pytest.fixture(scope="module")
def knot_model():
    return brief().fit(KNOT)


def test_a_knot_is_a_ring_for_new_rows_too(knot_model):
    new, angle = trefoil(600, 1)
    assert is_ring(knot_model.transform(KNOT), ANGLE)
    assert is_ring(knot_model.transform(new), angle)


def test_the_loop_is_listed_and_saved(knot_model, tmp_path):
    knot_model.save(tmp_path / "model.npz")
    for model in (knot_model, TopologicalAutoencoder.load(tmp_path / "model.npz")):
        (loop,) = model.loops_
        assert agreement(loop.phase, ANGLE) > 0.95
        assert loop.p_value < 0.01
        np.testing.assert_array_equal(loop.rows, knot_model.loops_[0].rows)
    report = nt.audit(KNOT, knot_model.transform(KNOT), loops=knot_model.loops_)
    assert [loop.verdict for loop in report.loops] == ["kept"]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_births_and_deaths_are_in_the_datas_units(metric):
    X = 1000 * circle(300, n_columns=3)[0] + 100
    (found,) = nt.find_loops(X, metric)
    (listed,) = brief(metric=metric, max_epochs=1).fit(X).loops_
    np.testing.assert_allclose([listed.birth, listed.death], [found.birth, found.death], rtol=1e-3)


def test_a_model_holds_no_row_of_the_data(knot_model, tmp_path):
    knot_model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as stored:
        values = [stored[name].ravel() for name in stored if not name.endswith("json")]
    scaled = knot_model.model_.scaling.scale(KNOT)
    for rows in (KNOT, np.float32(KNOT), scaled):
        assert not np.isin(rows, np.concatenate(values)).all(axis=1).any()
        assert not any(row.tobytes() in pickle.dumps(knot_model.loops_) for row in rows)


def test_max_dim_1_is_the_same_map(knot_model):
    np.testing.assert_array_equal(brief(max_dim=1).fit_transform(KNOT), knot_model.transform(KNOT))


def test_digits_keep_their_clusters_from_seed_to_seed():
    X, labels = load_digits(return_X_y=True)
    is_new = np.arange(len(X)) % 5 == 0
    first, second = (
        TopologicalAutoencoder(random_state=seed).fit(X[~is_new]).transform(X) for seed in (0, 1)
    )
    votes = KNeighborsClassifier(10).fit(first[~is_new], labels[~is_new])
    assert votes.score(first[is_new], labels[is_new]) > 0.95
    assert np.corrcoef(pdist(X), pdist(first))[0, 1] > 0.55
    assert not np.array_equal(first, second)
    assert np.median(np.linalg.norm(first - second, axis=1)) < 0.05 * first.std()
    assert procrustes(first, second)[2] < 0.03


def test_larger_data_is_trained_on_a_sample(monkeypatch):
    guidance = dataclasses.replace(DEFAULTS.guidance, max_rows=400)
    monkeypatch.setattr(
        "numtopo.autoencoder.estimator.DEFAULTS", dataclasses.replace(DEFAULTS, guidance=guidance)
    )
    X, angle = trefoil(3000, 2)
    X[7] = 1e6
    model = brief(max_epochs=60, patience=100).fit(X)
    (loop,) = model.loops_
    has_phase = ~np.isnan(loop.phase)
    assert model.far_rows_.tolist() == [7]
    assert 380 < has_phase.sum() <= 400
    assert agreement(loop.phase[has_phase], angle[has_phase]) > 0.95
    assert is_ring(np.delete(model.transform(X), 7, axis=0), np.delete(angle, 7))


def test_each_stage_is_announced(capsys):
    brief(max_epochs=1, verbose=True).fit(KNOT)
    assert capsys.readouterr().err.startswith("Finding neighbours.\nFinding loops.\nLaying out.\nStep ")


@pytest.mark.parametrize("n_rows", [2, 3, 5, 9, 33])
@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_a_few_rows(rng, n_rows, n_components):
    X = rng.normal(size=(n_rows, 6))
    Z = brief(n_components=n_components, max_epochs=100).fit_transform(X)
    assert 0.5 < pdist(Z).mean() / pdist(X).mean() < 1.2


def test_rows_that_repeat_stay_apart_from_others(rng):
    distinct = rng.normal(size=(12, 5))
    Z = brief().fit(np.repeat(distinct, 50, axis=0)).transform(distinct)
    assert np.corrcoef(pdist(distinct), pdist(Z))[0, 1] > 0.7
    assert pdist(Z).min() > 0.1 * pdist(distinct).min()


def test_neural_persistence_measures_the_weights_alone(tmp_path):
    model = brief(metric="precomputed", max_epochs=1).fit(pdist(KNOT))
    model.save(tmp_path / "model.npz")
    for source in (model, tmp_path / "model.npz"):
        assert {name.split(".")[-1] for name in nt.neural_persistence(source).names} == {"weight"}
