import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import numtopo as nt
from numtopo.homology.diagrams import bottleneck as bottleneck_module

INF = np.inf


@pytest.fixture(scope="module")
def gudhi():
    pytest.importorskip("gudhi.wasserstein", reason="GUDHI has no build for this Python")
    return pytest.importorskip("gudhi")


def diagram(rng, n, decimals):
    return np.sort(rng.random((n, 2)).round(decimals))


@settings(max_examples=150)
@given(
    st.integers(0, 40),
    st.integers(0, 40),
    st.sampled_from([1, 9]),
    st.sampled_from([1, 2, 3.5]),
    st.sampled_from([1, 2, INF]),
)
def test_agrees_with_gudhi(gudhi, n, m, decimals, order, ground):
    rng = np.random.default_rng([n, m])
    a, b = diagram(rng, n, decimals), diagram(rng, m, decimals)
    if n % 3 == 0:
        a[:, 0] = b[:, 0] = 0
    assert nt.bottleneck_distance(a, b) == pytest.approx(gudhi.bottleneck_distance(a, b), abs=1e-12)
    expected = gudhi.wasserstein.wasserstein_distance(a, b, order=order, internal_p=ground)
    assert nt.wasserstein_distance(a, b, order, ground) == pytest.approx(expected, abs=1e-12)
    assert nt.bottleneck_distance(a, a[::-1]) == nt.wasserstein_distance(a, a[::-1], order, ground) == 0


@pytest.mark.parametrize("distance", [nt.bottleneck_distance, nt.wasserstein_distance])
@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([[0, 10]], [[5, 5]], 5),
        ([], [[0.99, 1]], 0.005),
        ([], [], 0),
        ([[0, INF], [5, INF]], [[5, INF], [2, INF]], 2),
        ([[-INF, 1], [-INF, INF]], [[-INF, 4], [-INF, INF]], 3),
        ([[0, INF]], [[0, 1e300]], INF),
        ([[0, INF]], [], INF),
    ],
)
def test_known_distances(distance, a, b, expected):
    assert distance(a, b) == distance(b, a) == pytest.approx(expected)


@pytest.mark.parametrize("order", [1, 2, 30])
def test_huge_bars_do_not_hide_small_ones(rng, order):
    a, b, huge = diagram(rng, 20, 9), diagram(rng, 25, 9), [[0, 1e16], [3, 2e16]]
    together = nt.wasserstein_distance(np.vstack([huge, a]), np.vstack([b, huge]), order)
    assert together == pytest.approx(nt.wasserstein_distance(a, b, order), rel=1e-12)


SHAPES = {
    "born together": lambda rng, n, shift: [-3, 1 + shift] + [0, 1] * rng.random((n, 2)),
    "dying together": lambda rng, n, shift: [shift, 2] + [1, 0] * rng.random((n, 2)),
    "close births": lambda rng, n, shift: [0, 1 + shift] + [0.01, 1] * rng.random((n, 2)),
    "far from the diagonal": lambda rng, n, shift: np.add([shift, 10 + shift], rng.random((n, 2))),
    "equal bars": lambda rng, n, shift: np.add([0, 3 + shift], rng.integers(3, size=(n, 2))),
    "near the diagonal": lambda rng, n, shift: np.sort(rng.random((n, 2))) + shift,
}


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=25)
@given(
    st.integers(1, 150),
    st.sampled_from([0, 0, 1, 30]),
    st.sampled_from([0.0, 0.2]),
    st.sampled_from([1, 2, 3]),
    st.sampled_from([1, 2, 2.5, INF]),
)
def test_crowded_diagrams(shape, n, extra, shift, order, ground):
    rng = np.random.default_rng([n, extra])
    a, b = SHAPES[shape](rng, n, 0.0), SHAPES[shape](rng, n + extra, shift)
    bottleneck, wasserstein = oracles.bottleneck(a, b), oracles.wasserstein(a, b, order, ground)
    for pair in ((a, b), (b, a)):
        assert nt.bottleneck_distance(*pair) == pytest.approx(bottleneck, rel=1e-14)
        assert nt.wasserstein_distance(*pair, order, ground) == pytest.approx(wasserstein, rel=1e-12)


@pytest.mark.parametrize("max_pairs", [0, 3000])
@pytest.mark.parametrize("shape", SHAPES)
def test_bisection_takes_over_wherever_the_first_search_gives_up(rng, monkeypatch, shape, max_pairs):
    monkeypatch.setattr(bottleneck_module, "_MAX_PAIRS", max_pairs)
    for n, m in [(0, 3), (1, 1), (70, 70), *rng.integers(1, 150, (12, 2))]:
        a, b = SHAPES[shape](rng, n, 0.0), SHAPES[shape](rng, m, rng.choice([0, 0.2]))
        expected = oracles.bottleneck(a, b)
        assert nt.bottleneck_distance(a, b) == pytest.approx(expected, rel=1e-14)
        for unit in (2.0**-1000, 2.0**1015):
            assert nt.bottleneck_distance(b * unit, a * unit) / unit == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("unit", [1e-310, 1e-300, 1e160, 1e307])
@pytest.mark.parametrize(("order", "ground"), [(1, INF), (2, 2), (3, 2.5), (INF, INF)])
def test_distances_follow_the_unit(rng, unit, order, ground):
    a, b = diagram(rng, 20, 9), diagram(rng, 25, 9)
    found = nt.wasserstein_distance(a * unit, b * unit, order, ground)
    assert found / unit == pytest.approx(nt.wasserstein_distance(a, b, order, ground), rel=1e-9)
    fill = [[-1e308, 1e308]]
    beside = nt.wasserstein_distance(np.vstack([a * unit, fill]), np.vstack([b * unit, fill]), order, ground)
    assert beside / found == pytest.approx(1, rel=1e-9)


@pytest.mark.parametrize("distance", [nt.bottleneck_distance, nt.wasserstein_distance])
def test_whole_results_are_refused_with_what_to_pass(rng, distance):
    result = nt.rips_persistence(rng.random((20, 2)))
    for given_, advice in [(result, r"result\.diagrams\[1\]"), (result.diagrams, r"as diagrams\[1\]")]:
        with pytest.raises(ValueError, match=advice):
            distance(result.diagrams[1], given_)


@pytest.mark.parametrize("bars", [[[1, 0]], [[0, np.nan]], [0, 1], [[0, 1, 2]]])
def test_bad_diagrams(bars):
    with pytest.raises(ValueError, match=r"of a|a must"):
        nt.bottleneck_distance(bars, [])


@pytest.mark.parametrize("metric", oracles.METRICS)
@pytest.mark.parametrize(("n", "m", "n_features"), [(1, 5, 2), (900, 3000, 20), (3500, 3000, 3)])
def test_hausdorff(rng, metric, n, m, n_features):
    X, Y = rng.normal(size=(n, n_features)), rng.normal(size=(m, n_features))
    D = oracles.distances(X, Y, metric)
    assert nt.hausdorff_distance(X, Y, metric) == pytest.approx(max(D.min(0).max(), D.min(1).max()))


@pytest.mark.parametrize("n_distinct", [1, 8, 200])
def test_hausdorff_of_duplicates(rng, n_distinct):
    X, Y = rng.normal(size=(2, n_distinct, 3))
    D = oracles.distances(X, Y)
    repeats = rng.permutation(5003) % n_distinct
    assert nt.hausdorff_distance(X[repeats], Y[repeats]) == pytest.approx(max(D.min(0).max(), D.min(1).max()))


def test_subsampling(rng):
    X = rng.random((300, 2))
    result = nt.subsampling_stability(X, [5, 50, 300], max_dim=1)
    assert (np.diff(result.hausdorff.mean(axis=1)) < 0).all()
    assert (result.bottleneck <= result.bottleneck_bound).all()
    assert result.bottleneck[:2].all() and not result.bottleneck[2].any()
    assert (result.expected_hausdorff <= result.hausdorff_bounds[:, 0]).all()
    assert nt.plot.stability(result).get_legend()


def test_the_expected_hausdorff_distance_holds_for_independent_distances(rng):
    D = np.triu(rng.random((400, 400)), 1)
    result = nt.subsampling_stability(D + D.T, [10, 40], metric="precomputed", n_repeats=40)
    np.testing.assert_allclose(result.hausdorff.mean(axis=1), result.expected_hausdorff, rtol=0.08)


def test_diagram_distances_in_the_quality(gudhi, rng):
    X, Z = rng.random((60, 4)), rng.random((60, 2))
    scores = nt.embedding_quality(X, Z, diagram_points=100)
    for dim, (a, b) in enumerate(
        zip(nt.rips_persistence(X).diagrams, nt.rips_persistence(Z).diagrams, strict=True)
    ):
        assert scores[f"wasserstein_{dim}"] == pytest.approx(gudhi.wasserstein.wasserstein_distance(a, b))
    assert nt.embedding_quality(X, Z, diagram_points=20) == nt.embedding_quality(X, Z, diagram_points=20)
