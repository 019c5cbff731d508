import tracemalloc

import numpy as np
import pytest
from cycle_oracle import assert_true_cycles
from hypothesis import given, settings
from hypothesis import strategies as st
from ripser import ripser
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.neighbors import kneighbors_graph

import numtopo as nt
from numtopo.homology.rips import lunes


def assert_equal_to_ripser(result, n, rows, columns, lengths):
    """Ripser gets each edge once, above the diagonal."""
    upper = sparse.coo_matrix((lengths, (rows, columns)), (n, n))
    expected = ripser(upper, len(result.diagrams) - 1, result.threshold, distance_matrix=True)["dgms"]
    for ours, theirs in zip(result.diagrams, expected, strict=True):
        assert sorted(ours.tolist()) == sorted(theirs.tolist())


@settings(max_examples=100)
@given(
    st.integers(1, 14), st.sampled_from([2, 4, 1000]), st.sampled_from([0, 0.4, 0.75]), st.integers(0, 999)
)
def test_every_form_of_a_graph_agrees_with_ripser(n, n_levels, density, seed):
    rng = np.random.default_rng(seed)
    condensed = rng.integers(n_levels, size=n * (n - 1) // 2).astype(rng.choice(["f", "d"]))
    condensed[rng.random(len(condensed)) >= density] = np.inf
    D = squareform(condensed)
    u, v = np.nonzero(np.triu(np.inf > D, 1))
    sides = rng.integers(3, size=len(u))  # Above the diagonal, below it, or both.
    rows = np.concatenate([u[sides != 1], v[sides != 0]])
    columns = np.concatenate([v[sides != 1], u[sides != 0]])
    graph = sparse.coo_array((D[rows, columns], (rows, columns)), (n, n))
    everything = sparse.coo_array((D.ravel(), np.divmod(np.arange(n * n), n)))
    max_dim = seed % 3
    threshold = rng.choice([np.inf, n_levels // 2])

    result = nt.rips_persistence(graph, max_dim, "precomputed", threshold)
    assert_equal_to_ripser(result, n, u, v, D[u, v])
    assert_true_cycles(result, D)
    for form in (D, condensed, graph.tocsr(), sparse.csc_matrix(graph), everything):
        other = nt.rips_persistence(form, max_dim, "precomputed", threshold)
        for ours, theirs in zip(other.diagrams + other.pairs, result.diagrams + result.pairs, strict=True):
            assert np.array_equal(ours, theirs)


@pytest.mark.parametrize(("n", "n_features"), [(300, 3), (2600, 3), (2600, 40)])
def test_a_neighbour_graph_agrees_with_ripser(rng, n, n_features):
    X = rng.integers(30, size=(n, n_features))
    X[-20:] = X[:20]
    graph = kneighbors_graph(X, 12, mode="distance", metric="manhattan", include_self=True).tocoo()
    lengths = {(min(u, v), max(u, v)): d for u, v, d in zip(*graph.coords, graph.data, strict=True) if u != v}
    result = nt.rips_persistence(graph.tocsr(), 2, "precomputed")
    assert_equal_to_ripser(result, n, *np.transpose(list(lengths)), list(lengths.values()))


def test_memory_follows_the_stored_edges_even_round_a_hub():
    def wheel(n):
        rim = np.arange(1, n)
        rows = np.concatenate([rim, rim])
        columns = np.concatenate([np.roll(rim, 1), np.zeros_like(rim)])
        return sparse.csr_array((np.repeat([1.0, 2.0], n - 1), (rows, columns)), (n, n))

    nt.rips_persistence(wheel(3000), 2, "precomputed")
    graph = wheel(60_000)
    sizes = []
    study_lunes = lunes.study_lunes
    with pytest.MonkeyPatch.context() as patch:  # Kernels allocate bit sets where tracemalloc may not look.
        patch.setattr(lunes, "study_lunes", lambda n, *a: sizes.append(n) or study_lunes(n, *a))
        tracemalloc.start()
        result = nt.rips_persistence(graph, 2, "precomputed")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 400 * graph.nnz
    assert max(sizes) < 2000
    assert result.diagrams[1].tolist() == [[1, 2]]
    assert len(result.cycle(1, 0)) == 59_999


def entries(*triples, n=3):
    rows, columns, values = zip(*triples, strict=True)
    return sparse.coo_array((values, (rows, columns)), (n, n))


def test_rounding_is_forgiven_and_the_input_is_left_alone():
    graph = entries((1, 0, 1 + 1e-9), (0, 1, 1.0), (2, 2, 1e-9), (1, 2, -1e-17), (0, 1, 1.0))
    assert nt.rips_persistence(graph, 0, "precomputed").diagrams[0].tolist() == [[0, 1], [0, np.inf]]
    assert graph.data.tolist() == [1 + 1e-9, 1, 1e-9, -1e-17, 1]


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (entries((0, 1, 1.0), (1, 0, 1.01)), r"asymmetric: \[0, 1\] is 1.0 and \[1, 0\] is 1.01"),
        (entries((0, 1, 0.0), (1, 0, 1.0)), "asymmetric"),
        (entries((0, 1, np.inf), (1, 0, 1.0)), "asymmetric"),
        (entries((0, 1, 1.0), (0, 1, 2.0)), "Store an edge once"),
        (entries((0, 1, np.nan)), r"\[0, 1\] is nan"),
        (entries((0, 1, -1.0)), "negative"),
        (entries((0, 1, -np.inf)), "negative"),
        (entries((1, 1, 1.0)), "diagonal"),
        (entries((0, 1, 1j)), "Complex"),
        (entries((0, 3, 1.0), n=4).tobsr((2, 2)), "pads its blocks"),
        (sparse.csr_array((2, 3)), "must be square"),
        ([[0, np.inf], [1, 0]], r"asymmetric: \[0, 1\] is inf .* np.minimum"),
        ([[np.inf, 1], [1, 0]], "diagonal"),
        ([np.inf, np.nan, 1], "NaN"),
        ([np.inf, -np.inf, 1], "infinity"),
        ([np.inf, 1], "condensed"),
        ([[0, np.inf, 1]], "must be square"),
    ],
)
def test_faults_are_named(matrix, message):
    with pytest.raises(ValueError, match=message):
        nt.rips_persistence(matrix, metric="precomputed")


@pytest.mark.parametrize(
    ("matrix", "message"), [(entries((0, 1, 1.0)), "must be dense"), ([np.inf, 1, 1], "infinity")]
)
def test_other_functions_need_every_distance(matrix, message):
    with pytest.raises(ValueError, match=message):
        nt.minimum_spanning_tree(matrix, "precomputed")
