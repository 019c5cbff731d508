import tracemalloc

import numpy as np
import oracles
import pytest
from cycle_oracle import Boundaries, diameter
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import squareform

import numtopo as nt
from numtopo.runtime.limits import TooLargeError


def true_error(ph, X, metric):
    exact = nt.rips_persistence(X, len(ph.diagrams) - 1, metric, ph.threshold)
    return max(map(nt.bottleneck_distance, ph.diagrams, exact.diagrams))


def sample(rng, metric, n):
    if metric == "precomputed":  # With no triangle inequality, and with zeros between different points.
        return squareform(rng.integers(rng.choice([2, 5, 1000]), size=n * (n - 1) // 2).astype(float))
    if metric in ("hamming", "jaccard"):
        return rng.integers(2, size=(n, 8))
    angles = rng.uniform(0, 2 * np.pi, n)[rng.integers(n, size=n)]
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(n)])
    return (ring + rng.normal(0, rng.choice([0, 0.1, 1]), (n, 3))).astype(rng.choice(["f", "d"]))


@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "cosine", "correlation", "jaccard", "precomputed"]
)
@settings(max_examples=60)
@given(n=st.integers(1, 30), count=st.integers(1, 30), seed=st.integers(0, 999))
def test_the_bound_holds(metric, n, count, seed):
    rng = np.random.default_rng(seed)
    X = sample(rng, metric, n)
    threshold = rng.choice([np.inf, np.inf, rng.uniform(0, 4)])
    ph = nt.rips_persistence(X, 2, metric, threshold, landmarks=count)
    assert true_error(ph, X, metric) <= ph.error_bound
    assert 1 <= len(ph.landmarks) <= count
    assert ph.error_bound < np.inf or threshold < np.inf
    assert ph.error_bound == 0 or count < n


def test_the_bound_of_a_metric_is_twice_the_covering_radius_and_can_be_met(rng):
    X = rng.normal(size=(500, 4)) * 1e150
    ph = nt.rips_persistence(X, landmarks=50)
    assert ph.error_bound == pytest.approx(2 * oracles.distances(X, X[ph.landmarks]).min(axis=1).max())
    for h in rng.uniform(0, 0.1, 30):
        line = np.array([[0], [h], [1 - h], [1]], "f")
        ph = nt.rips_persistence(line, landmarks=2)
        assert 0.99 * ph.error_bound - 1e-5 < true_error(ph, line, "euclidean") <= ph.error_bound


def test_cosine_distances_move_by_more_than_twice_the_radius():
    angles = np.array([0, 0.05, 1.45, 1.5])
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    ph = nt.rips_persistence(X, metric="cosine", landmarks=2)
    assert 20 * (1 - np.cos(0.05)) < true_error(ph, X, "cosine") <= ph.error_bound < 0.2


def test_a_threshold_can_make_the_error_infinite():
    line = [[0], [0.1], [0.9], [1]]
    ph = nt.rips_persistence(line, threshold=0.9, landmarks=2)
    assert true_error(ph, line, "euclidean") == ph.error_bound == np.inf
    assert nt.rips_persistence(line, threshold=5, landmarks=2).error_bound == pytest.approx(0.2)


def test_copies_lose_nothing(rng):
    X = rng.normal(size=(20, 3))[rng.integers(20, size=400)]
    ph = nt.rips_persistence(X, threshold=1, landmarks=100)
    assert (len(ph.landmarks), ph.error_bound, true_error(ph, X, "euclidean")) == (20, 0, 0)
    exact = nt.rips_persistence(X)
    assert (exact.landmarks, exact.error_bound) == (None, 0)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_pairs_and_cycles_name_rows_of_the_data(rng, metric):
    X = rng.normal(size=(200, 8))
    D = nt.pairwise_distances(X)
    ph = nt.rips_persistence(D if metric == "precomputed" else X, 2, metric, landmarks=25)
    among = D[np.ix_(ph.landmarks, ph.landmarks)]
    for dim, (diagram, pairs) in enumerate(zip(ph.diagrams, ph.pairs, strict=True)):
        assert len(diagram) > 0
        assert (diagram[:, 0] == D[*pairs.T[:2]]).all()
        assert (diagram[:, 1] == np.where(pairs[:, 2] < 0, np.inf, D[*pairs.T[2:]])).all()
        boundaries = Boundaries(among, dim)
        place = {row: k for k, row in enumerate(ph.landmarks)}
        for bar, scales in enumerate(diagram.tolist()):
            cycle = [tuple(sorted(map(place.get, simplex))) for simplex in ph.cycle(dim, bar)]
            assert [max(diameter(among, s) for s in cycle), boundaries.first_bounds_at(cycle)] == scales


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_mapped_and_sparse_rows_are_not_copied_whole(rng, tmp_path, monkeypatch, metric):
    X = rng.integers(1, 9, size=(20_000, 200), dtype=np.int8) * (rng.random((20_000, 200)) < 0.02)
    X[:, 0] = 1
    expected = nt.rips_persistence(X, metric=metric, landmarks=40)
    np.save(tmp_path / "X.npy", X)
    monkeypatch.setattr("numtopo.geometry.streaming.HELD_ENTRIES", 50_000)
    monkeypatch.setattr("numtopo.geometry.streaming.BLOCK_ENTRIES", 50_000)
    for table in (np.load(tmp_path / "X.npy", mmap_mode="r"), sparse.csr_array(X)):
        nt.rips_persistence(table[:2000], metric=metric, landmarks=40)
        tracemalloc.start()
        ph = nt.rips_persistence(table, metric=metric, landmarks=40)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2 * X.size
        assert np.array_equal(ph.landmarks, expected.landmarks)
        assert np.array_equal(ph.diagrams[1], expected.diagrams[1])
        assert ph.error_bound == pytest.approx(expected.error_bound)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({}, "landmarks=2000"),
        ({"threshold": 5}, "landmarks=2000"),
        ({"landmarks": 900_000}, "fewer landmarks"),
    ],
)
def test_refusals_name_landmarks(rng, options, remedy):
    with pytest.raises(TooLargeError, match=remedy):
        nt.rips_persistence(rng.random((1_000_000, 2), "f"), **options)


def test_a_table_that_is_too_long_is_refused_unread():
    with pytest.raises(TooLargeError, match="landmarks"):
        nt.rips_persistence(np.broadcast_to(np.nan, (10**7, 1000)), metric="cosine")


@pytest.mark.parametrize("matrix", [sparse.csr_array((3, 3)), [1, 1, np.inf]])
def test_landmarks_need_every_distance(matrix):
    with pytest.raises(ValueError, match="landmarks needs the distance between every two rows"):
        nt.rips_persistence(matrix, metric="precomputed", landmarks=2)


@pytest.mark.parametrize("count", [0, 2.5, True, [0, 1]])
def test_a_bad_count(count):
    with pytest.raises(ValueError, match="landmarks must be an integer"):
        nt.rips_persistence(np.eye(3), landmarks=count)
