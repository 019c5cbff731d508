"""`device="cuda"` against the oracles. test_cuda_kernels.py runs it on the simulator, check_gpu.py on a GPU."""

import json
import os

import numpy as np
import oracles
import pytest

import numtopo as nt
from numtopo.geometry import distances_cuda as distances
from numtopo.runtime import gpu as runtime

SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
real_gpu = pytest.mark.skipif(
    SIMULATED, reason="too large for the simulator, which also fuses no multiply-add"
)
pytestmark = pytest.mark.filterwarnings("error:(?s).*Grid size")


@pytest.mark.parametrize(
    ("metric", "dtype", "n", "n_features"),
    [("euclidean", "f", 66, 3), ("euclidean", "d", 5, 131), ("manhattan", "f", 9, 17), ("cosine", "f", 9, 2)],
)
def test_distances(rng, metric, dtype, n, n_features):
    X, Y = (
        rng.normal(size=(n, n_features)).astype(dtype) + 1000,
        rng.normal(size=(3, n_features)).astype(dtype),
    )
    for other in (None, Y):
        found = nt.pairwise_distances(X, other, metric, "cuda")
        assert found.dtype == dtype
        np.testing.assert_allclose(found, oracles.distances(X, other, metric), 1e-6, 1e-15)


def test_mirrored_tiles(rng, monkeypatch):
    monkeypatch.setattr(distances, "_MIRROR_FROM_FEATURES", 1)
    X = rng.normal(size=(70, 2))
    np.testing.assert_allclose(nt.pairwise_distances(X * 1e200, device="cuda"), oracles.distances(X) * 1e200)


def test_a_result_too_large_for_the_device_is_split(rng, monkeypatch):
    monkeypatch.setattr(distances, "free_bytes", lambda: 600)
    X = rng.normal(size=(10, 2))
    np.testing.assert_allclose(nt.pairwise_distances(X, device="cuda"), oracles.distances(X))


@pytest.mark.parametrize(
    ("metric", "n"), [("euclidean", 70), ("manhattan", 20), ("precomputed", 9), ("euclidean", 1)]
)
def test_trees_with_ties(rng, metric, n):
    X = rng.integers(6, size=(n, 2)).astype("f")
    D = oracles.distances(X, metric=metric.replace("precomputed", "manhattan"))
    edges, lengths = nt.minimum_spanning_tree(D if metric == "precomputed" else X, metric, "cuda")
    assert edges.tolist() == oracles.tree_edges(D)
    np.testing.assert_allclose(lengths, D[*edges.T], 1e-6)


def test_cosine_tree(rng):
    X = rng.normal(size=(12, 3)).astype("f")
    edges = nt.minimum_spanning_tree(X, "cosine", "cuda")[0]
    assert edges.tolist() == oracles.tree_edges(oracles.distances(X, metric="cosine"))


@pytest.mark.parametrize("shape", [(3, 6), (1, 65)])
def test_batches(rng, shape):
    X, batches = rng.integers(9, size=(40, 2)).astype("f"), rng.integers(40, size=shape)
    edges, _ = nt.batch_spanning_trees(X, batches, device="cuda")
    assert edges.tolist() == [oracles.tree_edges(oracles.distances(X[batch])) for batch in batches]


@pytest.mark.parametrize(
    ("shape", "dtype", "decimals"), [((5, 140), "f", 0), ((9, 7), "d", 9), ((1, 4), "f", 1)]
)
def test_neural_persistence(rng, shape, dtype, decimals):
    W = rng.normal(size=shape).round(decimals).astype(dtype)
    for form in (W, W.T)[: 1 + (W.size < 100)]:
        result, (edges, deaths) = nt.neural_persistence(form, device="cuda"), oracles.weight_tree(form)
        assert result.edges[0].tolist() == edges
        np.testing.assert_allclose(result.diagrams[0][:, 1], deaths)
        assert (result.bounds == nt.neural_persistence(form).bounds).all()


def test_arrays_on_the_device_are_used_in_place(rng, monkeypatch):
    X = rng.normal(size=(6, 4))
    D = oracles.distances(X)
    points, matrix, kernel = runtime.resident(X), runtime.resident(D), runtime.resident(X.reshape(6, 2, 2))
    copy_to_host = type(points).copy_to_host

    def guarded(array, *args):
        assert all(array is not given for given in (points, matrix, kernel))
        return copy_to_host(array, *args)

    monkeypatch.setattr(type(points), "copy_to_host", guarded)
    np.testing.assert_allclose(nt.pairwise_distances(points, device="cuda").copy_to_host(), D)
    assert nt.minimum_spanning_tree(points, device="cuda")[0].tolist() == oracles.tree_edges(D)
    assert nt.minimum_spanning_tree(matrix, "precomputed", "cuda")[0].tolist() == oracles.tree_edges(D)
    assert nt.neural_persistence({"weight": kernel}, device="cuda").mean == nt.neural_persistence(X).mean


def test_faults_on_the_device_get_the_usual_messages():
    bad = runtime.resident(np.array([[0, 1], [np.nan, 0]]))
    for function in (nt.pairwise_distances, nt.minimum_spanning_tree, nt.neural_persistence):
        with pytest.raises(ValueError, match="NaN at row 1, column 0"):
            function(bad, device="cuda")
    with pytest.raises(ValueError, match="asymmetric"):
        nt.minimum_spanning_tree(runtime.resident(np.array([[0.0, 1], [2, 0]])), "precomputed", "cuda")


def test_input_too_large_for_the_device_is_refused(monkeypatch):
    monkeypatch.setattr(runtime, "free_bytes", lambda: 1e6)
    with pytest.raises(MemoryError, match=r"0\.008 GB on the GPU"):
        nt.minimum_spanning_tree(np.ones((1000, 1000)), device="cuda")


def test_the_command(command, rng):
    np.save("w.npy", W := rng.normal(size=(4, 5)))
    found = json.loads(command("neural-persistence", "w.npy", "--device", "cuda", "--json")[1])
    assert found["checkpoints"][0]["mean"] == nt.neural_persistence(W).mean


@real_gpu
@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("metric", oracles.METRICS)
@pytest.mark.parametrize("n_features", [3, 301])
def test_the_cpus_bits(rng, dtype, metric, n_features):
    X = rng.normal(size=(3000, n_features)).astype(dtype)[rng.integers(3000, size=5000)]
    batches = rng.integers(5000, size=(3000, 70))
    np.testing.assert_array_equal(*(nt.pairwise_distances(X, None, metric, d) for d in ("cuda", "cpu")))
    np.testing.assert_equal(*(nt.minimum_spanning_tree(X, metric, d) for d in ("cuda", "cpu")))
    np.testing.assert_equal(*(nt.batch_spanning_trees(X, batches, metric, d) for d in ("cuda", "cpu")))
    np.testing.assert_equal(*(nt.neural_persistence(X.round(1), device=d).edges for d in ("cuda", "cpu")))


@real_gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_other_libraries_arrays(rng, library):
    module, X = pytest.importorskip(library), rng.random((300, 20), "f")
    array = module.tensor(X, device="cuda", requires_grad=True) if library == "torch" else module.asarray(X)
    for given, host in ((array, X), (array.T, X.T)):
        assert (
            nt.pairwise_distances(given, device="cuda").copy_to_host() == nt.pairwise_distances(host)
        ).all()
        assert nt.neural_persistence(given, device="cuda").mean == nt.neural_persistence(host).mean
