import heapq
import pickle

import numpy as np
import pytest
from cycle_oracle import Boundaries, assert_true_cycles, closed_paths, diameter, faces
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

import numtopo as nt


@settings(max_examples=60)
@given(
    st.integers(1, 15), st.sampled_from([2, 3, 6, 1000]), st.sampled_from([0.4, 0.6, 1]), st.integers(0, 999)
)
def test_cycles_of_matrices_with_ties_and_no_geometry(n, n_levels, share, seed):
    D = squareform(np.random.default_rng(seed).integers(n_levels, size=n * (n - 1) // 2).astype(float))
    threshold = np.inf if share == 1 else share * n_levels
    assert_true_cycles(nt.rips_persistence(D, 1 + seed % 2, "precomputed", threshold), D)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("cloud", ["duplicates", "binary", "wide", "huge"])
def test_cycles_of_points(rng, cloud, metric):
    X = {
        "duplicates": rng.normal(size=(20, 5))[rng.integers(20, size=24)],
        "binary": np.column_stack([rng.integers(2, size=(22, 7)), np.ones(22)]),
        "wide": rng.normal(size=(22, 900)).astype("f"),
        "huge": rng.normal(size=(20, 6)) * 1e200,
    }[cloud]
    assert_true_cycles(nt.rips_persistence(X, 2, metric), nt.pairwise_distances(X, metric=metric))


@pytest.mark.parametrize(("n", "max_dim", "threshold"), [(130, 1, 0.3), (56, 2, 0.6)])
def test_cycles_among_many_rivals(rng, n, max_dim, threshold):
    D = squareform(rng.random(n * (n - 1) // 2))
    ph = nt.rips_persistence(D, max_dim, "precomputed", threshold)
    assert np.isfinite(ph.diagrams[max_dim][:, 1]).sum() > 100
    assert_true_cycles(ph, D, stride=5)


def test_cycles_of_many_points_under_a_threshold(rng):
    """The rows that matter are spread among many that are far from all."""
    X = 10 * rng.permutation(2500)[:, None] + np.full(4, 10.0)
    rows = np.sort(rng.choice(len(X), 40, replace=False))
    X[rows] = rng.normal(size=(40, 4))
    X[rows] /= np.linalg.norm(X[rows], axis=1)[:, None]
    ph = nt.rips_persistence(X, 2, threshold=1.5)
    D = nt.pairwise_distances(X[rows])
    for dim in (1, 2):
        boundaries = Boundaries(D, dim, 1.5)
        assert len(ph.diagrams[dim]) > 0
        for bar, scales in enumerate(ph.diagrams[dim].tolist()):
            simplices = [tuple(sorted(s)) for s in rows.searchsorted(ph.cycle(dim, bar)).tolist()]
            assert [max(diameter(D, s) for s in simplices), boundaries.first_bounds_at(simplices)] == scales


def shortest_way_round(D, u, v):
    """From u to v on edges that are shorter than uv, by Dijkstra's algorithm."""
    waiting = [(0, u)]
    done = set()
    while True:
        length, vertex = heapq.heappop(waiting)
        if vertex == v:
            return length
        if vertex not in done:
            done.add(vertex)
            for other in np.flatnonzero(D[vertex] < D[u, v]):
                heapq.heappush(waiting, (length + D[vertex, other], other))


def test_a_noisy_circle_gives_the_shortest_path_round_it(rng):
    angles = rng.uniform(0, 2 * np.pi, 300)
    X = np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.05, (300, 2))
    ph = nt.rips_persistence(X)
    cycle = ph.cycle(1, ph.longest(1, 1)[0])
    assert len(closed_paths(cycle)) == 1
    points = X @ [1, 1j]
    assert abs(np.angle(points[cycle[:, 1]] / points[cycle[:, 0]]).sum()) == pytest.approx(2 * np.pi)
    D = nt.pairwise_distances(X)
    assert D[*cycle[1:].T].sum() == pytest.approx(shortest_way_round(D, *cycle[0]))


def test_searching_all_classes_of_walks_shortens_some_cycles(rng, monkeypatch):
    D = squareform(rng.random(40 * 39 // 2))
    ph = nt.rips_persistence(D, metric="precomputed")

    def lengths():
        return np.array([D[*ph.cycle(1, bar).T].sum() for bar in ph.longest(1)])

    searched = lengths()
    monkeypatch.setattr("numtopo.homology.rips.cycles._MOST_COVERING_EDGES", 0)
    assert_true_cycles(ph, D)
    gains = lengths() - searched
    assert gains.min() > -1e-6
    assert gains.max() > 0.01


def test_a_loop_that_merges_with_an_older_one_is_both_rims():
    ring = np.exp(2j * np.pi * np.arange(24) / 24)
    lower = np.column_stack([ring.real, ring.imag, np.zeros(24)])
    ph = nt.rips_persistence(np.vstack([lower, lower * 1.1 + [0, 0, 0.8]]))
    _, younger = ph.longest(1, 2)
    assert list(map(sorted, closed_paths(ph.cycle(1, younger)))) == [list(range(24, 48)), list(range(24))]


def test_a_loop_takes_the_long_way_if_the_short_one_outlives_it():
    """Three arcs join 0 and 1. The arc through 4 and 5 is last, and is filled against the longer of the others."""
    D = np.full((8, 8), 9.0)
    lengths = {(0, 2): 1, (1, 2): 1, (0, 3): 2, (3, 6): 2, (1, 6): 2, (0, 4): 2, (4, 5): 3, (1, 5): 2}
    lengths |= {(vertex, 7): 5 for vertex in (0, 3, 6, 1, 5, 4)}
    for (u, v), length in lengths.items():
        D[u, v] = D[v, u] = length
    np.fill_diagonal(D, 0)
    ph = nt.rips_persistence(D, metric="precomputed")
    assert ph.diagrams[1].tolist() == [[2, 9], [3, 5]]
    assert closed_paths(ph.cycle(1, 1)) == [[4, 5, 1, 6, 3, 0]]


def test_a_sphere_gives_a_sphere_with_few_triangles(rng):
    X = rng.normal(size=(300, 3))
    ph = nt.rips_persistence(X / np.linalg.norm(X, axis=1)[:, None], 2)
    triangles = ph.cycle(2, ph.longest(2, 1)[0])
    edges = {face for triangle in triangles.tolist() for face in faces(triangle)}
    assert len(np.unique(triangles)) - len(edges) + len(triangles) == 2
    assert len(triangles) < 300


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_result_is_light_and_stands_alone(metric):
    X = nt.datasets.torus(1000, random_state=0)[0][:, :2].copy()
    X = nt.pairwise_distances(X) if metric == "precomputed" else X
    ph = nt.rips_persistence(X, metric=metric)
    bar = ph.longest(1, 1)[0]
    cycle = ph.cycle(1, bar)
    X[:] = 0
    stored = pickle.dumps(ph)
    assert len(stored) < len(X) ** 2 / 2
    assert np.array_equal(ph.cycle(1, bar), cycle)
    assert np.array_equal(pickle.loads(stored).cycle(1, bar), cycle)


def test_longest(rng):
    ph = nt.rips_persistence(pdist(rng.random((60, 3))), 1, "precomputed", 0.4)
    for dim, diagram in enumerate(ph.diagrams):
        lengths = np.diff(diagram)[:, 0]
        assert lengths[ph.longest(dim)].tolist() == sorted(lengths, reverse=True)
        assert ph.longest(dim, 3).tolist() == ph.longest(dim, 1000)[:3].tolist()
    assert len(nt.rips_persistence(np.eye(3)).longest(1, 5)) == 0


def test_bad_arguments():
    ph = nt.rips_persistence(np.eye(3))
    with pytest.raises(ValueError, match="dim must be one of 0, 1, not 2"):
        ph.cycle(2, 0)
    with pytest.raises(ValueError, match="no bar 0 in dimension 1, which has 0"):
        ph.cycle(1, 0)
    with pytest.raises(ValueError, match="bar must be an integer"):
        ph.cycle(0, -1)
    with pytest.raises(ValueError, match="count must be an integer"):
        ph.longest(0, -1)
