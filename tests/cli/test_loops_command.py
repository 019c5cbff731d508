import json
from pathlib import Path

import numpy as np
import pandas as pd
from clouds import circle
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

import numtopo as nt
from numtopo.cli.loops import RESULT_FILES

X = np.vstack([circle(200)[0], [[9, 9]]])
FRAME = pd.DataFrame(X, columns=["a", "b"]).assign(row=[f"cell {i}" for i in range(201)], label="=kind")


def test_the_files_hold_the_functions_result(command):
    FRAME.to_csv("cells.csv", index=False)
    status, out, err = command("loops", "cells.csv")
    assert status == 0, err
    (loop,) = nt.find_loops(X)
    assert out.splitlines()[1].split()[:2] == ["1", f"{loop.p_value:.2g}"]
    phases, cycles = pd.read_csv("loops/phases.csv"), pd.read_csv("loops/cycles.csv")
    assert list(phases) == ["row", "phase1", "row (input)", "label"]
    np.testing.assert_allclose(phases.phase1, loop.phase, atol=1e-6)
    assert np.isnan(phases.phase1[200])
    assert set(phases.label) == {"'=kind"}
    assert list(cycles["row (input)"]) == [f"cell {row}" for row in loop.rows]
    assert list(cycles.row) == list(loop.rows + 1)
    assert Path("loops/loops.png").read_bytes().startswith(b"\x89PNG")


def test_distances_json_and_an_earlier_result(command):
    np.save("d.npy", cdist(X, X))
    arguments = ("loops", "d.npy", "--metric", "precomputed", "--out", "run")
    report = json.loads(command(*arguments, "--json")[1])
    assert [loop["n_with_phase"] for loop in report["loops"]] == [200]
    assert command(*arguments, "--alpha", 1e-30)[:2] == (0, "No significant loop.\n")
    assert json.loads(Path("run/earlier/1/loops.json").read_text()) == report
    assert all(Path("run", name).exists() for name in RESULT_FILES)


def test_a_cycle_is_drawn_through_its_rows():
    (loop,) = nt.find_loops(X)
    segments = np.array(nt.plot.cycle(X, loop, ax=Figure().subplots()).collections[-1].get_segments())
    assert (segments[:, 0] == X[loop.rows]).all()
    assert (segments[:, 1] == np.roll(segments[:, 0], -1, axis=0)).all()
    octahedron = np.vstack([np.eye(3), -np.eye(3)])
    void = nt.rips_persistence(octahedron, 2).cycle(2, 0)
    assert len(nt.plot.cycle(octahedron, void, ax=Figure().subplots()).collections[-1].get_segments()) == 12


def test_a_diagram_circles_its_significant_loops(rng):
    result = nt.rips_persistence(X)
    circled = nt.plot.diagram(result, Figure().subplots()).collections[-1]
    assert circled.get_offsets().tolist() == result.diagrams[1][result.longest(1, 1)].tolist()
    assert (
        len(nt.plot.diagram(nt.rips_persistence(rng.random((200, 2))), Figure().subplots()).collections) == 2
    )


def test_persistence_marks_the_significant_loop(command):
    np.save("x.npy", X)
    _, out, err = command("persistence", "x.npy")
    assert (out.count("*"), out.splitlines()[2].split()[3][-2:]) == (1, ")*")
    assert "of 1 in all" in err
    record = json.loads(command("persistence", "x.npy", "--json")[1])
    assert record["p_values"] == nt.rips_persistence(X).p_values().tolist()
    assert (record["error_bound"], record["landmarks"]) == (0, None)


def test_persistence_takes_landmarks_where_it_must(command):
    np.save("x.npy", many := circle(200_000)[0])
    status, out, err = command("persistence", "x.npy", "--json")
    assert status == 0
    assert "Going on with --landmarks 2000" in err
    record, expected = json.loads(out), nt.rips_persistence(many, landmarks=2000)
    assert (record["error_bound"], record["diagrams"][1]) == (
        expected.error_bound,
        expected.diagrams[1].tolist(),
    )
    assert "of 50 landmarks" in command("persistence", "x.npy", "--landmarks", 50)[2]
    assert "fewer landmarks" in command("persistence", "x.npy", "--landmarks", 150_000)[2]


def test_cosine_distances_are_judged_by_their_roots(rng):
    points = rng.normal(size=(300, 3))
    directions = points / np.linalg.norm(points, axis=1, keepdims=True)
    noisy_ring = directions[abs(directions[:, 2]) < 0.5]
    p_values = nt.rips_persistence(noisy_ring, metric="cosine").p_values()
    np.testing.assert_allclose(p_values, nt.rips_persistence(noisy_ring).p_values(), 1e-6)
    assert p_values.min() < 1


def test_times_are_drawn_against_the_phase():
    (loop,) = nt.find_loops(X)
    dots = nt.plot.phases(loop, np.arange(201).astype(str), Figure().subplots()).collections[0]
    np.testing.assert_allclose(dots.get_offsets(), np.column_stack([loop.phase, np.arange(201)])[:200])
