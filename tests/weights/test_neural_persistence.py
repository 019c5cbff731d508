import itertools
import json
import pickle
import tracemalloc
from pathlib import Path

import ml_dtypes
import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

import numtopo as nt

KINDS = {
    "gaussian": lambda W: W,
    "pruned": lambda W: W * (abs(W) > 1.96),
    "three values": lambda W: W.round().clip(-1, 1),
    "uneven rows and columns": lambda W: W * np.exp(3 * W[:, :1] + 3 * W[:1]),
    "sorted": lambda W: np.sort(abs(W), axis=None).reshape(W.shape),
}


@pytest.mark.parametrize(
    ("weights", "values", "mean"),
    [
        ([[1, 0.5], [0.25, 0.75]], [1.145643924], 0.661437828),
        (np.ones((3, 3)), [1], 0.447213595),
        ([[1, 0, 0], [0, 0, 0]], [2], 1),
        ([[0.5, -2, 1]], [1.346291202], 0.777281588),
        (
            [(r := np.random.RandomState(0)).randn(784, 300), 2 * r.randn(300, 100), r.randn(100, 10)],
            [20.219230155, 6.530483345, 8.247546135],
            0.577101193,
        ),
    ],
)
def test_the_authors_values(weights, values, mean):
    result = nt.neural_persistence(weights)
    assert result.values == pytest.approx(values, abs=1e-8)
    assert result.mean == pytest.approx(mean, abs=1e-8)


def check_layer(W, p=2, **options):
    result = nt.neural_persistence(W, p, **options)
    edges, deaths = oracles.weight_tree(W)
    assert result.edges[0].tolist() == edges
    np.testing.assert_allclose(result.diagrams[0], np.column_stack([np.ones_like(deaths), deaths]))
    ascending = np.sort(abs(W.astype(float)), axis=None) / abs(W).max()
    choices = (deaths[:-1], ascending[-len(edges) :], ascending[: len(edges)])
    expected = [np.linalg.norm(1 - np.append(choice, 0), p) for choice in choices]
    assert [*result.values, *result.bounds[0]] == pytest.approx(expected)
    assert result.normalized == pytest.approx(result.values / len(edges) ** (1 / p))


@given(
    st.integers(1, 90), st.integers(1, 90), st.sampled_from(list(KINDS)), st.sampled_from([1, 2, 3.5, np.inf])
)
def test_agrees_with_kruskal(n_rows, n_columns, kind, p):
    W = KINDS[kind](np.random.default_rng(n_rows).normal(size=(n_rows, n_columns)))
    W[-1, 0] = 1
    for form in (W, W.astype("f"), np.asfortranarray(W)):
        check_layer(form, p)


@pytest.mark.parametrize("kind", KINDS)
def test_layers_large_enough_for_threads(rng, kind):
    W = KINDS[kind](rng.normal(size=(260, 301))).astype("f")
    check_layer(W)
    monitor = nt.NeuralPersistenceMonitor()
    monitor.update(W)
    assert monitor.history == pytest.approx([nt.neural_persistence(W).mean])


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.int8])
def test_the_type_of_p_does_not_round_the_result(rng, kind):
    W = rng.normal(size=(30, 40))
    for measure in (nt.neural_persistence, nt.deep_graph_persistence):
        assert measure(W, kind(3)).values.tolist() == measure(W, 3).values.tolist()


def test_a_float32_matrix_is_not_copied(rng):
    W = rng.random((1500, 1500), "f")
    nt.neural_persistence(W)
    tracemalloc.start()
    nt.neural_persistence([W, W.T])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < W.nbytes / 3


def network(rng):
    return {"h.2.weight": rng.normal(size=(8, 5)), "h.10.weight": rng.normal(size=(4, 2, 3, 3))}


def test_tensors_that_are_no_weights_are_listed_and_do_not_scale(rng, tmp_path):
    others = {
        "h.0.attn.bias": 99 * np.tri(16)[None, None],
        "position_ids": np.arange(512)[None],
        "h.2.bias": np.full(8, 99.0),
        "ln_f.weight": np.full(5, 99.0),
        "grn.gamma": np.full((5, 1, 1), 99.0),
        "pos_embed": np.full((1, 4, 5), 99.0),
    }
    weights = network(rng)
    save_file(weights | others, tmp_path / "model.safetensors")
    np.savez(tmp_path / "weights.npz", **weights, **others)
    expected = nt.neural_persistence([W.reshape(len(W), -1) for W in weights.values()])
    for source in (weights | others, tmp_path / "model.safetensors", str(tmp_path / "weights.npz"), tmp_path):
        result = nt.neural_persistence(source)
        assert (result.names, result.left_out.keys()) == (list(weights), others.keys())
        assert (result.values == expected.values).all()
    assert nt.neural_persistence(others, include="pos_embed").names == ["pos_embed"]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_sharded_half_precision(rng, tmp_path, dtype):
    weights = {name: W.astype(dtype) for name, W in network(rng).items()}
    shards = {name: f"model-{i}.safetensors" for i, name in enumerate(weights)}
    for name, shard in shards.items():
        save_file({name: weights[name]}, tmp_path / shard)
    (index := tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    expected = nt.neural_persistence([W.astype(float) for W in weights.values()]).values
    for source in (index, tmp_path, weights):
        assert nt.neural_persistence(source).values == pytest.approx(expected)


def test_patterns(rng):
    weights = network(rng)
    assert nt.neural_persistence(weights, include="*.10.*").names == ["h.10.weight"]
    assert nt.neural_persistence(weights, exclude=["*.10.*"]).left_out == {"h.10.weight": "excluded"}
    with pytest.raises(ValueError, match="matches none"):
        nt.neural_persistence(weights, exclude="typo")


def test_biases(rng):
    square, oblong, b = rng.normal(size=(4, 4)), rng.normal(size=(3, 4)), rng.normal(size=4)
    weights = {"a.weight": square, "a.bias": b, "b.weight": oblong, "b.bias": b[:3]}
    expected = nt.neural_persistence([np.column_stack([square, b]), np.column_stack([oblong, b[:3]])])
    assert (nt.neural_persistence(weights, biases=True).values == expected.values).all()
    with pytest.raises(ValueError, match="pass a layout"):
        nt.neural_persistence(weights, biases=True, include="a.*")
    assert nt.neural_persistence(weights, biases=True, include="a.*", layout="in-out").shapes == [(5, 4)]


def test_other_frameworks_names(rng):
    kernel, W = rng.normal(size=(3, 3, 4, 16)), rng.normal(size=(4, 6))
    weights = {"conv/kernel:0": kernel, "W1": W, "b1": np.full((1, 6), 50.0)}
    assert nt.neural_persistence(weights).shapes == [(16, 36), (4, 6)]
    assert nt.neural_persistence(weights, biases=True).shapes[1] == (5, 6)
    with pytest.raises(ValueError, match="No layer has a bias"):
        nt.neural_persistence([W], biases=True)


def test_a_files_layers_chain_in_the_order_given(rng, tmp_path):
    weights = {f"{name}.weight": rng.normal(size=(5, 5)) for name in ("input", "hidden", "output")}
    save_file(weights, path := tmp_path / "m.safetensors")
    with pytest.raises(ValueError, match="keeps no order"):
        nt.deep_graph_persistence(path, layout="in-out")
    found = nt.deep_graph_persistence(path, layout="in-out", include=list(weights))
    assert found.mean == nt.deep_graph_persistence(list(weights.values())).mean


def test_our_own_models(rng, tmp_path):
    model = nt.TopologicalAutoencoder(hidden=[5], recipe="spheres", max_epochs=1).fit(rng.random((30, 4)))
    model.save(tmp_path / "model.npz")
    for source in (model, tmp_path / "model.npz"):
        assert nt.neural_persistence(source).shapes == [(4, 5), (5, 2), (2, 5), (5, 4)]
        assert nt.neural_persistence(source, biases=True).shapes == [(5, 5), (6, 2), (3, 5), (6, 4)]
        assert nt.deep_graph_persistence(source, include="encoder.*").shapes == [(4, 2)]


@pytest.mark.parametrize("measure", [nt.neural_persistence, nt.NeuralPersistenceMonitor().update])
@pytest.mark.parametrize("bad", [np.nan, np.inf, np.full((300, 300), np.nan), np.full((300, 300), np.inf)])
def test_bad_weights_name_their_layer(rng, measure, bad):
    W = rng.normal(size=(300, 300))
    W[(7, 299) if np.isscalar(bad) else ...] = bad
    with pytest.raises(ValueError, match=r"Layer 'b' has (NaN|infinity)"):
        measure({"a": np.ones((2, 2)), "b": W})
    with pytest.raises(ValueError, match="'a' is zero"):
        measure({"a": np.zeros((2, 2))})


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("m.pt", "save_file"),
        ("m.pkl", "save_file"),
        ("m.safetensors", "damaged"),
        ("m.npz", "not a .safetensors"),
    ],
)
def test_pickles_are_never_opened(command, name, message):
    Path(name).write_bytes(pickle.dumps(Trap()))
    status, _, err = command("neural-persistence", name)
    assert status == 1
    assert message in err
    assert not Path("unpickled").exists()


def test_the_command(command, rng):
    checkpoints = {f"step{step}.npz": network(rng) | {"h.2.bias": np.ones(8)} for step in (2, 10)}
    for name, weights in checkpoints.items():
        np.savez(name, **weights)
    status, out, err = command("neural-persistence", "step2.npz", "--plot", "layers.png")
    assert status == 0
    assert f"{nt.neural_persistence('step2.npz').mean:.6g}" in out.splitlines()[-1]
    assert "h.2.bias" in err
    _, out, _ = command("neural-persistence", *sorted(checkpoints), "--json", "--plot", "curve.svg")
    means = [record["mean"] for record in json.loads(out)["checkpoints"]]
    assert means == [nt.neural_persistence(weights).mean for weights in checkpoints.values()]
    assert Path("layers.png").stat().st_size and "h.10.weight" in Path("curve.svg").read_text()


@pytest.mark.parametrize(("stride", "padding", "dilation"), [(1, 0, 1), (2, 1, 1), (4, 0, 1), (1, 2, 2)])
def test_unrolled_convolutions(rng, stride, padding, dilation):
    kernel, size = rng.normal(size=(3, 2, 3, 2)).round(1), (7, 6)
    result = nt.convolution_persistence(
        kernel, size, stride=stride, padding=padding, dilation=dilation, scale=9
    )
    ends = [n + padding - (k - 1) * dilation for n, k in zip(size, kernel.shape[2:], strict=True)]
    corners = list(itertools.product(*(range(-padding, end, stride) for end in ends)))
    for f, taps in enumerate(kernel):
        unrolled = np.zeros((len(corners), 2, *size))
        for (output, (top, left)), (c, i, j) in itertools.product(enumerate(corners), np.ndindex(taps.shape)):
            y, x = top + i * dilation, left + j * dilation
            if 0 <= y < size[0] and 0 <= x < size[1]:
                unrolled[output, c, y, x] = taps[c, i, j]
        matrix = unrolled.reshape(len(corners), -1)
        deaths = oracles.weight_tree(matrix)[1] * abs(matrix).max() / 9
        np.testing.assert_allclose(result.diagrams[f][:, 1], deaths)
        np.testing.assert_allclose(abs(matrix[*result.edges[f].T]) / 9, deaths[: len(result.edges[f])])
        assert result.values[f] == pytest.approx(np.linalg.norm(1 - deaths))
        assert result.bounds[f, 0] - 1e-9 <= result.values[f] <= result.bounds[f, 1] + 1e-9


def test_a_window_too_large_to_unroll_is_refused():
    with pytest.raises(ValueError, match="smaller input_size"):
        nt.convolution_persistence(np.ones((1, 1, 1_000_000), "f"), 2_000_000)


@pytest.mark.parametrize("widths", [(5, 3), (4, 4, 4), (200, 140, 9, 70)])
def test_deep_graph_persistence(rng, widths):
    layers = [rng.normal(size=shape) * rng.uniform(1, 9) for shape in itertools.pairwise(widths)]
    paths, *rest = (abs(W - W.mean()) / W.std() for W in layers)
    for W in rest:
        paths = np.minimum(paths[:, :, None], W).max(axis=1)
    expected = np.linalg.norm(1 - oracles.weight_tree(paths)[1])
    assert nt.deep_graph_persistence(layers).values == pytest.approx([expected])
    as_in_torch = {f"{i}.weight": W.T.astype("f") for i, W in enumerate(layers)}
    assert nt.deep_graph_persistence(as_in_torch, layout="out-in").values == pytest.approx([expected], 1e-5)


def test_deep_graphs_must_chain_one_way(rng):
    with pytest.raises(ValueError, match="do not chain"):
        nt.deep_graph_persistence([rng.random((2, 3)), rng.random((4, 5))])
    with pytest.raises(ValueError, match="both ways"):
        nt.deep_graph_persistence({"a": rng.random((2, 3)), "b": rng.random((3, 2))})


def test_the_stopping_rule():
    monitor = nt.NeuralPersistenceMonitor(patience=2, burn_in=3, min_delta=0.1)
    stops = [monitor.observe(value) for value in (9, 8, 7, 1, 1.05, 1.2, 1.25, 1.29)]
    assert stops == [False] * 7 + [True]
    assert monitor.best == 1.2


def test_the_monitor_as_a_callback(rng):
    monitor = nt.NeuralPersistenceMonitor(patience=3, burn_in=2, min_delta=1)
    model = nt.TopologicalAutoencoder(callbacks=[monitor])
    for _ in range(2):
        assert len(model.fit(rng.random((30, 4))).history_["neural_persistence"]) == 6
    assert monitor.history[-1] == pytest.approx(nt.neural_persistence(model).mean)
