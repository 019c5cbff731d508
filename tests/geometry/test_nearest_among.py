import numpy as np
import oracles
from hypothesis import given
from hypothesis import strategies as st

import numtopo as nt
from numtopo.geometry import streaming
from numtopo.geometry.neighbors import exact
from numtopo.geometry.neighbors.exact import nearest_among
from numtopo.geometry.space import point_spaces


def assert_sorts_the_distances(X, Y, metric, k):
    queries, references = point_spaces({"X": X, "Y": Y}, metric)
    rows, distances = nearest_among(queries, references, k)
    matrix = nt.pairwise_distances(X, Y, metric)
    np.testing.assert_array_equal(rows, matrix.argsort(kind="stable")[:, :k])
    np.testing.assert_array_equal(queries.in_true_units(distances), np.sort(matrix)[:, :k])


@given(
    st.integers(1, 450),
    st.integers(1, 1300),
    st.sampled_from([2, 3, 17, 130]),
    st.sampled_from([1, 2, 8, 15, 40, 1300]),
    st.sampled_from(oracles.METRICS),
    st.sampled_from([np.float32, np.float64]),
    st.booleans(),
)
def test_sorts_the_distances(n, m, n_features, k, metric, dtype, has_ties):
    points = np.random.default_rng([n, m]).normal(size=(n + m, n_features)).astype(dtype)
    if has_ties:
        points = points.round()
        points[:, 0] = 9
    assert_sorts_the_distances(points[:n], points[n:], metric, min(k, m))


def test_the_size_of_the_blocks_changes_nothing(rng, monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK_ENTRIES", 1000)
    monkeypatch.setattr(exact, "_TERMS_PER_CALL", 20_000)
    assert_sorts_the_distances(rng.integers(5, size=(400, 3)), rng.integers(5, size=(900, 3)), "euclidean", 9)
