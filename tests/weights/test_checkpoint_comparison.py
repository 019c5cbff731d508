"""Checkpoints with different layers are compared on those that they share."""

import json
from pathlib import Path

import numpy as np
import pytest

import numtopo as nt


@pytest.fixture
def bodies(command, rng):
    """The common layers of a.npz and b.npz, whose other layers hold the largest weights."""
    bodies = [{"0.weight": rng.normal(size=(6, 9)), "1.weight": rng.normal(size=(4, 6))} for _ in range(2)]
    np.savez("a.npz", **bodies[0], **{"2.weight": 50 * rng.normal(size=(3, 4))})
    np.savez("b.npz", **bodies[1], **{"2.weight": 9 * rng.normal(size=(5, 4)), "3.weight": np.eye(2, 5)})
    return bodies


@pytest.mark.parametrize(
    ("options", "measure"), [((), nt.neural_persistence), (("--deep",), nt.deep_graph_persistence)]
)
def test_the_command(command, bodies, options, measure):
    status, out, err = command("neural-persistence", "a.npz", "b.npz", "--json", "--plot", "c.svg", *options)
    report = json.loads(out)
    assert (status, report["common_layers"], report["layers_differ"]) == (0, list(bodies[0]), True)
    assert "Only the 2 that they have in common" in err
    assert "mean of the common layers" in Path("c.svg").read_text()
    table = command("neural-persistence", "a.npz", "b.npz", *options)[1]
    for record, expected in zip(report["checkpoints"], map(measure, bodies), strict=True):
        assert (record["mean"], record["scale"]) == (expected.mean, expected.scale)
        assert [layer["bounds"] for layer in record["layers"]] == expected.bounds.tolist()
        assert "2.weight" in record["left_out"]
        assert f"{expected.mean:.6g}" in table


def test_the_curve_and_the_workers(bodies):
    expected = [nt.neural_persistence(body).mean for body in bodies]
    ax = nt.plot.persistence_curve([nt.neural_persistence(path) for path in ("a.npz", "b.npz")])
    assert list(ax.lines[-1].get_ydata()) == expected
    with pytest.warns(UserWarning, match="different layers"):
        assert [result.mean for result in nt.Workers(1).neural_persistence(["a.npz", "b.npz"])] == expected


def test_the_command_on_workers(command, bodies):
    arguments = ("neural-persistence", "a.npz", "b.npz", "--json")
    assert json.loads(command(*arguments, "--workers", 2)[1]) == json.loads(command(*arguments)[1])


def test_nothing_in_common(command, bodies):
    np.savez("c.npz", other=np.eye(3))
    status, out, err = command("neural-persistence", "a.npz", "c.npz")
    assert (status, out) == (1, "")
    assert "no layer in common" in err


@pytest.mark.parametrize("options", [(), ("--deep",)])
def test_lone_matrices_are_compared_whatever_their_files_are_called(command, rng, options):
    for name in "ab":
        np.save(name, rng.normal(size=(4, 5)))
        np.savez(name, **{f"{name}.weight": rng.normal(size=(4, 5))})
    assert command("neural-persistence", "a.npy", "b.npy", *options)[0] == 0
    assert command("neural-persistence", "a.npz", "b.npz", *options)[0] == 1


@pytest.mark.parametrize(
    "pair",
    [
        lambda A, B: ({"head": A, "wte": A, "fc": B}, {"fc": B, "wte": 2 * A}),  # Stored twice, and once.
        lambda A, B: ({"head": A, "wte": A, "fc": B}, {"wte": A, "head": A, "fc": B}),
        lambda A, B: ({"a": A, "b": A.copy()}, {"a": A, "b": A + 1}),  # Copies, and after training.
        lambda A, B: ({"a": A, "b": B}, {"module.a": A, "module.b": B}),
        lambda A, B: ({"a": A, "b": B}, {"a": A[:3], "b": B[:, :3]}),  # Another width.
    ],
)
def test_the_same_layers_in_another_guise(command, rng, pair):
    for path, tensors in zip("ab", pair(rng.normal(size=(6, 4)), rng.normal(size=(5, 6))), strict=True):
        np.savez(path, **tensors)
    report = json.loads(command("neural-persistence", "a.npz", "b.npz", "--json")[1])
    assert [len(record["layers"]) for record in report["checkpoints"]] == [2, 2]
    assert not report["layers_differ"]
