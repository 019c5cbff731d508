"""Embedding from distances alone."""

import json

import numpy as np
import pytest
from pictures import is_ring, trefoil
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import numtopo as nt
from numtopo import TopologicalAutoencoder
from numtopo.autoencoder.triangulation import Triangulation

KNOT, ANGLE = trefoil(500, 0)
NEW, NEW_ANGLE = trefoil(500, 1)
MATRIX = cdist(KNOT, KNOT)


def brief(**arguments):
    return TopologicalAutoencoder(
        **{"metric": "precomputed", "max_epochs": 50, "random_state": 0, **arguments}
    )


@pytest.fixture(scope="module")
def model():
    return brief().fit(MATRIX)


@pytest.mark.parametrize("n_rows", [20, 900])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_coordinates_have_the_distances(rng, n_rows, scale):
    X, new = rng.normal(size=(2, n_rows, 7))
    coordinates = Triangulation.fit(scale * cdist(X, X)).coordinates(scale * cdist(new, X))
    np.testing.assert_allclose(pdist(coordinates / scale), pdist(new), atol=1e-4)


def test_new_rows_by_their_distances(model):
    distances = cdist(NEW, KNOT)
    Z = model.transform(distances)
    assert is_ring(model.transform(MATRIX), ANGLE)
    assert is_ring(Z, NEW_ANGLE)
    assert len(model.loops_) == 1
    np.testing.assert_array_equal(model.transform(distances[3:4]), Z[3:4])


def test_saved_and_condensed(model, tmp_path):
    model.save(tmp_path / "model.npz")
    Z = model.transform(MATRIX)
    np.testing.assert_array_equal(TopologicalAutoencoder.load(tmp_path / "model.npz").transform(MATRIX), Z)
    np.testing.assert_array_equal(brief().fit(pdist(KNOT)).transform(MATRIX), Z)
    np.testing.assert_array_equal(brief().fit_transform(pdist(KNOT)), Z)


def test_one_remote_row_leaves_the_ring(model):
    matrix = np.pad(MATRIX, (0, 1), constant_values=1e9)
    matrix[-1, -1] = 0
    fitted = brief().fit(matrix)
    Z = fitted.transform(matrix)
    assert fitted.far_rows_.tolist() == [500]
    assert is_ring(Z[:-1], ANGLE)
    assert np.linalg.norm(Z[-1]) > 1e8


def test_cross_validation_splits_the_matrix():
    X, species = load_iris(return_X_y=True)
    pipeline = make_pipeline(brief(max_epochs=150), KNeighborsClassifier())
    assert cross_val_score(pipeline, cdist(X, X, "cityblock"), species, cv=3).mean() > 0.9


def test_refusals(model):
    for attempt, cause in [
        (lambda: brief().fit(KNOT), "must be square"),
        (lambda: brief().fit(np.zeros((5, 5))), "nothing to embed"),
        (lambda: brief().fit(MATRIX, distances=MATRIX), "Leave distances= out"),
        (lambda: brief(standardize=True).fit(MATRIX), "has none"),
        (lambda: brief(encoder=nt.nn.Dense(2)).fit(MATRIX), "no features"),
        (lambda: model.transform(KNOT), "expecting 500"),
        (lambda: model.transform(-MATRIX), r"\[0, 1\] of X is negative"),
        (lambda: model.inverse_transform([[0, 0]]), "no features to decode"),
        (lambda: nt.sweep(MATRIX, estimator=brief(), n_workers=1), "needs features"),
    ]:
        with pytest.raises(ValueError, match=cause):
            attempt()


def test_the_commands(command, tmp_path):
    np.savetxt("matrix.csv", MATRIX, delimiter=",")
    np.savetxt("new.csv", cdist(NEW, KNOT), delimiter=",")
    command("embed", "matrix.csv", "--metric", "precomputed", "--max-epochs", "50", "--out", "run")
    command("transform", "run/model.npz", "new.csv", "--out", "placed.csv")
    report = json.loads((tmp_path / "run/report.json").read_text())
    assert [loop["verdict"] for loop in report["audit"]["loops"]] == ["kept"]
    assert is_ring(np.loadtxt("placed.csv", delimiter=",", skiprows=1), NEW_ANGLE)
