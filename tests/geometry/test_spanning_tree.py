import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import numtopo as nt


@given(st.integers(1, 70), st.integers(1, 4), st.sampled_from([2, 4, 1000]), st.sampled_from("fd"))
def test_ties_go_by_vertex(n, n_features, n_levels, dtype):
    X = np.random.default_rng(n).integers(n_levels, size=(n, n_features)).astype(dtype)
    D = oracles.distances(X, metric="manhattan")
    for edges, lengths in (
        nt.minimum_spanning_tree(X, "manhattan"),
        nt.minimum_spanning_tree(D, "precomputed"),
    ):
        assert edges.shape == (n - 1, 2)
        assert edges.tolist() == oracles.tree_edges(D)
        assert (lengths == D[*edges.T]).all()


@pytest.mark.parametrize("metric", oracles.METRICS)
@pytest.mark.parametrize(("n", "n_features"), [(300, 30), (2305, 30), (2500, 3)])
def test_agrees_with_scipy(rng, metric, n, n_features):
    X = rng.normal(size=(n, n_features))
    D = oracles.distances(X, metric=metric)
    edges, lengths = nt.minimum_spanning_tree(X, metric)
    expected = np.sort(np.transpose(csgraph.minimum_spanning_tree(D + 1).nonzero()))
    assert sorted(edges.tolist()) == sorted(expected.tolist())
    np.testing.assert_allclose(lengths, np.sort(D[*expected.T]), atol=1e-13)


@pytest.mark.parametrize(("n_features", "n_levels"), [(1, 3), (2, 30), (3, 20), (30, 2)])
def test_large_inputs_break_ties_as_small_ones_do(rng, n_features, n_levels):
    X = rng.integers(n_levels, size=(3000, n_features)).astype(np.float32)
    expected = nt.minimum_spanning_tree(oracles.distances(X), "precomputed")[0]
    assert (nt.minimum_spanning_tree(X)[0] == expected).all()


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1], [2, 0]], "asymmetric"),
        ([[0, -1], [-1, 0]], "negative"),
        ([[1, 2], [2, 0]], "non-zero diagonal"),
        ([[0, 1, 2], [1, 0, 2]], "square"),
    ],
)
def test_bad_matrices(matrix, message):
    with pytest.raises(ValueError, match=message):
        nt.minimum_spanning_tree(matrix, "precomputed")


def test_asymmetry_from_rounding_is_accepted(rng):
    D = oracles.distances(rng.normal(size=(300, 3)))
    rounded = D * (1 + 1e-9 * np.tri(300))
    assert (
        nt.minimum_spanning_tree(rounded, "precomputed")[1] == nt.minimum_spanning_tree(D, "precomputed")[1]
    ).all()


@pytest.mark.parametrize(("computed", "stored"), ["dd", "ff", "fd"])
@pytest.mark.parametrize("offset", [0, 100], ids=["spread", "nearly parallel"])
def test_one_minus_cosine_similarity_is_accepted(rng, computed, stored, offset):
    X = (offset + rng.normal(size=(40, 300))).astype(computed)[rng.integers(40, size=90)]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    D = (1 - X @ X.T).astype(stored)
    assert D.diagonal().min() < 0 and np.triu(D, 1).min() < 0
    original = D.copy()
    edges, lengths = nt.minimum_spanning_tree(D, "precomputed")
    assert edges.tolist() == oracles.tree_edges(np.maximum(D, 0))
    assert lengths.min() == 0
    assert (original == D).all()


@pytest.mark.parametrize("unit", [1e-300, 1e-9, 1, 1e200])
@pytest.mark.parametrize("huge", [1, 1e6, 1e30])
@pytest.mark.parametrize(
    ("place", "error", "message"),
    [((1, 2), 0.01, "asymmetric"), ((1, 1), 0.01, "non-zero diagonal"), ((1, 1), -1e-8, "negative")],
)
def test_faults_are_no_rounding_in_any_unit_or_beside_huge_entries(rng, unit, huge, place, error, message):
    for n in (3, 30):
        D = oracles.distances(rng.random((n, 3)))
        D[0, 1:] = D[1:, 0] = huge
        D[0, 1] *= 1 + 1e-6
        nt.minimum_spanning_tree(D * unit, "precomputed")
        D[place] += error
        with pytest.raises(ValueError, match=message):
            nt.minimum_spanning_tree(D * unit, "precomputed")


def test_asymmetry_is_measured_against_the_largest_ordinary_entry(rng):
    D = oracles.distances(rng.lognormal(0, 2, size=(200, 1)))
    rounded = D + 0.9e-5 * D.max() * np.tri(200)
    np.testing.assert_equal(*(nt.minimum_spanning_tree(matrix, "precomputed") for matrix in (rounded, D)))


def test_a_square_array_is_points():
    assert nt.minimum_spanning_tree([[0, 1], [1, 0]])[1] == pytest.approx([2**0.5])


@pytest.mark.parametrize("metric", oracles.METRICS)
def test_many_batches_at_once(rng, metric):
    X, batches = rng.integers(1, 9, size=(99, 30)).astype("f"), rng.integers(99, size=(7, 70))
    for batch, *tree in zip(batches, *nt.batch_spanning_trees(X, batches, metric), strict=True):
        np.testing.assert_equal(tree, nt.minimum_spanning_tree(X[batch], metric))
    with pytest.raises(ValueError, match="from 0 to 98"):
        nt.batch_spanning_trees(X, batches + 50)
