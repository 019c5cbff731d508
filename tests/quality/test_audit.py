"""The audit's findings, on maps whose faults are made on purpose."""

import itertools
import json
from types import SimpleNamespace

import numpy as np
import pytest
from clouds import LOOP_FREE, circle, loop_free
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.stats import ortho_group

import numtopo as nt
from numtopo.geometry.metrics import METRICS

X, ANGLES = circle(400, 4, noise=0.03)
JITTER = np.random.default_rng(1).normal(0, 0.02, (400, 3))


def on_circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])


EIGHT = np.column_stack([np.sin(ANGLES), np.sin(2 * ANGLES)])
MAPS = {
    "ring": (X[:, :2], "kept"),
    "ellipse": (X[:, :2] * [1, 0.4], "kept"),
    "uneven ring": (on_circle(ANGLES + 0.5 * np.sin(ANGLES)), "kept"),
    "eight, lifted apart": (np.column_stack([EIGHT, 0.4 * np.cos(ANGLES)]), "kept"),
    "horseshoe": (on_circle(0.85 * ANGLES), "torn"),
    "line": (ANGLES[:, None], "torn"),
    "helix": (np.column_stack([on_circle(ANGLES), ANGLES / 5]), "torn"),
    "eight": (EIGHT, "crossed"),
    "eight in space": (np.pad(EIGHT, [(0, 0), (0, 1)]) + JITTER, "crossed"),
    "twice round": (on_circle(2 * ANGLES) + JITTER[:, :2], "crossed"),
    "shadow": (X[:, :1], "collapsed"),
    "sliver": (X[:, :2] * [1, 0.03], "collapsed"),
    "blob": (JITTER[:, :2], "collapsed"),
    "point": (np.zeros((400, 2)), "collapsed"),
}


@pytest.fixture(scope="module")
def loops():
    return nt.find_loops(X)


def verdicts(report):
    return [loop.verdict for loop in report.loops]


def turned(Z, seed=0):
    """Rotated, reflected, scaled and shifted."""
    rotation = ortho_group.rvs(Z.shape[1], random_state=seed) if Z.shape[1] > 1 else np.eye(1)
    rotation[0] *= -np.sign(np.linalg.det(rotation))
    return 1234.5 * (Z @ rotation + 3)


@pytest.mark.parametrize("name", MAPS)
def test_verdicts_whatever_the_scale_and_rotation(name, loops):
    Z, expected = MAPS[name]
    report = nt.audit(X, Z, loops=loops)
    other = nt.audit(X, turned(Z), loops=loops)
    assert verdicts(report) == verdicts(other) == [expected]
    assert str(report) == str(other)
    assert expected == "kept" or (expected in str(report) and not report.is_clean)
    np.testing.assert_allclose(report.row_errors, other.row_errors, atol=0.01)


def test_tears_are_where_the_map_cuts(loops):
    is_moved = (ANGLES > 1) & (ANGLES < 3)
    (loop,) = nt.audit(X, on_circle(ANGLES) + np.outer(is_moved, [-1, 1]), loops=loops).loops
    assert (is_moved[loop.tears].sum(axis=1) == 1).all()
    np.testing.assert_allclose(np.sort(ANGLES[loop.tears].mean(axis=1)), [1, 3], atol=0.1)


def test_a_crossing_is_where_the_strands_meet(loops):
    (loop,) = nt.audit(X, EIGHT, loops=loops).loops
    (pair,) = loop.crossings
    np.testing.assert_allclose(np.sort(np.cos(ANGLES[pair])), [-1, 1], atol=0.05)


def test_a_kink_is_no_crossing():
    angles = np.linspace(-np.pi, np.pi, 96, endpoint=False)
    Z = on_circle(angles)
    is_curled = abs(angles) < 0.6
    Z[is_curled] = [0.85, 0] + 0.02 * on_circle(-7 * angles[is_curled]) * [-1, 1]
    Z[~is_curled] = (
        on_circle(np.sign(angles) * (abs(angles) - 0.6) * np.pi / (np.pi - 0.6))[~is_curled] * 0.83
    )
    assert verdicts(nt.audit(on_circle(angles), Z)) == ["kept"]


def test_a_bystander_with_a_phase_tears_nothing():
    angles = np.append(np.linspace(0.2, 2 * np.pi - 0.2, 72), 0)
    ring = on_circle(angles)
    Z = ring.copy()
    Z[-1] = [2.5, 0]
    loop = SimpleNamespace(rows=np.arange(72), phase=angles, p_value=0)
    assert verdicts(nt.audit(ring, Z, loops=[loop])) == ["kept"]


def test_the_datas_own_gap_is_no_tear():
    noisy, angles = circle(1000, 20)
    noisy = noisy[angles > 0.55]
    assert verdicts(nt.audit(noisy, noisy[:, :2])) == ["kept"]


def complete_graph(corners, n_steps=40):
    steps = np.linspace(0, 1, n_steps, endpoint=False)[1:, None]
    return np.concatenate([corners, *(a + steps * (b - a) for a, b in itertools.combinations(corners, 2))])


def test_loops_that_cross_only_each_other():
    tetrahedron = complete_graph(np.eye(4))
    planar = complete_graph(np.vstack([on_circle(np.arange(3) * 2 * np.pi / 3), [0, 0]]))
    square = complete_graph(on_circle(np.arange(4) * np.pi / 2))
    assert verdicts(nt.audit(tetrahedron, planar)) == ["kept"] * 3
    assert "crossed" in verdicts(nt.audit(tetrahedron, square))


@pytest.mark.parametrize("seed", range(4))
def test_no_drawing_of_k5_keeps_all_its_loops(seed):
    Z = complete_graph(np.random.default_rng(seed).normal(size=(5, 2)))
    found = verdicts(nt.audit(complete_graph(np.eye(5)), Z))
    assert len(found) == 6
    assert set(found) != {"kept"}


def test_separate_rings_that_overlap_are_kept_but_named():
    ring = on_circle(np.linspace(0, 2 * np.pi, 100, endpoint=False))
    report = nt.audit(np.vstack([ring, ring + 5]), np.vstack([ring, ring + 0.6]))
    assert [(loop.verdict, loop.crosses) for loop in report.loops] == [("kept", (1,)), ("kept", (0,))]
    assert "Loop 1 is kept, but drawn across loop 2." in report.sentences()


def test_false_rings(rng):
    line = np.sort(rng.random(400))[:, None]
    (ring,) = nt.audit(line, on_circle(2 * np.pi * line[:, 0])).false_loops
    assert np.ptp(line[ring.rows]) > 0.9

    sheet = rng.uniform(-1, 1, (1200, 2))
    radii = np.linalg.norm(sheet, axis=1, keepdims=True)
    pushed_open = sheet + sheet / radii
    cut_out = sheet + 5 * (radii < 0.7)
    for Z in (pushed_open, cut_out):
        report = nt.audit(sheet, Z)
        assert len(report.false_loops) == 1
        assert "one ring that the data lacks" in str(report)


def test_a_real_ring_is_not_false_though_no_loop_is_given():
    assert nt.audit(X, on_circle(ANGLES), loops=[]).false_loops == []


@pytest.mark.parametrize("n_columns", [3, 50])
def test_split_and_merged_clusters(rng, n_columns):
    labels = np.arange(800) % 4
    blobs = rng.normal(size=(800, n_columns)) + 15 * np.eye(4, n_columns)[labels]
    apart = blobs[:, :2] + 15 * (labels == 2)[:, None]
    report = nt.audit(blobs, apart)
    assert (report.n_clusters, report.split_clusters, report.merged_clusters) == (4, [], [])

    report = nt.audit(blobs, blobs[:, :2])
    (parts,) = report.merged_clusters
    assert sorted(np.unique(labels[rows]).tolist() for rows in parts) == [[2], [3]]
    assert report.split_clusters == []
    assert "(all 'c')" in " ".join(report.sentences(np.array(list("abcd"))[labels]))

    is_moved = (labels == 0) & (blobs[:, 1] > 0)
    report = nt.audit(blobs, apart + np.outer(is_moved, [40, 0]))
    (pieces,) = report.split_clusters
    assert sorted(is_moved[rows].mean() for rows in pieces) == [0, 1]
    assert (labels[np.concatenate(pieces)] == 0).all()
    assert report.merged_clusters == []


def test_stretched_edges_are_the_trees_edges_across_the_cut(rng):
    sheet = rng.random((300, 2))
    is_moved = sheet[:, 0] > 0.8
    Z = sheet + np.outer(is_moved, [2, 0])
    report = nt.audit(sheet, Z)
    tree = np.transpose(sparse.csgraph.minimum_spanning_tree(squareform(pdist(sheet))).nonzero())
    across = tree[is_moved[tree].sum(axis=1) == 1]
    assert sorted(np.sort(report.stretched_edges).tolist()) == sorted(np.sort(across).tolist())
    lengths = np.linalg.norm(np.subtract(*Z[report.stretched_edges.T]), axis=1)
    np.testing.assert_allclose(report.stretched_lengths, lengths / np.median(pdist(Z)), rtol=0.01)


def test_row_errors_follow_their_definition(rng):
    points = rng.normal(size=(60, 5))
    in_data, in_map = (squareform(pdist(rows)) + np.diag([np.inf] * 60) for rows in (points, points[:, :2]))

    def median_rank(home, away):
        return np.median(away.argsort().argsort()[home.argsort()[:9]])

    ranks = np.array([median_rank(a, b) + median_rank(b, a) for a, b in zip(in_data, in_map, strict=True)])
    np.testing.assert_allclose(nt.audit(points, points[:, :2]).row_errors, (ranks / 2 - 4) / 60, atol=0.01)


@pytest.mark.parametrize(("n_rows", "n_copies"), [(500, 1), (500, 12), (30_000, 1)])
def test_misplaced_rows_come_first(rng, n_rows, n_copies):
    sheet = rng.random((n_rows, 2))
    Z = sheet + rng.normal(0, 0.01, sheet.shape)
    Z[:10] = (Z[:10] + 0.5) % 1
    report = nt.audit(sheet.repeat(n_copies, axis=0), Z.repeat(n_copies, axis=0), loops=[])
    assert sorted(report.misplaced_rows) == list(range(10 * n_copies))
    assert ("works from a sample" in str(report)) == (n_rows * n_copies > 5000)


@pytest.mark.parametrize("kind", LOOP_FREE)
@pytest.mark.parametrize("seed", range(2))
def test_a_faithful_map_is_clean(kind, seed):
    flat = loop_free(kind, seed, sizes=(20, 400))[:, :2]
    report = nt.audit(flat @ ortho_group.rvs(6, random_state=seed)[:2], turned(flat, seed))
    assert report.is_clean, report
    assert report.row_errors.max() < 0.01


@pytest.mark.parametrize(
    "shape",
    [lambda t: on_circle(t) * [1, 0.06], lambda t: on_circle(t) * (1 + 0.6 * np.sin(9 * t))[:, None]],
    ids=["thin", "star"],
)
def test_an_odd_loop_drawn_as_it_is_is_kept(shape):
    flat = shape(np.linspace(0, 2 * np.pi, 900, endpoint=False))
    report = nt.audit(flat, turned(flat))
    assert report.loops
    assert report.is_clean, report


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_and_its_matrix(metric):
    bumps = np.maximum(np.cos(ANGLES[:, None] - np.linspace(0, 2 * np.pi, 90, endpoint=False)) - 0.3, 0)
    distances = pdist(bumps > 0 if metric == "jaccard" else bumps, metric.replace("manhattan", "cityblock"))
    if metric == "hamming":
        bumps = bumps > 0
        distances = pdist(bumps, metric)
    for name in ("ring", "horseshoe", "eight", "sliver"):
        Z, expected = MAPS[name]
        assert verdicts(nt.audit(bumps, Z, metric)) == [expected]
        assert verdicts(nt.audit(distances, Z, "precomputed")) == [expected]


def test_sparse_and_mapped_rows_read_in_blocks(tmp_path, monkeypatch):
    Z, _ = MAPS["horseshoe"]
    expected = nt.audit(X, Z)
    monkeypatch.setattr("numtopo.geometry.streaming.HELD_ENTRIES", 100)
    monkeypatch.setattr("numtopo.geometry.streaming.BLOCK_ENTRIES", 500)
    np.save(tmp_path / "x.npy", X)
    for table in (sparse.csr_array(X), np.load(tmp_path / "x.npy", mmap_mode="r")):
        report = nt.audit(table, Z)
        assert report.to_dict() == expected.to_dict()


@pytest.mark.parametrize("value", [-9999, 1e200])
def test_an_outlier_spoils_only_itself(value):
    spoilt = X.copy()
    spoilt[5, 0] = value
    assert nt.audit(spoilt, spoilt[:, :2]).is_clean
    for report in (nt.audit(spoilt, X[:, :2]), nt.audit(X, spoilt[:, :2])):
        assert verdicts(report) == ["kept"]
        assert np.flatnonzero(report.row_errors > 0.05).tolist() == [5]
        json.dumps(report.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    "rows",
    [X[:1], X[:2], X[:7], np.ones((50, 3)), X[:4].repeat(100, axis=0), X.repeat(3, axis=0), 1e-300 * X],
)
def test_few_equal_or_tiny_rows(rows):
    report = nt.audit(rows, rows)
    assert report.is_clean
    assert report.row_errors.tolist() == [0] * len(rows)


def test_words_and_json(loops):
    report = nt.audit(X, MAPS["line"][0], loops=loops)
    record = json.loads(json.dumps(report.to_dict()))
    ((one, other),) = np.sort(record["loops"][0]["tears"])
    assert report.sentences()[0] == f"Loop 1 is torn between rows {one} and {other}."
    worded = report.sentences(["\x1b[2J"] * 400, first_row=1)[0]
    assert worded == rf"Loop 1 (all '\x1b[2J') is torn between rows {one + 1} and {other + 1}."


def test_given_loops_save_the_search(loops, monkeypatch):
    expected = nt.audit(X, EIGHT).to_dict()
    monkeypatch.setattr("numtopo.quality.audit.auditor.find_loops", None)
    plain = [SimpleNamespace(rows=loop.rows, phase=loop.phase, p_value=loop.p_value) for loop in loops]
    assert nt.audit(X, EIGHT, loops=plain).to_dict() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"Z": EIGHT[1:]}, "row for row"),
        ({"Z": EIGHT * np.nan}, "Z has NaN"),
        ({"metric": "taxi"}, "metric must be"),
        ({"alpha": 2, "loops": []}, "alpha"),
        ({"loops": [[1, 2, 3]]}, "needs rows, phase and p_value"),
        ({"loops": [SimpleNamespace(rows=[0, 1, 2], phase=ANGLES[1:], p_value=0)]}, "not those of X"),
        ({"loops": [SimpleNamespace(rows=[0, 1, 2], phase=ANGLES * np.nan, p_value=0)]}, "with a phase"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        nt.audit(**{"X": X, "Z": EIGHT} | arguments)
