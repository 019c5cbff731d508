"""Layouts of shapes whose right picture is known."""

import itertools

import numpy as np
import pytest
from clouds import circle
from pictures import crossings, is_ring, trefoil
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist, squareform

import numtopo as nt
from numtopo.autoencoder.progress import Stages
from numtopo.autoencoder.recipes import DEFAULTS
from numtopo.layout.relax import Balance
from numtopo.layout.source import Source
from numtopo.layout.whole import lay_out


def layout(X, metric="euclidean", n_components=2):
    return lay_out(
        Source(np.float32(X), metric), n_components, Balance(**DEFAULTS.guidance.balance), Stages(False)
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_knot_is_a_ring(seed):
    X, angle = trefoil(500, seed)
    assert not is_ring(X[:, :2], angle)
    assert is_ring(layout(X).places, angle)


@pytest.mark.parametrize("metric", ["manhattan", "precomputed"])
def test_a_knot_is_a_ring_by_other_distances(metric):
    X, angle = trefoil(500, 3)
    assert is_ring(layout(squareform(pdist(X)) if metric == "precomputed" else X, metric).places, angle)


def test_linked_rings_come_apart(rng):
    angle = rng.uniform(0, 2 * np.pi, 300)
    ring = np.column_stack([np.cos(angle), np.sin(angle), np.zeros(300)])
    X = np.vstack([ring, ring[:, [0, 2, 1]] + [1, 0, 0]]) + rng.normal(0, 0.02, (600, 3))
    first, second = np.split(layout(X).places, 2)
    assert is_ring(first, angle)
    assert is_ring(second, angle)
    assert cdist(first, second).min() > 0.05


@pytest.mark.parametrize("seed", range(4))
def test_a_tetrahedrons_edges_do_not_cross(seed):
    rng = np.random.default_rng(seed)
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) * rng.uniform(0.8, 1.2, 3)
    steps = np.linspace(0, 1, 50)[:, None]
    X = np.vstack([start + steps * (end - start) for start, end in itertools.combinations(corners, 2)])
    found = layout(X + rng.normal(0, 0.01, X.shape))
    assert len(found.loops) == 3
    assert crossings([edge[4:-4:4] for edge in np.split(found.places, 6)]) == 0
    assert len(nt.find_loops(found.places)) == 3


def test_a_swiss_roll_unrolls():
    X, turn = nt.datasets.swiss_roll(1500, random_state=1)
    Z = layout(X).places
    # The strip's two edges run side by side. A tear would part them or stretch one, and a twist cross them.
    stretches = np.array_split(np.argsort(turn), 12)
    edges = [
        np.array([Z[rows[side[rows]]].mean(axis=0) for rows in stretches])
        for side in (X[:, 1] < 6, X[:, 1] > 15)
    ]
    assert crossings(edges) == 0
    assert nt.embedding_quality(np.column_stack([turn**2 / 2, X[:, 1]]), Z)["distance_correlation"] > 0.95
    assert np.linalg.norm(edges[0] - edges[1], axis=1).min() > 0.2


def test_flat_data_is_drawn_as_it_is(rng):
    flat = rng.random((400, 2)) * [3, 1]
    found = layout(flat @ np.linalg.qr(rng.normal(size=(6, 2))).Q.T)
    assert found.is_projection
    assert np.corrcoef(pdist(flat), pdist(found.places))[0, 1] > 0.99999


def test_a_ring_that_is_open_keeps_its_shape():
    X, _ = circle(600, n_columns=6)
    directions = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    oval = directions.U * directions.S * [2, 1, 1, 1, 1, 1]
    spreads = np.linalg.svd(layout(oval).places, compute_uv=False)
    assert 1.6 < spreads[0] / spreads[1] < 2.4


@pytest.mark.parametrize("n_columns", [3, 10, 60])
def test_a_cloud_gets_no_ring(rng, n_columns):
    found = layout(rng.normal(size=(700, n_columns)))
    assert found.loops == []
    assert nt.find_loops(found.places) == []


def test_the_order_of_the_rows_changes_little(rng):
    centres = rng.normal(size=(8, 20)) * np.geomspace(4, 1, 20)
    X = centres[rng.integers(8, size=1000)] + rng.normal(size=(1000, 20))
    order = rng.permutation(1000)
    *_, disparity = procrustes(layout(X).places[order], layout(X[order]).places)
    assert disparity < 0.05


def test_a_flat_grid_of_loops_stays_as_it_is(rng):
    lines = np.column_stack([rng.uniform(0, 3, 1200), rng.integers(4, size=1200)])
    lines[::2] = lines[::2, ::-1]
    found = layout(np.pad(lines, ((0, 0), (0, 8))) + rng.normal(0, 0.03, (1200, 10)))
    assert len(found.loops) == 9
    assert np.corrcoef(pdist(lines), pdist(found.places))[0, 1] > 0.98


def test_copies_get_the_layout_of_the_distinct_rows():
    X, _ = trefoil(200, 0)
    alone = layout(X)
    repeated = layout(np.repeat(X, 20, axis=0))
    np.testing.assert_array_equal(repeated.places, np.repeat(alone.places, 20, axis=0))
    np.testing.assert_array_equal(repeated.loops[0].rows, 20 * alone.loops[0].rows)
    np.testing.assert_array_equal(repeated.loops[0].phase[::20], alone.loops[0].phase)


def test_a_small_cluster_off_a_sheet_is_not_buried(rng):
    sheet = np.pad(rng.uniform(-2, 2, (1500, 2)), ((0, 0), (0, 1)))
    places = layout(np.vstack([sheet, rng.normal([0, 0, 2.5], 0.05, (12, 3))])).places
    assert cdist(places[:1500], places[1500:]).min() > 0.08


def test_a_loop_that_winds_through_many_dimensions_is_smooth(rng):
    angle = np.sort(rng.uniform(0, 2 * np.pi, 500))
    waves = np.exp(1j * angle[:, None] * np.arange(1, 31)) * np.arange(1, 31) ** -0.4
    places = layout(np.hstack([waves.real, waves.imag])).places
    length = np.linalg.norm(np.diff(places[::5], axis=0), axis=1).sum()
    assert length < 1.2 * 2 * np.pi * np.linalg.norm(places, axis=1).mean()
