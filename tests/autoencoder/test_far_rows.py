"""A few wild cells leave the other rows' map as it was, and a real rare cluster is kept."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_breast_cancer, load_digits, load_wine

import numtopo as nt


def clusters(n_rows=600, n_columns=12, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 4, (10, n_columns))
    return centres[rng.integers(10, size=n_rows)] + rng.normal(size=(n_rows, n_columns))


def spoil(X, value, share=0.003):
    is_wild = np.random.default_rng(1).random(X.shape) < share
    return np.where(is_wild, value, X).astype(X.dtype), is_wild.any(axis=1)


def quick(**arguments):
    return nt.TopologicalAutoencoder(**{"max_epochs": 5, "random_state": 0, **arguments})


@pytest.mark.parametrize(
    ("value", "dtype"), [(-9999, "f8"), (1e12, "f8"), (9.96921e36, "f4"), (-3.4e38, "f4"), (1.7e308, "f8")]
)
@pytest.mark.parametrize("options", [{}, {"standardize": True}, {"metric": "manhattan"}, {"subspace": 5}])
def test_clean_rows_get_the_map_of_the_clean_data(value, dtype, options):
    X, is_wild = spoil(clusters().astype(dtype), value)
    model = quick(**options).fit(X)
    Z = model.transform(X)
    assert model.far_rows_.tolist() == np.flatnonzero(is_wild).tolist()
    assert (Z[~is_wild] == quick(**options).fit_transform(X[~is_wild])).all()
    assert np.isfinite(Z).all()
    assert abs(Z[is_wild]).max(axis=1).min() > 10 * abs(Z[~is_wild]).max()


def test_the_defaults_keep_the_units():
    X, is_wild = spoil(clusters(1500, 30), -9999, share=0.001)
    Z = nt.TopologicalAutoencoder(random_state=0).fit_transform(X)
    assert np.median(pdist(Z[~is_wild]) / pdist(X[~is_wild])) == pytest.approx(1, abs=0.2)


@given(st.integers(0, 99), st.sampled_from([1e-150, 1e-6, 1, 1e100]), st.sampled_from([0, 1e6]))
def test_one_wild_cell_is_found_in_any_units(seed, scale, offset):
    X = clusters(20 + seed, 1 + seed % 7, seed)
    X[seed % 20, 0] = 1e4
    assert quick(max_epochs=1).fit((X + offset) * scale).far_rows_.tolist() == [seed % 20]


def test_wild_cells_in_most_rows_of_a_wide_table():
    X, is_wild = spoil(clusters(500, 900), -9999, share=0.001)
    assert is_wild.mean() > 0.5
    assert quick().fit(X).far_rows_.tolist() == np.flatnonzero(is_wild).tolist()


def test_a_fill_value_that_only_standardizing_shows():
    X = clusters() * np.geomspace(1, 1e6, 12)
    X[7, 0] = -9999
    assert quick().fit(X).far_rows_.tolist() == []
    assert quick(standardize=True).fit(X).far_rows_.tolist() == [7]


def test_sparse_rows_given_distances_and_directions():
    X = scipy.sparse.random_array((300, 200), density=0.05, rng=0).toarray()
    X[5, 3] = 1e9
    assert quick().fit(scipy.sparse.csr_array(X)).far_rows_.tolist() == [5]
    others = np.delete(X, 5, axis=0)
    Z = quick().fit(X, distances=cdist(X, X)).transform(others)
    assert (quick().fit(others, distances=cdist(others, others)).transform(others) == Z).all()
    angles = clusters() + 1000
    angles[9, 2] = -9999
    assert quick(metric="cosine").fit(angles).far_rows_.tolist() == [9]


@pytest.mark.parametrize("distance", [150, 1e4])
@pytest.mark.parametrize("seed", range(3))
def test_rare_clusters_stay_together_apart_and_at_their_distance(seed, distance):
    rng = np.random.default_rng(seed)
    directions = np.linalg.qr(rng.normal(size=(12, 3))).Q.T
    rare = (distance * directions)[:, None] + rng.normal(size=(3, 8, 12))
    X = np.vstack([clusters(), *rare])
    model = quick(max_epochs=60, random_state=seed).fit(X)
    Z, groups = model.transform(X), np.repeat(range(4), [600, 8, 8, 8])
    for group in (1, 2, 3):
        inside, outside = Z[groups == group], Z[groups != group]
        assert 0 < pdist(inside).min() <= pdist(inside).max() < cdist(inside, outside).min() / 3
        assert np.linalg.norm(inside.mean(axis=0) - Z[:600].mean(axis=0)) == pytest.approx(distance, rel=0.25)
    new = model.transform(distance * directions + rng.normal(size=(3, 12)))
    assert groups[cdist(new, Z).argmin(axis=1)].tolist() == [1, 2, 3]


ORDINARY = {
    "breast cancer": lambda rng: load_breast_cancer().data,
    "wine": lambda rng: load_wine().data,
    "digits": lambda rng: load_digits().data,
    "a distant fifth": lambda rng: rng.normal(size=(400, 3)) + 20 * (rng.random((400, 1)) < 0.2),
    "sparse weights": lambda rng: (
        rng.random((400, 300)) * (rng.random((400, 300)) < np.geomspace(1, 1e-3, 300) ** 3)
    ),
    "mostly empty rows": lambda rng: rng.random((400, 50)) * (rng.random((400, 50)) < 0.005),
    "a skewed column": lambda rng: rng.exponential(size=(5000, 1)),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_data_has_no_far_rows(rng, name):
    assert len(quick(max_epochs=1).fit(ORDINARY[name](rng)).far_rows_) == 0


def test_recipes_and_users_may_train_on_all_rows():
    X, _ = spoil(clusters(), -999)
    assert len(quick(outlier_radius=None).fit(X).far_rows_) == 0
    assert len(quick(recipe="spheres").fit(X).far_rows_) == 0
    with pytest.raises(ValueError, match="outlier_radius"):
        quick(outlier_radius=0.5).fit(X)


def test_far_rows_keep_their_place_when_saved_and_in_any_batch(tmp_path):
    X, _ = spoil(clusters(), -9999)
    model = quick().fit(X)
    model.save(tmp_path / "model.npz")
    loaded = nt.TopologicalAutoencoder.load(tmp_path / "model.npz")
    assert (loaded.far_rows_ == model.far_rows_).all()
    row = model.far_rows_[0]
    assert (loaded.transform(X[row : row + 1]) == model.transform(X)[row]).all()


def test_the_command_names_far_rows_and_scores_the_others(command):
    frame = pd.DataFrame(clusters(), columns=list("abcdefghijkl"))
    frame.drop(index=[4, 77]).to_csv("clean.csv", index=False)
    frame.loc[4, "c"], frame.loc[77, "h"] = -9999, 1e12
    frame.to_csv("wild.csv", index=False)
    status, out, err = command("embed", "wild.csv", "--out", "run", "--max-epochs", 2, "--json")
    assert status == 0
    assert "row 5 (-9999 in column 'c'), row 78 (1e+12 in column 'h')" in err
    assert "--standardize" not in err
    report = json.loads(out)
    assert report["far_rows"][0] == {"row": 5, "column": "c", "value": -9999}
    clean = json.loads(command("embed", "clean.csv", "--out", "clean", "--max-epochs", 2, "--json")[1])
    assert report["quality"] == clean["quality"]
    assert len(pd.read_csv("run/embedding.csv")) == 600


def test_a_sweep_is_not_ranked_by_a_wild_held_out_row():
    X, grid = clusters(), {"random_state": [0]}
    clean = nt.sweep(X, grid, estimator=quick(), n_workers=1)
    X[clean.held_out[0], 0] = 1e12
    wild = nt.sweep(X, grid, estimator=quick(), n_workers=1)
    assert wild.trials[0].scores["rmse"] == pytest.approx(clean.trials[0].scores["rmse"], rel=0.1)


def test_a_picture_is_not_shrunk_to_a_dot(rng):
    Z = rng.normal(size=(300, 2))
    Z[0] = 1e12
    ax = nt.plot.embedding(Z)
    assert ax.dataLim.width < 12
    assert "1 far out" in ax.texts[0].get_text()


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize(("n_missing", "value"), [(70, -9999), (120, 1e12), (240, -9999)])
def test_a_column_with_many_missing_cells(n_missing, value, standardize):
    X = clusters()
    X[:n_missing, 3] = X[-1, 7] = value
    assert quick(standardize=standardize).fit(X).far_rows_.tolist() == [*range(n_missing), 599]


def test_tight_clusters_far_apart_are_no_fill_values(rng):
    X = rng.normal(size=(900, 10)) + 300 * np.eye(10)[np.arange(900) % 3]
    assert quick().fit(X).far_rows_.size == 0


def test_a_table_with_hardly_a_clean_row_is_refused():
    X, _ = spoil(clusters(200, 3000), -9999, share=0.002)
    with pytest.raises(ValueError, match=r"Nearly every row .* such as -9999"):
        quick().fit(X)


@pytest.mark.parametrize("share_of_values", [0, 0.1])
def test_fill_values_in_a_column_of_mostly_zeros(rng, share_of_values):
    X = np.column_stack([clusters(), rng.exponential(size=600) * (rng.random(600) < share_of_values)])
    X[:9, -1] = -9999
    assert quick(standardize=True).fit(X).far_rows_.tolist() == list(range(9))


def test_given_distances_decide_which_rows_are_far():
    X = clusters()
    D = cdist(X, X)
    X[:10, 0] += 500
    assert len(quick().fit(X, distances=D).far_rows_) == 0
