import tracemalloc

import numpy as np
import oracles
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import numtopo as nt
from numtopo.geometry import streaming
from numtopo.geometry.landmarks import farthest_points
from numtopo.geometry.space import as_space
from numtopo.geometry.streaming import held_subspace, streamed_space


def plain_traversal(matrix, count):
    rows = [0]
    gaps = matrix[0]
    while len(rows) < count and gaps.max() > 0:
        rows.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, matrix[rows[-1]])
    return rows, gaps.max()


def assert_is_traversal(space, matrix, count):
    rows, radius = farthest_points(space, count)
    expected_rows, expected_radius = plain_traversal(matrix, count)
    assert rows.tolist() == expected_rows
    assert radius * space.unit == pytest.approx(expected_radius, rel=1e-6, abs=0)


@given(
    st.sampled_from([1, 2, 256, 257, 700, 2500]),
    st.sampled_from([2, 3, 20, 130]),
    st.sampled_from([1, 2, 30, 600, 3000]),
    st.sampled_from(oracles.METRICS),
    st.sampled_from([np.float32, np.float64]),
    st.booleans(),
)
def test_is_the_plain_traversal(n, n_features, count, metric, dtype, has_ties):
    rng = np.random.default_rng([n, n_features, count])
    X = rng.normal(size=(n, n_features))
    if has_ties:
        X = X.round()
        X[:, 0] = 9
    X = X.astype(dtype)
    assert_is_traversal(as_space(X, metric), nt.pairwise_distances(X, metric=metric), count)


def test_agrees_with_scipys_distances(rng):
    X = rng.normal(size=(2000, 5))
    matrix = oracles.distances(X, None, "euclidean")
    assert_is_traversal(as_space(X, "euclidean"), matrix, 300)
    assert_is_traversal(as_space(matrix, "precomputed"), matrix, 300)


def test_stops_when_every_row_is_covered(rng):
    rows, radius = farthest_points(as_space(rng.normal(size=(4, 3)).repeat(500, axis=0), "euclidean"), 100)
    assert sorted(rows) == [0, 500, 1000, 1500]
    assert radius == 0


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK_ENTRIES", 3000)
    monkeypatch.setattr(streaming, "HELD_ENTRIES", 4000)


@pytest.mark.parametrize("metric", oracles.METRICS)
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, scipy.sparse.csr_array])
def test_streamed_rows_give_the_same_landmarks(rng, small_blocks, metric, form):
    X = rng.poisson(0.5, (1800, 90)).astype(np.int16)
    matrix = nt.pairwise_distances(X, metric=metric)
    space = streamed_space(form(X), metric)
    assert_is_traversal(space, matrix, 80)
    chosen = rng.permutation(len(X))[:80]
    held = held_subspace(space, chosen)
    np.testing.assert_array_equal(held.matrix() * held.unit, matrix[np.ix_(chosen, chosen)])


@pytest.mark.parametrize(
    ("dtype", "scale", "fill"),
    [(np.float32, 1, 3e38), (np.float32, 1e-30, 1), (np.float64, 1, 1e300), (np.float64, 1e-200, 0)],
)
def test_streamed_rows_keep_their_digits_beside_a_fill_value(rng, small_blocks, dtype, scale, fill):
    X = (scale * rng.normal(size=(900, 8))).astype(dtype)
    X[800, 3] = fill
    assert_is_traversal(streamed_space(X, "euclidean"), nt.pairwise_distances(X), 50)


def test_streamed_rows_are_checked(rng, small_blocks):
    X = rng.normal(size=(900, 8))
    X[700] = 0
    with pytest.raises(ValueError, match="Row 700 of X"):
        streamed_space(X, "cosine")
    X[600, 2] = np.nan
    with pytest.raises(ValueError, match="NaN at row 600, column 2"):
        streamed_space(X, "euclidean")


def test_a_mapped_table_is_not_copied(rng, small_blocks, tmp_path):
    np.save(tmp_path / "rows.npy", rng.normal(size=(10_000, 100)).astype(np.float32))
    X = np.load(tmp_path / "rows.npy", mmap_mode="r")
    farthest_points(streamed_space(X[:500], "cosine"), 20)  # Compiling takes memory too.
    tracemalloc.start()
    farthest_points(streamed_space(X, "cosine"), 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
