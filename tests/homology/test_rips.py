import tracemalloc

import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ripser import ripser
from scipy.spatial.distance import pdist, squareform

import numtopo as nt
from numtopo.io.columns import Roles
from numtopo.io.tables import read_distances

pytestmark = pytest.mark.filterwarnings("ignore:.*point cloud has more columns")


def assert_equal_to_ripser(result, D, threshold=np.inf):
    """Ripser works in float32, so D must hold the very numbers that numtopo saw."""
    expected = ripser(D, len(result.diagrams) - 1, threshold, distance_matrix=True)["dgms"]
    for ours, theirs in zip(result.diagrams, expected, strict=True):
        ours = ours.astype(np.float32)
        assert sorted(ours[ours[:, 0] < ours[:, 1]].tolist()) == sorted(theirs.tolist())


@settings(max_examples=120)
@given(
    st.integers(1, 13), st.sampled_from([2, 3, 6, 1000]), st.sampled_from([0.3, 0.6, 1]), st.integers(0, 999)
)
def test_agrees_with_the_boundary_matrix(n, n_levels, share, seed):
    D = squareform(np.random.default_rng(seed).integers(n_levels, size=n * (n - 1) // 2).astype(float))
    threshold = np.inf if share == 1 else share * n_levels
    expected = oracles.rips_pairs(D, 2, threshold)[0]
    for max_dim in range(3):
        result = nt.rips_persistence(D, max_dim, "precomputed", threshold)
        for dim, (bars, pairs) in enumerate(zip(result.diagrams, result.pairs, strict=True)):
            assert sorted(pairs.tolist()) == sorted(expected[dim])
            assert (bars.shape, pairs.shape) == ((len(pairs), 2), (len(pairs), 4))
            assert (bars[:, 0] == D[*pairs.T[:2]]).all()
            assert (bars[:, 1] == np.where(pairs[:, 2] < 0, np.inf, D[*pairs.T[2:]])).all()


CLOUDS = {
    "grid": lambda rng: np.argwhere(np.ones((5, 5, 4))),
    "duplicates": lambda rng: rng.random((40, 3))[rng.integers(40, size=90)],
    "sphere": lambda rng: (X := rng.normal(size=(110, 3))) / np.linalg.norm(X, axis=1)[:, None],
    "torus": lambda rng: nt.datasets.torus(150, random_state=1)[0],
    "high dimension": lambda rng: rng.normal(size=(90, 40)),
    "binary": lambda rng: rng.integers(2, size=(80, 9)),
    "tiny": lambda rng: rng.random((3, 5)),
}


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_agrees_with_ripser(rng, cloud, metric):
    X = CLOUDS[cloud](rng) * 0.1
    D = nt.pairwise_distances(X, metric=metric)
    for max_dim in (1, 2):
        assert_equal_to_ripser(nt.rips_persistence(X, max_dim, metric), D)


@pytest.mark.parametrize(("n", "max_dim", "threshold"), [(80, 2, np.inf), (70, 2, 0.35), (160, 1, 1)])
def test_distances_with_no_geometry(rng, monkeypatch, n, max_dim, threshold):
    monkeypatch.setattr("numtopo.homology.rips.classes._LEAST_NODES", 1)
    D = squareform(rng.random(n * (n - 1) // 2, "f"))
    assert_equal_to_ripser(
        nt.rips_persistence(squareform(D), max_dim, "precomputed", threshold), D, threshold
    )


@pytest.mark.parametrize(
    ("n_features", "metric", "share"),
    [(3, "euclidean", 0.008), (9, "euclidean", 0.006), (4, "cosine", 0.004), (2, "manhattan", 0.001)],
)
def test_many_points_under_a_threshold(rng, n_features, metric, share):
    X = rng.normal(size=(2600, n_features)).astype("f")
    D = nt.pairwise_distances(X, metric=metric)
    threshold = float(np.quantile(D[:100], share, method="lower"))
    assert_equal_to_ripser(nt.rips_persistence(X, 2, metric, threshold), D, threshold)


def test_memory_follows_the_edges(rng):
    X = rng.random((40_000, 2), "f")
    nt.rips_persistence(X[:3000], 2, threshold=0.006)
    tracemalloc.start()
    result = nt.rips_persistence(X, 2, threshold=0.006)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2 / 32
    assert result.betti(0.006)[0] == 1 + (nt.minimum_spanning_tree(X)[1] > 0.006).sum()


@pytest.mark.parametrize(
    ("name", "max_dim", "threshold"),
    [
        ("dragon_1000.txt", 1, np.inf),
        ("random_1000x8.txt", 1, np.inf),
        ("klein_400.txt", 2, np.inf),
        ("o3_1024.txt", 2, 1.8),
        ("sphere_3_192.lower_distance_matrix", 2, np.inf),
        ("projective_plane.lower_distance_matrix", 2, np.inf),
    ],
)
def test_the_fields_benchmarks(shared_data, name, max_dim, threshold):
    path = shared_data / "rips" / name
    D = (
        oracles.distances(np.loadtxt(path))
        if path.suffix == ".txt"
        else read_distances(path, Roles()).features
    )
    assert_equal_to_ripser(nt.rips_persistence(D, max_dim, "precomputed", threshold), D, threshold)


def test_betti_numbers():
    octahedron = nt.rips_persistence(np.vstack([np.eye(3), -np.eye(3)]), 2)
    assert octahedron.betti(1).tolist() == [6, 0, 0]
    assert octahedron.betti([2**0.5, 2, np.inf]).tolist() == [[1, 1, 1], [0, 0, 0], [1, 0, 0]]
    with pytest.raises(ValueError, match="up to the threshold"):
        nt.rips_persistence(np.eye(3), threshold=1).betti(2)


@pytest.mark.parametrize("threshold", [np.inf, 5])
def test_a_job_that_cannot_fit_is_refused(rng, threshold):
    with pytest.raises(MemoryError, match=r"edges needs about .* GB .* Lower the threshold"):
        nt.rips_persistence(rng.random((1_000_000, 2)), 2, threshold=threshold)


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr("numtopo.runtime.limits.memory_limit", lambda: 1.2e8)


@pytest.mark.parametrize("n_features", [2, 30])
@pytest.mark.parametrize("spread", [0, 1e-6])
def test_a_small_tight_cluster_is_refused(rng, little_memory, n_features, spread):
    X = rng.random((150_000, n_features), "f")
    X[-3000:] = X[-1] + spread * rng.random((3000, n_features))
    with pytest.raises(MemoryError, match=r"about [3-6],\d{3},\d{3} edges .* Lower the threshold"):
        nt.rips_persistence(X, threshold=1e-4)


@pytest.mark.parametrize("n_features", [2, 30])
def test_edges_that_a_sample_missed_are_counted(rng, little_memory, monkeypatch, n_features):
    monkeypatch.setattr("numtopo.homology.rips.filtration.estimate_edges", lambda *_: 0)
    X = rng.random((5000, n_features), "f")
    X[-3000:] = X[-1]
    with pytest.raises(MemoryError, match=r"at least [\d,]+ edges .* Lower the threshold"):
        nt.rips_persistence(X, threshold=1e-4)


def test_voids_that_outgrow_the_memory_are_refused(rng, little_memory, monkeypatch):
    condensed = rng.random(480 * 479 // 2)
    with pytest.raises(MemoryError, match=r"critical cells needs .* Lower max_dim"):
        nt.rips_persistence(condensed, 2, "precomputed")
    monkeypatch.setattr("numtopo.homology.rips.lunes.check_memory", lambda *_: None)
    with pytest.raises(MemoryError, match=r"dimension 2, with [\d,]+ classes, needs .* Lower max_dim"):
        nt.rips_persistence(condensed, 2, "precomputed")


def test_a_cluster_that_fits_is_not_refused(rng, little_memory):
    X = rng.random((30_000, 2), "f")
    X[::30] = X[0]
    assert nt.rips_persistence(X, threshold=0).betti(0).tolist() == [29_001, 0]


@pytest.mark.parametrize("arguments", [{"max_dim": 3}, {"threshold": -1}, {"threshold": np.nan}])
def test_bad_arguments(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        nt.rips_persistence(pdist(np.eye(3)), metric="precomputed", **arguments)
