import numpy as np
import oracles
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import numtopo as nt


@given(
    st.integers(1, 260),
    st.integers(1, 260),
    st.sampled_from([1, 2, 7, 23, 24, 129, 300]),
    st.sampled_from(oracles.METRICS),
    st.sampled_from([np.float32, np.float64]),
)
def test_agrees_with_scipy(n, m, n_features, metric, dtype):
    rng = np.random.default_rng([n, m])
    X, Y = (rng.normal(size=(n, n_features)).astype(dtype), rng.normal(size=(m, n_features)).astype(dtype))
    for other in (Y, None):
        found = nt.pairwise_distances(X, other, metric)
        assert found.dtype == dtype
        expected = oracles.distances(X, other, metric)
        np.testing.assert_allclose(found, expected, rtol=20 * np.finfo(dtype).eps, atol=1e-14)


@pytest.mark.parametrize("metric", oracles.METRICS)
def test_a_distance_depends_on_its_two_rows_alone(rng, metric):
    distinct, picks = rng.normal(size=(9, 150)).astype(np.float32), rng.integers(9, size=1100)
    small = nt.pairwise_distances(distinct, metric=metric)
    assert not small.diagonal().any()
    assert (small == small.T).all()
    assert (nt.pairwise_distances(distinct[picks], metric=metric) == small[picks][:, picks]).all()


@pytest.mark.parametrize("metric", oracles.METRICS)
def test_tight_clusters_far_apart_in_float32(rng, metric):
    X = (rng.normal(size=(200, 40)) + 1e4 * np.repeat(rng.normal(size=(2, 40)), 100, 0)).astype("f")
    expected = oracles.distances(X, metric=metric)
    np.testing.assert_allclose(nt.pairwise_distances(X, metric=metric), expected, 1e-5, 1e-15)
    assert nt.minimum_spanning_tree(X, metric)[0].tolist() == oracles.tree_edges(expected)


@pytest.mark.parametrize(("dtype", "scale"), [("f", 1e30), ("f", 1e-30), ("d", 1e200), ("d", 1e-200)])
def test_squares_neither_overflow_nor_vanish(rng, dtype, scale):
    X = rng.normal(size=(20, 5))
    found = nt.pairwise_distances((X * scale).astype(dtype))
    np.testing.assert_allclose(found / scale, oracles.distances(X), rtol=1e-5)


FORMS = {
    "int": lambda X: X.astype(np.int16),
    "bool": lambda X: X.astype(bool),
    "float16": lambda X: X.astype(np.float16),
    "big-endian": lambda X: X.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "read-only": lambda X: np.broadcast_to(X, X.shape),
    "list": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "sparse matrix": scipy.sparse.csc_matrix,
    "sparse array": scipy.sparse.coo_array,
    "images": lambda X: X.reshape(-1, 3, 4),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_array_gives_the_float_result(rng, form):
    X = rng.integers(2, size=(40, 12)).astype(float)
    original, given = X.copy(), FORMS[form](X)
    np.testing.assert_allclose(nt.pairwise_distances(given), oracles.distances(X), rtol=1e-6)
    model = nt.TopologicalAutoencoder(max_epochs=5, random_state=0)
    np.testing.assert_allclose(model.fit_transform(given), model.fit_transform(X), rtol=1e-6)
    assert (original == X).all()


@pytest.mark.parametrize(
    "function",
    [
        nt.pairwise_distances,
        nt.minimum_spanning_tree,
        lambda X: nt.topological_loss(X, np.ones((len(X), 2))),
        lambda X: nt.embedding_quality(X, np.ones((len(X), 2))),
        lambda X: nt.TopologicalAutoencoder().fit(X),
    ],
)
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_the_first_bad_entry_is_named(rng, function, value, word):
    X = rng.normal(size=(2000, 4))
    X[1700, 2] = X[1800, 0] = value
    with pytest.raises(ValueError, match=f"{word} at row 1700, column 2"):
        function(X)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((0, 3)),), "no rows"),
        (([1, 2, 3],), "one dimension"),
        (([["a", "b"]],), "must hold numbers"),
        (([[1j, 2]],), "Complex"),
        ((np.ones((2, 3)), np.ones((2, 4))), "3 columns and Y has 4"),
        (([[1, 1], [0, 0]], None, "cosine"), "Row 1 of X is all zeros"),
        (([[1]], None, "minkowski"), "metric must be one of"),
        ((pd.DataFrame({"a": [1, 2], "b": pd.array([1, None])}),), r"row 1, column 1 \('b'\)"),
        ((np.ma.masked_equal([[1, 2]], 2),), "NaN at row 0, column 1"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        nt.pairwise_distances(*arguments)
