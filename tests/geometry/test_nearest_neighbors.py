import tracemalloc

import numpy as np
import oracles
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

import numtopo as nt
from numtopo.geometry import streaming
from numtopo.geometry.metrics import METRICS
from numtopo.geometry.neighbors import by_clusters, search


def sorted_others(matrix, k):
    matrix = matrix.copy()
    np.fill_diagonal(matrix, np.inf)
    rows = matrix.argsort(kind="stable")[:, :k]
    return rows, np.take_along_axis(matrix, rows, axis=1)


def assert_exact(found, matrix):
    rows, distances = sorted_others(matrix, found.rows.shape[1])
    np.testing.assert_array_equal(found.rows, rows)
    np.testing.assert_array_equal(found.distances, distances, strict=True)


def checked_recall(found, matrix):
    """Check all that an approximate result promises besides, and return its recall."""
    rows, distances = found
    assert (rows != np.arange(len(rows))[:, None]).all()
    np.testing.assert_array_equal(distances, np.take_along_axis(matrix, rows, axis=1))
    steps = np.diff(distances)
    assert ((steps > 0) | ((steps == 0) & (np.diff(rows) > 0))).all()
    true_rows, _ = sorted_others(matrix, rows.shape[1])
    return (rows[:, :, None] == true_rows[:, None, :]).any(axis=1).mean()


@pytest.fixture
def approximate(monkeypatch):
    """Search clusters even in small data."""
    monkeypatch.setattr(search, "_EXACT_UP_TO_ROWS", 0)
    monkeypatch.setattr(search, "_EXACT_UP_TO_TERMS", 0)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK_ENTRIES", 20_000)
    monkeypatch.setattr(streaming, "HELD_ENTRIES", 30_000)
    monkeypatch.setattr(by_clusters, "_ENTRIES_PER_BATCH", 30_000)


def sheet(rng, n=2400, n_features=20):
    return (rng.normal(size=(n, 4)) @ rng.normal(size=(4, n_features))).astype(np.float32)


def words(rng, n, n_features=1000):
    """Counts of a few words from each of some topics, most of them zero."""
    topics = rng.integers(n_features, size=(40, 25))
    X = np.zeros((n, n_features), np.float32)
    for row, topic in zip(X, rng.integers(40, size=n), strict=True):
        np.add.at(row, rng.choice(topics[topic], rng.integers(5, 40)), 1)
    return X


@given(
    st.sampled_from([2, 3, 17, 200, 330, 900]),
    st.sampled_from([2, 3, 4, 40, 130]),
    st.sampled_from([1, 2, 15, 40, 900]),
    st.sampled_from(oracles.METRICS),
    st.sampled_from([np.float32, np.float64]),
    st.booleans(),
)
def test_small_data_is_exact(n, n_features, k, metric, dtype, has_ties):
    X = np.random.default_rng([n, n_features, k]).normal(size=(n, n_features)).astype(dtype)
    if has_ties:
        X = X.round()
        X[:, 0] = 9
    matrix = nt.pairwise_distances(X, metric=metric)
    assert_exact(nt.nearest_neighbors(X, min(k, n - 1), metric), matrix)
    assert_exact(nt.nearest_neighbors(matrix, min(k, n - 1), "precomputed"), matrix)


@pytest.mark.parametrize("metric", METRICS)
def test_distances_are_scipys(rng, metric):
    X = rng.integers(0, 3, size=(300, 30)).astype(float)
    matrix = oracles.distances(X, metric=metric)
    rows, distances = nt.nearest_neighbors(X, 7, metric)
    np.testing.assert_allclose(distances, sorted_others(matrix, 7)[1])
    np.testing.assert_allclose(distances, np.take_along_axis(matrix, rows, axis=1))


@pytest.mark.parametrize(("metric", "power"), [("euclidean", 2), ("manhattan", 1), ("chebyshev", np.inf)])
def test_few_columns_are_exact_at_any_size(rng, metric, power):
    X = rng.normal(size=(70_000, 3))
    distances, rows = KDTree(X).query(X, 6, p=power)
    found = nt.nearest_neighbors(X, 5, metric)
    np.testing.assert_array_equal(found.rows, rows[:, 1:])
    np.testing.assert_allclose(found.distances, distances[:, 1:])


@pytest.mark.parametrize("metric", METRICS)
def test_reaches_the_recall_in_every_metric(rng, approximate, metric):
    X = np.maximum(sheet(rng, n_features=40), 0).round()
    X[:, 0] = 50
    recall = checked_recall(
        nt.nearest_neighbors(X, 10, metric, recall=0.9), nt.pairwise_distances(X, None, metric)
    )
    assert 0.9 <= recall < 1


def hard_data(kind, rng):
    X = sheet(rng)
    if kind == "noise":
        return rng.normal(size=(2400, 60)).astype(np.float32)
    if kind == "some noise":
        X[::8] = 5 * rng.normal(size=X[::8].shape)
    if kind == "copies":
        X[rng.random(len(X)) < 0.6] = 0
    if kind == "four rows":
        return X[rng.integers(4, size=len(X))]
    if kind == "equal rows":
        X[:] = 1
    if kind == "outliers":
        X *= rng.pareto(0.5, size=(len(X), 1))
    if kind == "fill values":
        X[rng.random(X.shape) < 0.003] = 1e30
    if kind == "float64's end":
        X = X.astype(float)
        X[::50, 3] = 1e300
    if kind == "far clumps":
        X += 1e4 * rng.normal(size=(300, 20)).repeat(8, axis=0)
    return X


@pytest.mark.parametrize(
    "kind",
    [
        "noise",
        "some noise",
        "copies",
        "four rows",
        "equal rows",
        "outliers",
        "fill values",
        "float64's end",
        "far clumps",
    ],
)
def test_reaches_the_recall_on_hard_data(rng, approximate, kind):
    X = hard_data(kind, rng)
    assert checked_recall(nt.nearest_neighbors(X), nt.pairwise_distances(X)) >= 0.95


@pytest.mark.parametrize("kind", ["copies", "equal rows", "fill column"])
def test_copies_and_fill_values_do_not_make_the_search_compare_all_pairs(rng, approximate, monkeypatch, kind):
    X = sheet(rng, 20_000)
    if kind == "fill column":
        X[::2, 3] = 1e30
    else:
        X[:: 2 if kind == "copies" else 1] = 0
    pairs = []
    offer_rows = by_clusters.offer_rows

    def counting(queries, asking, references, names, lists):
        pairs.append(len(asking) * len(names))
        offer_rows(queries, asking, references, names, lists)

    monkeypatch.setattr(by_clusters, "offer_rows", counting)
    nt.nearest_neighbors(X)
    assert 0 < sum(pairs) < len(X) ** 2 / 10


def test_a_higher_recall_finds_more(rng, approximate):
    X = sheet(rng)
    matrix = nt.pairwise_distances(X)
    low, high, whole = (
        checked_recall(nt.nearest_neighbors(X, recall=share), matrix) for share in (0.5, 0.95, 1)
    )
    assert 0.5 <= low < 0.95 <= high <= whole == 1


def test_a_row_whose_clusters_are_too_small_gets_a_whole_list(rng, approximate):
    X = sheet(rng)
    assert checked_recall(nt.nearest_neighbors(X, 120, recall=0.2), nt.pairwise_distances(X)) >= 0.2


def test_one_seed_gives_one_result_on_any_threads(rng, approximate):
    X = sheet(rng, 12_000)
    threads = nt.get_threads()
    try:
        nt.set_threads(1)
        alone = nt.nearest_neighbors(X)
        nt.set_threads(3)
        np.testing.assert_array_equal(nt.nearest_neighbors(X), alone)
    finally:
        nt.set_threads(threads)
    assert (nt.nearest_neighbors(X, random_state=1).rows != alone.rows).any()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_mapped_rows_give_the_same_result(rng, approximate, request, monkeypatch, tmp_path, metric):
    X = (100 * sheet(rng)).astype(np.int16)
    expected = nt.nearest_neighbors(X, metric=metric)
    np.save(tmp_path / "rows.npy", X)
    request.getfixturevalue("small_blocks")
    monkeypatch.setattr(by_clusters, "_KEPT_PROBES", 0)
    found = nt.nearest_neighbors(np.load(tmp_path / "rows.npy", mmap_mode="r"), metric=metric)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("metric", METRICS)
def test_sparse_rows_give_the_dense_result(rng, small_blocks, metric):
    X = words(rng, 300)
    X[20:60] = X[0]
    if METRICS[metric].degree == 1:
        X *= rng.uniform(1, 2, X.shape[1]).astype(np.float32)
        X[::7, 500] = 1e8  # Cancels in any shortcut through the rows' lengths.
        X[5] = 0
    found = nt.nearest_neighbors(scipy.sparse.csr_array(X), 20, metric)
    assert_exact(found, nt.pairwise_distances(X, metric=metric))


def test_sparse_rows_reach_the_recall(rng, approximate, small_blocks):
    X = words(rng, 2400)
    X[rng.random(len(X)) < 0.4] = X[0]
    recall = checked_recall(
        nt.nearest_neighbors(scipy.sparse.csr_array(X), recall=0.7), nt.pairwise_distances(X)
    )
    assert 0.7 <= recall < 1


def test_a_wide_sparse_matrix_is_neither_made_dense_nor_changed(rng):
    columns = rng.integers(50, size=(2000, 6)) * 10_000  # Out of order, and some twice.
    X = scipy.sparse.csr_array((np.ones(columns.size), columns.ravel(), 6 * np.arange(2001)), (2000, 500_000))
    stored = X.indices.copy()
    nt.nearest_neighbors(X[:50], 3)  # Compiling takes memory too.
    tracemalloc.start()
    found = nt.nearest_neighbors(X, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 + 3e6 * nt.get_threads()
    np.testing.assert_array_equal(X.indices, stored)
    assert_exact(found, oracles.distances(X[:, ::10_000].toarray()))


def test_bad_sparse_rows_are_named(rng, small_blocks):
    X = words(rng, 300)
    X[200] = 0
    with pytest.raises(ValueError, match="Row 200 of X is all zeros"):
        nt.nearest_neighbors(scipy.sparse.csr_array(X), metric="cosine")
    X[201, 7] = np.inf
    with pytest.raises(ValueError, match="infinity at row 201, column 7"):
        nt.nearest_neighbors(scipy.sparse.csr_array(X))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 20}, "k must be below the number of rows, which is 20"),
        ({"k": 0}, "k must be an integer of at least 1"),
        ({"k": 2.5}, "k must be an integer"),
        ({"recall": 95}, "at most 1"),
        ({"recall": 0}, "recall must be a finite number above 0"),
        ({"metric": "l2"}, "metric must be one of"),
        ({"metric": "precomputed"}, "must be square"),
    ],
)
def test_bad_arguments_are_refused(rng, arguments, message):
    with pytest.raises(ValueError, match=message):
        nt.nearest_neighbors(rng.normal(size=(20, 3)), **arguments)


def test_lists_that_cannot_fit_are_refused():
    with pytest.raises(MemoryError, match="Lower k"):
        nt.nearest_neighbors(np.zeros((2_000_000, 1), np.float32), 1_999_999)
