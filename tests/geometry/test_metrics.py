"""The table of metrics: each entry against SciPy, and each of its claims against its distances."""

import subprocess
import sys

import numpy as np
import oracles
import pytest
import scipy.sparse

import numtopo as nt
from numtopo.geometry.metrics import METRICS, metric_named
from numtopo.geometry.space import as_space

# The other metrics are in the tests of each function.
further_metrics = pytest.mark.parametrize("metric", [name for name in METRICS if name not in oracles.METRICS])
exact_metrics = pytest.mark.parametrize("metric", ["chebyshev", "hamming", "jaccard"])


def table(rng, metric, n, n_features):
    """Small integers with many zeros and ties, or for correlation floats, whose distances do not tie."""
    if metric == "correlation":
        return rng.normal(size=(n, n_features))
    return rng.integers(-9, 10, size=(n, n_features)) * (rng.random((n, n_features)) < 0.6) * 1.0


@exact_metrics
@pytest.mark.parametrize("dtype", "fd")
def test_distances_are_scipys_to_the_last_bit(rng, metric, dtype):
    for n, m, n_features in [(1, 1, 1), (30, 70, 3), (200, 67, 24), (77, 200, 300)]:
        X = table(rng, metric, n, n_features).astype(dtype)
        for Y in (table(rng, metric, m, n_features).astype(dtype), None):
            found = nt.pairwise_distances(X, Y, metric)
            assert found.dtype == dtype
            np.testing.assert_array_equal(found, oracles.distances(X, Y, metric).astype(dtype))


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("n_features", [2, 5, 300])
def test_correlation_agrees_with_scipy(rng, dtype, n_features):
    X = rng.normal(size=(70, n_features)).astype(dtype)
    found = nt.pairwise_distances(X, metric="correlation")
    assert found.dtype == dtype
    np.testing.assert_allclose(found, oracles.distances(X, metric="correlation"), np.finfo(dtype).eps, 1e-14)


@further_metrics
def test_trees_and_hausdorff(rng, metric):
    for n, n_features in [(60, 7), (2100, 9), (3300, 3)]:  # By the whole matrix, by blocks, by a k-d tree.
        X, Y = table(rng, metric, n, n_features), table(rng, metric, n - 5, n_features)
        edges, lengths = nt.minimum_spanning_tree(X, metric)
        expected = nt.minimum_spanning_tree(oracles.distances(X, metric=metric), "precomputed")
        np.testing.assert_allclose(lengths, expected[1], atol=1e-14)
        if (
            n_features > 3 or metric != "correlation"
        ):  # On a circle SciPy's rounding reorders the short edges.
            assert edges.tolist() == expected[0].tolist()
        D = oracles.distances(X, Y, metric)
        assert nt.hausdorff_distance(X, Y, metric) == pytest.approx(max(D.min(0).max(), D.min(1).max()))


@further_metrics
def test_batched_trees(rng, metric):
    X = table(rng, metric, 60, 9)
    batches = rng.permutation(60).reshape(3, 20)
    edges, _ = nt.batch_spanning_trees(X, batches, metric)
    assert edges.tolist() == [oracles.tree_edges(oracles.distances(X[b], metric=metric)) for b in batches]


@further_metrics
@pytest.mark.parametrize(
    ("n", "n_features", "share"), [(50, 10, 1), (1400, 5, 0.003)], ids=["dense", "sparse"]
)
def test_rips(rng, metric, n, n_features, share):
    X = table(rng, metric, n, n_features if metric in ("chebyshev", "correlation") else 3 * n_features)
    D = oracles.distances(X, metric=metric)
    threshold = np.quantile(D, share) + (1e-12 if metric == "correlation" else 0)  # Else a tied distance.
    found = nt.rips_persistence(X, 1, metric, threshold).diagrams
    expected = nt.rips_persistence(D, 1, "precomputed", threshold).diagrams
    assert len(expected[1])
    for bars, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(bars, wanted, atol=1e-14)


@further_metrics
def test_scores_loss_and_subsamples(rng, metric):
    X, Z = table(rng, metric, 50, 12), rng.normal(size=(50, 2))
    DX, DZ = oracles.distances(X, metric=metric), oracles.distances(Z)
    assert nt.embedding_quality(X, Z, metric) == pytest.approx(oracles.quality(DX, DZ))
    assert nt.topological_loss(X, Z, metric=metric) == pytest.approx(oracles.topological_loss(DX, DZ))
    found = nt.subsampling_stability(X, [9], metric=metric, n_repeats=2)
    wanted = nt.subsampling_stability(DX, [9], metric="precomputed", n_repeats=2)
    np.testing.assert_allclose(found.hausdorff, wanted.hausdorff)
    np.testing.assert_allclose(found.bottleneck, wanted.bottleneck)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("exponent", [-1060, -700, 3, 1010])
def test_distances_scale_by_the_degree(rng, metric, exponent):
    X = table(rng, "hamming", 20, 12)
    factor = 2.0**exponent
    expected = oracles.distances(X, metric=metric) * factor ** METRICS[metric].degree
    np.testing.assert_allclose(
        nt.pairwise_distances(X * factor, metric=metric)[0, 1:], expected[0, 1:], 1e-12, 1e-323
    )


@pytest.mark.parametrize("metric", METRICS)
def test_the_tables_claims(rng, metric):
    entry = metric_named(metric)
    X = table(rng, "hamming", 40, 9) + np.eye(40, 9) / 2 + np.eye(9)[0] / 4
    D = oracles.distances(X, metric=metric)
    prepared = entry.prepare(X)
    assert (prepared is X) == entry.keeps_rows
    is_metric = (D[:, None] <= D[:, :, None] + D + 1e-12).all()
    assert is_metric == entry.obeys_triangle_inequality
    if entry.euclidean_power:
        np.testing.assert_allclose(
            entry.unit * oracles.distances(prepared) ** entry.euclidean_power, D, atol=1e-14
        )
    if entry.norm_order:
        np.testing.assert_allclose(np.linalg.norm(X[:, None] - X, entry.norm_order, axis=2), D)
    if entry.prepared_degree:
        space = as_space(X, metric)
        moved = 3 * space.rows + 1
        moved.setflags(write=False)
        np.testing.assert_allclose(
            space._replace(rows=moved).matrix(), 3**entry.prepared_degree * space.matrix()
        )


@pytest.mark.parametrize(("dtype", "fill"), [("f", 3.4e38), ("f", -1e30), ("d", 1e200), ("d", 8e307)])
def test_chebyshev_beside_fill_rows_and_tiny_differences(rng, dtype, fill):
    X = rng.normal(size=(30, 3)).astype(dtype)
    X[:5] *= 1e-30 if dtype == "f" else 1e-250
    X[-2:] = [[fill], [-fill]]
    expected = oracles.exact_distances(X, metric="chebyshev")
    np.testing.assert_allclose(nt.pairwise_distances(X, metric="chebyshev"), expected, np.finfo(dtype).eps)


def test_counts_see_every_value():
    X = np.array([[0, 5e-324, 1.7e308, 1], [-0.0, 0, -1.7e308, 1 + 2**-52], [0, 0, 0, 0], [0, 0, 0, 0]])
    assert nt.pairwise_distances(X, metric="hamming")[0].tolist() == [0, 0.75, 0.75, 0.75]
    jaccard = nt.pairwise_distances(scipy.sparse.csr_array(X), metric="jaccard")
    assert jaccard[0].tolist() == [0, 1 / 3, 1, 1]
    assert jaccard[2, 3] == 0
    assert nt.pairwise_distances(np.float32([[0.1, 0.5]]), [[0.1, 0.5]], "hamming") == 0.5


def test_hamming_tells_large_integers_apart():
    hashes = np.array([[2**62, 7], [2**62 + 1, 7], [-(2**62), 8]])
    assert nt.pairwise_distances(hashes[:1], hashes, "hamming").tolist() == [[0, 0.5, 1]]


def test_correlation_keeps_its_digits_beside_an_offset(rng):
    X = rng.integers(99, size=(9, 7)) * 1.0
    expected = oracles.distances(X, metric="correlation")
    np.testing.assert_allclose(nt.pairwise_distances(X + 2.0**52, metric="correlation"), expected, atol=1e-14)


@pytest.mark.parametrize("value", [0, 0.1, 1 / 3, 1.7e308])
def test_a_constant_row_has_no_correlation(value):
    with pytest.raises(ValueError, match="Row 1 of Y is constant"):
        nt.pairwise_distances([[1, 2, 4]], [[1, 2, 3], [value] * 3], "correlation")


@pytest.mark.parametrize("metric", [name for name in METRICS if not METRICS[name].runs_on_gpu])
def test_the_gpu_refuses_what_it_lacks(metric):
    with pytest.raises(ValueError, match=f"{metric} metric has no GPU kernel"):
        as_space([[1, 2]], metric, gpu=True)


@pytest.mark.parametrize("name", ["precomputed", "Euclidean", None, ["cosine"]])
def test_unknown_names(name):
    with pytest.raises(ValueError, match="metric must be one of 'euclidean', 'cosine'"):
        metric_named(name)


def test_the_table_loads_neither_numba_nor_numpy():
    code = "import sys, numtopo.geometry.metrics; print({'numba', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
