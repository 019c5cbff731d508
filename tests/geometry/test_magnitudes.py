"""Fill values, tiny differences and extreme units, in everything that computes distances."""

import numpy as np
import oracles
import pytest

import numtopo as nt

FILLS = [("f", 9.96921e36), ("f", -1e30), ("f", 3.4e38), ("d", 1e200), ("d", -1e300), ("d", 4e307)]
fills = pytest.mark.parametrize(("dtype", "fill"), FILLS)
metrics = pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
LARGEST = np.finfo(float).max


def circle(n, dtype):
    angles = np.random.default_rng(n).random(n) * 2 * np.pi
    return np.column_stack([np.cos(angles), np.sin(angles)]).astype(dtype)


def filled(X, fill, count=1):
    return np.vstack([X, np.full((count, X.shape[1]), fill, X.dtype)])


def close(found, expected, dtype):
    np.testing.assert_allclose(found, expected, rtol=20 * np.finfo(dtype).eps)


@fills
@metrics
def test_distances_beside_fill_rows(dtype, fill, metric):
    clean = circle(70, dtype)
    dirty = filled(clean, fill, 3)
    for X, Y in [(dirty, None), (clean, dirty), (dirty, clean)]:
        close(nt.pairwise_distances(X, Y, metric), oracles.exact_distances(X, Y, metric), dtype)


def test_float32_stays_float32_if_it_can():
    assert nt.pairwise_distances(filled(np.eye(784, dtype="f")[:3], 9.96921e36)).dtype == np.float32
    assert nt.pairwise_distances(filled(circle(3, "f"), 3.4e38)).dtype == np.float64


@pytest.mark.parametrize(("dtype", "tiny"), [("f", 1e-21), ("f", 1e-36), ("d", 1e-160), ("d", 1e-305)])
@pytest.mark.parametrize("n_features", [2, 140])
def test_tiny_differences_beside_ordinary_values(rng, dtype, tiny, n_features):
    X = rng.normal(size=(30, n_features)).astype(dtype)
    X[:10] *= tiny
    X[:5, 0] = 1
    D = oracles.exact_distances(X)
    close(nt.pairwise_distances(X), D, dtype)
    close(nt.pairwise_distances(X[:1], X[1:]), D[:1, 1:], dtype)
    assert nt.minimum_spanning_tree(X)[0].tolist() == oracles.tree_edges(D)


def test_tiny_values_in_distant_rows_change_no_bit(rng):
    X = rng.normal(size=(50, 9)).astype("f")
    X[:, 0] = 0
    expected = nt.pairwise_distances(X)
    X[:, 0] = 1e-30 * rng.random(50)
    assert (nt.pairwise_distances(X) == expected).all()


@fills
@pytest.mark.parametrize(
    ("n", "n_features"), [(100, 2), (2100, 8), (1500, 2)], ids=["matrix", "blocks", "k-d"]
)
def test_trees_beside_fill_rows(rng, dtype, fill, n, n_features):
    clean = rng.normal(size=(n, n_features)).astype(dtype)
    edges, lengths = nt.minimum_spanning_tree(filled(clean, fill, 2))
    expected_edges, expected_lengths = nt.minimum_spanning_tree(oracles.distances(clean), "precomputed")
    assert sorted(edges.tolist()) == sorted([[n, n + 1], [0, n], *expected_edges.tolist()])
    close(lengths, [0, *expected_lengths, abs(fill) * n_features**0.5], dtype)


def test_a_kd_tree_with_distances_of_every_size(rng):
    X = rng.normal(size=(900, 2)) * np.repeat([1e-250, 1, 1e250], 300)[:, None]
    D = oracles.exact_distances(X)
    close(nt.minimum_spanning_tree(X)[1], nt.minimum_spanning_tree(D, "precomputed")[1], "d")


@fills
def test_batches_beside_fill_rows(dtype, fill):
    X = filled(circle(40, dtype), fill)
    batches = np.array([np.arange(20), np.arange(21, 41)])
    for batch, edges, lengths in zip(batches, *nt.batch_spanning_trees(X, batches), strict=True):
        D = oracles.exact_distances(X[batch])
        assert edges.tolist() == oracles.tree_edges(D)
        close(lengths, D[*edges.T], dtype)


@pytest.mark.parametrize(("dtype", "fill"), [*FILLS, ("d", LARGEST)])
@pytest.mark.parametrize(("n", "threshold"), [(60, 5), (2500, 0.03)], ids=["dense", "sparse"])
def test_rips_beside_fill_rows(dtype, fill, n, threshold):
    clean = circle(n, dtype)
    components, loops = nt.rips_persistence(filled(clean, fill), threshold=threshold).diagrams
    expected = nt.rips_persistence(oracles.distances(clean), 1, "precomputed", threshold).diagrams
    close(components, [*expected[0], [0, np.inf]], dtype)
    close(loops, expected[1], dtype)
    assert len(loops) == 1


@fills
@pytest.mark.parametrize("n", [50, 3300], ids=["blocks", "k-d"])
def test_hausdorff_beside_fill_rows(dtype, fill, n):
    X, Y = circle(n, dtype), circle(n + 1, dtype)
    D = oracles.distances(X, Y)
    close(nt.hausdorff_distance(filled(X, fill), filled(Y, fill)), max(D.min(0).max(), D.min(1).max()), dtype)
    close(nt.hausdorff_distance(X, filled(Y, fill)), abs(fill) * 2**0.5, dtype)


@fills
def test_scores_and_subsamples_beside_fill_rows(rng, dtype, fill):
    X = filled(circle(60, dtype), fill, 20)
    D, Z = oracles.exact_distances(X), rng.random((80, 2))
    # Nothing but the fill distances is large enough to show in the scores that are not about ranks.
    shrunk = np.minimum(D, 1e30)
    expected = oracles.quality(shrunk, oracles.distances(Z))
    expected["rmse"] *= D.max() / shrunk.max()
    assert nt.embedding_quality(X, Z) == pytest.approx(expected, rel=1e-6)
    found = nt.subsampling_stability(X, [30], n_repeats=3)
    wanted = nt.subsampling_stability(D, [30], metric="precomputed", n_repeats=3)
    assert 0 < found.hausdorff.min() < found.hausdorff.max() < 2
    np.testing.assert_allclose(found.hausdorff, wanted.hausdorff, 1e-5)
    np.testing.assert_allclose(found.bottleneck, wanted.bottleneck, 1e-5)


@pytest.mark.parametrize("fill", [1e200, LARGEST])
def test_an_error_of_ordinary_size_beside_a_fill_value(rng, fill):
    X = rng.random((40, 3))
    X[7, 0] = fill
    errors = oracles.exact_distances(X) - oracles.exact_distances(X[:, :2])
    assert nt.embedding_quality(X, X[:, :2])["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.parametrize(("dtype", "fill"), [("f", 9.96921e36), ("f", 3.4e38), ("d", 1e150)])
def test_the_loss_beside_a_fill_row(rng, dtype, fill):
    X, Z = filled(circle(30, dtype), fill), rng.random((31, 2))
    DX, DZ = oracles.exact_distances(X), oracles.distances(Z)
    expected = np.zeros_like(Z)
    for i, j in oracles.tree_edges(DX) + oracles.tree_edges(DZ):
        pull = (1 - DX[i, j] / DZ[i, j]) * (Z[i] - Z[j])
        expected[i] += pull
        expected[j] -= pull
    loss, gradient = nt.topological_loss_and_grad(X, Z)
    assert loss == pytest.approx(oracles.topological_loss(DX, DZ))
    np.testing.assert_allclose(gradient, expected, rtol=1e-4)


def test_the_loss_where_data_and_codes_share_a_fill_value(rng):
    X = rng.random((30, 3))
    X[7, 0] = 1e200
    expected = oracles.topological_loss(oracles.exact_distances(X), oracles.exact_distances(X[:, :2]))
    assert nt.topological_loss(X, X[:, :2]) == pytest.approx(expected)


@metrics
def test_the_end_of_float64(metric):
    X = circle(20, "d")
    X[3, 0] = LARGEST
    close(nt.pairwise_distances(X, metric=metric), oracles.exact_distances(X, metric=metric), "d")
    X[3, 1] = LARGEST
    for function in (nt.pairwise_distances, nt.minimum_spanning_tree, nt.rips_persistence):
        with pytest.raises(ValueError, match="the largest float64"):
            function(X, metric=metric)
    with pytest.raises(ValueError, match="the largest float64"):
        nt.hausdorff_distance(X, X[:2], metric)
    with pytest.raises(ValueError, match="both ends of float64"):
        nt.pairwise_distances([[0], [5e-324], [LARGEST]], metric=metric)


UNITS = [("d", 1e-310), ("d", 1e-300), ("d", 1e160), ("d", 1e306), ("f", 1e-36), ("f", 1e38)]


@pytest.mark.parametrize(("dtype", "unit"), UNITS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
def test_results_follow_the_unit(rng, dtype, unit, metric):
    X, Z = rng.random((60, 3)), rng.random((60, 2))
    data = oracles.distances(X) if metric == "precomputed" else X
    scaled, scaled_codes = (data * unit).astype(dtype), (Z * unit).astype(dtype)
    expected = nt.embedding_quality(data, Z, metric, diagram_points=40)
    for key, value in nt.embedding_quality(scaled, scaled_codes, metric, diagram_points=40).items():
        has_unit = key.startswith(("rmse", "wasserstein"))
        assert value / (unit if has_unit else 1) == pytest.approx(expected[key], rel=1e-4)
    for key, value in nt.embedding_quality(scaled, Z, metric).items():
        assert key == "rmse" or value == pytest.approx(expected[key], rel=1e-4)
    found, wanted = (vars(nt.subsampling_stability(D, [20], 1, metric, n_repeats=2)) for D in (scaled, data))
    for key in set(wanted) - {"batch_sizes"}:
        np.testing.assert_allclose(found[key] / unit, wanted[key], rtol=1e-4)
    halves = np.split(scaled_codes, 2)
    assert nt.hausdorff_distance(*halves) / unit == pytest.approx(
        nt.hausdorff_distance(*np.split(Z, 2)), 1e-4
    )
