import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from clouds import LOOP_FREE, agreement, circle, loop_free
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

import numtopo as nt
from numtopo.geometry.metrics import METRICS
from numtopo.geometry.space import as_space
from numtopo.homology.diagrams.significance import loop_p_values
from numtopo.homology.loops.cocycles import Cocycles
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.pairing import pair_loops


def windings(angles):
    """How often a closed sequence of angles goes round."""
    return round(np.angle(np.exp(1j * np.diff(angles, append=angles[0]))).sum() / (2 * np.pi))


def check_one_loop(X, angles, least=0.97, **options):
    (loop,) = nt.find_loops(X, **options)
    assert np.isnan(loop.phase[: len(angles)]).mean() < 0.05
    assert agreement(loop.phase[: len(angles)], angles) > least
    assert len(set(loop.rows)) == len(loop.rows)
    assert windings(loop.phase[loop.rows]) == 1
    assert 0 <= np.nanmin(loop.phase) <= np.nanmax(loop.phase) < 2 * np.pi
    assert 0 < loop.birth < loop.death
    assert 0 < loop.p_value <= 0.05
    return loop


@pytest.mark.parametrize("n_rows", [60, 400, 5000])
def test_a_circle_and_new_rows(n_rows):
    X, angles = circle(n_rows)
    loop = check_one_loop(X, angles)
    assert abs(windings(angles[loop.rows])) == 1
    assert loop.death == pytest.approx(3**0.5, rel=0.2)
    new, new_angles = circle(200, seed=1)
    assert agreement(np.append(loop.phase, loop.phase_of(new)), np.append(angles, new_angles)) > 0.97
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(loop)).phase_of(X[7:9]), loop.phase[7:9])
    assert np.isnan(loop.phase_of([[0, 0], [5, 0], [1e300, 0]])).all()


def test_a_diagram_of_one_bar():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    loop = check_one_loop(np.column_stack([np.cos(angles), np.sin(angles)]), angles, 0.9999)
    assert (len(loop.rows), loop.birth) == (40, pytest.approx(2 * np.sin(np.pi / 40)))


@pytest.mark.parametrize("n_rows", [500, 1000, 4000])
def test_noise_in_many_dimensions(n_rows):
    check_one_loop(*circle(n_rows, 50, 0.25), 0.9)


@pytest.mark.parametrize(("n_rows", "n_outliers"), [(800, 150), (10_000, 500)])
def test_outliers(rng, n_rows, n_outliers):
    X, angles = circle(n_rows)
    check_one_loop(np.vstack([X, rng.uniform(-1.5, 1.5, (n_outliers, 2))]), angles, 0.95)


@pytest.mark.parametrize(("dtype", "fill"), [("f4", -9999), ("f4", 9.96921e36), ("f8", 1e200)])
@pytest.mark.parametrize("n_rows", [700, 3000])
def test_fill_values(dtype, fill, n_rows):
    X, angles = circle(n_rows, 30, 0.2)
    X[-3:, 5] = fill
    assert np.isnan(check_one_loop(X.astype(dtype), angles[:-3], 0.9).phase[-3:]).all()


@pytest.mark.parametrize("jitter", [0, 1e-7])
def test_duplicates(rng, jitter):
    X, angles = circle(100)
    check_one_loop(np.tile(X, (30, 1)) + rng.normal(0, jitter, (3000, 2)), np.tile(angles, 30))


def test_uneven_density(rng):
    angles = rng.vonmises(0, 1.5, 1000)
    check_one_loop(np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.05, (1000, 2)), angles)


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
def test_any_units(scale, offset):
    X, angles = circle(600, 30, 0.2)
    loop = check_one_loop(scale * X + offset, angles, 0.9)
    assert loop.death == pytest.approx(scale * nt.find_loops(X)[0].death, rel=1e-3)


@pytest.mark.parametrize("n_loops", [6, 40])
def test_many_loops_in_separate_clusters(rng, n_loops):
    circles = [circle(200, 5, 0.04, seed) for seed in range(n_loops)]
    X = np.vstack([rng.uniform(0.5, 2) * points + rng.normal(0, 30, 5) for points, _ in circles])
    loops = nt.find_loops(X)
    assert sorted(loop.rows[0] // 200 for loop in loops) == list(range(n_loops))
    assert [loop.p_value for loop in loops] == sorted(loop.p_value for loop in loops)
    for loop in loops:
        cluster = loop.rows[0] // 200
        assert set(np.flatnonzero(~np.isnan(loop.phase)) // 200) == {cluster}
        assert agreement(loop.phase.reshape(-1, 200)[cluster], circles[cluster][1]) > 0.97


def test_a_torus_has_two_phases_for_every_row(rng):
    u, v = rng.uniform(0, 2 * np.pi, (2, 4000))
    loops = nt.find_loops(np.column_stack([np.cos(u), np.sin(u), np.cos(v), np.sin(v)]))
    assert not np.isnan([loop.phase for loop in loops]).any()
    found = sorted([agreement(loop.phase, known) > 0.95 for known in (u, v)] for loop in loops)
    assert found == [[False, True], [True, False]]


@pytest.mark.parametrize("seed", range(4))
def test_neither_phase_of_a_ring_torus_winds_round_the_other_loop(seed):
    u, v = np.random.default_rng(seed).uniform(0, 2 * np.pi, (2, 3000))
    X = np.column_stack([(2 + np.cos(v)) * np.cos(u), (2 + np.cos(v)) * np.sin(u), np.sin(v)])
    loops = nt.find_loops(X)
    assert not np.isnan([loop.phase for loop in loops]).any()
    found = sorted([agreement(loop.phase, known) > 0.85 for known in (u, v)] for loop in loops)
    assert found == [[False, True], [True, False]]


def test_the_phase_follows_length_where_the_loop_is_thick(rng):
    X, angles = circle(3000, 3, 0.03)
    X += rng.normal(0, 0.2, X.shape) * (np.cos(angles) > 0.3)[:, None]
    check_one_loop(X, angles)


def test_the_other_half_of_an_eight_has_no_phase():
    left, right = circle(400, noise=0.03)[0] - [1, 0], circle(400, noise=0.03, seed=1)[0] + [1, 0]
    X = np.vstack([left, right])
    loops = nt.find_loops(X)
    assert len(loops) == 2
    for loop in loops:
        side = np.sign(X[loop.rows, 0].mean()) * X[:, 0]
        assert np.isnan(loop.phase[side < -0.7]).all()
        assert np.isnan(loop.phase[side > 0]).mean() < 0.02


@pytest.mark.parametrize("n_rows", [300, 2000])
@pytest.mark.parametrize("metric", [*METRICS, "precomputed"])
def test_every_metric(rng, metric, n_rows):
    angles = rng.uniform(0, 2 * np.pi, n_rows)
    bumps = np.maximum(np.cos(angles[:, None] - np.linspace(0, 2 * np.pi, 60, endpoint=False)), 0)
    X = np.ceil(bumps) if metric == "hamming" else bumps
    table = cdist(X, X) if metric == "precomputed" else X
    loop = check_one_loop(table, angles, metric=metric)
    np.testing.assert_allclose(loop.phase_of(table[:5]), loop.phase[:5])
    assert loop.death == pytest.approx(nt.rips_persistence(table, metric=metric).diagrams[1].max(), rel=0.05)


def test_sparse_mapped_and_framed_rows_on_any_threads(tmp_path):
    X = circle(2000, 12, 0.15)[0].astype(np.float32)
    np.save(tmp_path / "x.npy", X)
    frame = pd.DataFrame(X, columns=list("abcdefghijkl"))
    (first,) = nt.find_loops(X)
    threads = nt.get_threads()
    try:
        nt.set_threads(3)
        for table in (scipy.sparse.csr_array(X), np.load(tmp_path / "x.npy", "r"), frame):
            (loop,) = nt.find_loops(table)
            np.testing.assert_equal((loop.rows, loop.phase), (first.rows, first.phase))
    finally:
        nt.set_threads(threads)
    np.testing.assert_array_equal(loop.phase_of(frame.iloc[:, ::-1]), first.phase)
    with pytest.raises(ValueError, match="missing: 'a'"):
        loop.phase_of(frame.rename(columns={"a": "z"}))
    with pytest.raises(ValueError, match="3 columns"):
        loop.phase_of(X[:, :3])


@pytest.mark.parametrize("X", [[[0.0]], np.eye(3), np.ones((2000, 4)), np.arange(3000.0)[:, None]])
def test_data_that_can_have_no_loop(X):
    assert nt.find_loops(X) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0}, "alpha"),
        ({"alpha": 5}, "alpha"),
        ({"metric": "l7"}, "metric"),
        ({"landmarks": 3}, "landmarks"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        nt.find_loops(np.eye(4), **options)


def test_a_missing_value_is_named_wherever_it_lies():
    X = np.zeros((50_000, 2))
    X[43_210, 1] = np.nan
    with pytest.raises(ValueError, match="NaN at row 43210, column 1"):
        nt.find_loops(X)


@pytest.mark.parametrize("kind", LOOP_FREE)
def test_loop_free_clouds_seldom_show_one(kind):
    assert sum(bool(nt.find_loops(loop_free(kind, seed))) for seed in range(25)) <= 1


def test_p_values_of_exponential_lifetimes_hold_their_level(rng):
    def least_p_value(mean):
        births = rng.uniform(1, 1.1, 500)
        return loop_p_values(np.column_stack([births, births * np.exp(rng.exponential(mean, 500))])).min()

    shares = [np.mean([least_p_value(mean) < 0.1 for _ in range(200)]) for mean in (0.03, 0.15)]
    assert max(shares) < 0.2
    assert shares[1] > 0.02  # Far from the plane's mean, the prior makes the test more cautious than that.


def test_the_tail_that_is_assumed_for_the_plane_lies_above_the_true_one(rng):
    bars = np.vstack([nt.rips_persistence(rng.random((1000, 2))).diagrams[1] for _ in range(60)])
    for ratio in (2, 2.5, 3):
        assert np.mean(bars[:, 1] > ratio * bars[:, 0]) < loop_p_values(np.array([[1, ratio]]))[0]


@given(st.integers(6, 22), st.integers(2, 4), st.integers(0, 999))
def test_cocycles_sum_to_zero_round_every_triangle_until_the_death(n, n_columns, seed):
    X = np.random.default_rng(seed).normal(size=(n, n_columns))
    filtration = Filtration(as_space(X, "euclidean"), math.inf, stop_after_loops=True)
    pairing = pair_loops(filtration)
    for index, (birth, death) in enumerate(zip(pairing.births, pairing.deaths, strict=True)):
        values = Cocycles(filtration, pairing).of_loop(index, death, {})
        assert values[birth] == 1
        assert not values[:birth].any()
        on = dict(zip(map(tuple, filtration.edges[:death].tolist()), values, strict=True))
        for a, b, c in itertools.combinations(range(n), 3):
            if {(a, b), (b, c), (a, c)} <= on.keys():
                assert on[a, b] + on[b, c] == on[a, c]


@pytest.mark.parametrize(
    ("name", "count", "least"),
    [
        ("twist", 1, None),
        ("trefoil", 1, 0.95),
        ("sparse_ring", 1, 0.95),
        ("malaria", 1, 0.85),
        ("k4", 3, None),
        ("k5", 6, None),
        ("patches", 5, None),
    ],
)
def test_published_data(shared_data, name, count, least):
    data = np.load(shared_data / "maps" / f"{name}.npz")
    loops = nt.find_loops(data["X"])
    assert len(loops) == count
    assert least is None or agreement(loops[0].phase, data["phase"]) > least


def test_turning_objects(shared_data):
    X = np.load(shared_data / "maps/coil20.npz")["X"]
    check_one_loop(X[:72], np.linspace(0, 2 * np.pi, 72, endpoint=False))
    loops = nt.find_loops(X)
    assert len(loops) >= 17
    turn = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    phases = [loop.phase.reshape(20, 72)[loop.rows[0] // 72] for loop in loops]
    assert sum(not np.isnan(phase).any() and agreement(phase, turn) > 0.95 for phase in phases) >= 9


def test_the_phase_goes_round_all_of_a_curve_with_a_narrow_waist():
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    X = np.column_stack([np.cos(angles), np.sin(angles) * (0.04 + np.cos(angles) ** 2)])
    steps = np.linalg.norm(X - np.roll(X, 1, axis=0), axis=1)
    whole = min(nt.find_loops(X), key=lambda loop: loop.birth)
    assert not np.isnan(whole.phase).any()
    assert agreement(whole.phase, 2 * np.pi * steps.cumsum() / steps.sum()) > 0.95


@pytest.mark.parametrize("seed", range(1, 7))
def test_the_life_cycle_is_found_with_any_seed(shared_data, seed):
    (loop,) = nt.find_loops(np.load(shared_data / "maps/malaria.npz")["X"], random_state=seed)
    assert loop.p_value < 0.005


@pytest.mark.parametrize("seed", range(3))
def test_a_thick_ring_of_many_dimensions_that_cannot_be_denoised(seed):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, 600)
    counts = rng.poisson(np.exp(1.5 * np.cos(angles[:, None] - rng.uniform(0, 2 * np.pi, 100))))
    check_one_loop(counts > 1, angles, 0.9, metric="jaccard")


def test_a_condensed_matrix():
    X, angles = circle(200)
    check_one_loop(pdist(X), angles, metric="precomputed")


def test_squared_distances_are_judged_by_their_roots():
    X, angles = circle(400)
    squared = check_one_loop(cdist(X, X, "sqeuclidean"), angles, metric="precomputed")
    (plain,) = nt.find_loops(X)
    assert (squared.p_value, squared.death) == pytest.approx((plain.p_value, plain.death**2))


@pytest.mark.parametrize("n_rows", [800, 1400, 4000])
def test_the_holes_of_a_folded_sheet_are_no_loops(n_rows):
    roll, _ = nt.datasets.swiss_roll(n_rows, random_state=0)
    assert len(nt.find_loops(roll)) <= 1  # Its turns close into a ring, at the scale of their gap.
    assert np.count_nonzero(nt.rips_persistence(roll).p_values() < 0.05) <= 1


def rings_in_a_row(n_rings, n_rows):
    return np.vstack([circle(n_rows, seed=seed)[0] + [20 * seed, 0] for seed in range(n_rings)])


@pytest.mark.parametrize(("n_rings", "n_rows", "least"), [(10, 60, 9), (20, 60, 17), (30, 40, 12)])
def test_small_rings_support_each_other(n_rings, n_rows, least):
    found = [loop.rows[0] // n_rows for loop in nt.find_loops(rings_in_a_row(n_rings, n_rows))]
    assert len(set(found)) == len(found) >= least


@pytest.mark.parametrize("seed", range(5))
def test_real_rings_lend_nothing_to_the_holes_of_other_clusters(seed):
    others = loop_free("flat beside deep", seed, [600])
    rings = 10 * np.pad(rings_in_a_row(10, 80), [(0, 0), (0, others.shape[1] - 2)]) + 1000
    loops = nt.find_loops(np.vstack([rings, others]))
    assert len(loops) >= 8
    assert all(loop.rows.max() < len(rings) for loop in loops)
