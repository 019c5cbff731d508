"""Tensors that are no plain layer give the real layers, or are left out."""

import collections
import itertools
import math

import numpy as np
import pytest
from safetensors.numpy import save_file

import numtopo as nt


@pytest.fixture
def normal(rng):
    return lambda *shape: rng.normal(size=shape)


@pytest.fixture
def check(tmp_path):
    """Assert that some tensors are measured as these matrices, in memory, in a file and by the monitor."""

    def run(tensors, matrices):
        expected = nt.neural_persistence(matrices)
        save_file(
            {name: np.array(a, order="C") for name, a in tensors.items()}, tmp_path / "model.safetensors"
        )
        for source in (tmp_path, tensors):
            result = nt.neural_persistence(source)
            assert sorted(result.values) == pytest.approx(sorted(expected.values))
            assert sorted(result.shapes) == sorted(expected.shapes)
            assert result.scale == pytest.approx(expected.scale)
            monitor = nt.NeuralPersistenceMonitor()
            monitor.update(source)
            assert monitor.history == pytest.approx([expected.mean])
            assert monitor.left_out == result.left_out
        return result

    return run


def by_output(kernel, axis):
    return np.array([kernel.take(i, axis).ravel() for i in range(kernel.shape[axis])])


@pytest.mark.parametrize("axis", [0, 2, None])
@pytest.mark.parametrize(
    "parts", ["weight_g weight_v", "parametrizations.weight.original0 parametrizations.weight.original1"]
)
def test_weight_norm(normal, check, axis, parts):
    W = normal(6, 4, 3)
    g = np.sqrt((W**2).sum(tuple({0, 1, 2} - {axis}), keepdims=axis is not None))
    tensors = dict(zip([f"conv.{part}" for part in parts.split()], [g, W * (50 + g)], strict=True))
    result = check(tensors, [by_output(W, 0)])
    assert (result.names, result.left_out.keys()) == (["conv.weight"], tensors.keys())


@pytest.mark.parametrize(("shape", "axis"), [((6, 4), 0), ((6, 4, 3), 1), ((6, 6, 3), 1), ((6, 6, 3), 0)])
@pytest.mark.parametrize("parts", [("weight_orig", "weight_u", "weight_v"), ("original", "0._u", "0._v")])
def test_spectral_norm(normal, check, shape, axis, parts):
    W = normal(*shape)
    u, s, v = np.linalg.svd(by_output(W, axis))
    prefix = ("deconv." if axis else "conv.") + ("parametrizations.weight." if "original" in parts else "")
    tensors = dict(zip([prefix + part for part in parts], [W, u[:, 0], v[0]], strict=True))
    check(tensors, [by_output(W, axis) / s[0]])


def test_pruning_keeps_the_layers_order(normal, check):
    A, B, C = normal(5, 4), normal(5, 5), normal(3, 5)
    mask = abs(B) < 1
    tensors = {"in.weight": A, "mid.weight_orig": B, "mid.weight_mask": mask, "out.weight": C}
    check(tensors, [A, B * mask, C])
    assert nt.deep_graph_persistence(tensors).mean == nt.deep_graph_persistence([A.T, (B * mask).T, C.T]).mean


def test_a_pruned_part_of_a_normalised_weight(normal, check):
    g, v = normal(5, 1), normal(5, 9)
    kept = v * (v < 1)
    tensors = {"weight_g": g, "weight_v_orig": v, "weight_v_mask": v < 1}
    check(tensors, [g * kept / np.linalg.norm(kept, axis=1, keepdims=True)])


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("attn.relative_position_bias_table", (49, 3)),
        ("SelfAttention.relative_attention_bias.weight", (32, 8)),
        ("SelfAttention.relative_attention_bias.embedding", (32, 8)),
        ("attn.rel_pos_h", (27, 8)),
        ("attn.rel_pos_w", (27, 8)),
        ("attn.pos_bias_u", (4, 8)),
        ("positional_embedding", (16, 8)),
        ("mixer.A_log", (16, 4)),
        ("resampler.latents", (16, 8)),
        ("norm.weight", (4, 8, 8)),
        ("fc.weight_orig", (6, 4)),
        ("fc.weight_v", (6, 4)),
        ("fc.weight_scale_inv", (6, 4)),
        ("fc.parametrizations.weight.original", (6, 4)),
        ("attn.q", (32, 4, 8)),
        ("mlp.weight", (8, 64, 128)),
        ("Einsum_0.kernel", (32, 4, 8)),
        ("upsample.weight", (8, 8, 3, 3)),
        ("opt_state.0.mu.Dense_0.kernel", (6, 4)),
    ],
)
def test_left_out(normal, check, name, shape):
    W = normal(7, 5)
    assert list(check({"head.weight": W, name: 99 * normal(*shape)}, [W]).left_out) == [name]


def test_adapters_are_no_layers(normal):
    tensors = {
        "q.base_layer.weight": normal(6, 5),
        "q.lora_A.default.weight": normal(2, 5),
        "q.lora_B": normal(6, 2),
    }
    assert nt.neural_persistence(tensors).names == ["q.base_layer.weight"]
    with pytest.warns(UserWarning, match="live model"):
        nt.NeuralPersistenceMonitor().update(tensors)


@pytest.mark.parametrize("name", ["experts.gate_up_proj", "moe.w1", "experts.weight", "experts.wi.kernel"])
def test_fused_experts(normal, check, name):
    W = normal(8, 64, 128)
    assert check({name: W}, list(W)).names == [f"{name}[{i}]" for i in range(8)]
    with pytest.raises(ValueError, match="side by side"):
        nt.deep_graph_persistence({name: W})


def test_each_expert_gets_its_own_bias(normal):
    W, b = normal(3, 4, 6), normal(3, 6)
    result = nt.neural_persistence({"experts.up_proj": W, "experts.up_proj_bias": b}, biases=True)
    assert (result.values == nt.neural_persistence(list(map(np.vstack, zip(W, b, strict=True)))).values).all()


@pytest.mark.parametrize("has_bias", [True, False])
@pytest.mark.parametrize(
    ("path", "shape", "bias", "matrices"),
    [
        ("attn.query.", (32, 4, 6), (4, 6), lambda W: [W.reshape(32, 24)]),
        ("attn.out.", (4, 6, 32), (32,), lambda W: [W.reshape(24, 32)]),
        ("mha/value/", (4, 4, 6), (4, 6), lambda W: [W.reshape(4, 24)]),
        ("mha/attention_output/", (4, 6, 32), (32,), lambda W: [W.reshape(24, 32)]),
        ("Conv_0.", (3, 4, 6), (6,), lambda W: [by_output(W, 2)]),
        ("ConvTranspose_0.", (3, 3, 4, 6), (6,), lambda W: [by_output(W, 3)]),
        ("conv2d_transpose/", (3, 3, 4, 6), (4,), lambda W: [by_output(W, 2)]),
        ("depthwise_conv2d/", (3, 3, 4, 2), (8,), lambda W: [W.reshape(9, 8).T]),
    ],
)
def test_kernels_of_flax_and_keras(normal, check, path, shape, bias, matrices, has_bias):
    W = normal(*shape)
    check({path + "kernel": W} | ({path + "bias": 99 * normal(*bias)} if has_bias else {}), matrices(W))


def test_scanned_layers(normal, check):
    W, Q = normal(3, 5, 6), normal(3, 8, 2, 4)
    tensors = {"fc.kernel": W, "fc.bias": normal(3, 6), "query.kernel": Q, "query.bias": normal(3, 2, 4)}
    check(tensors, [*W, *Q.reshape(3, 8, 8)])


def test_transposed_convolutions(normal, check):
    W, square, last = normal(6, 4, 4, 4), normal(4, 4, 4, 4), normal(4, 1, 4, 4)
    check({"a.weight": W, "a.bias": normal(4)}, [by_output(W, 1)])
    check({"a.weight": W, "a.bias": normal(6)}, [by_output(W, 0)])
    check({"a.weight": W, "a.bias": normal(8)}, [np.vstack([by_output(W[:3], 1), by_output(W[3:], 1)])])
    for name in ("deconv1", "upsampler.0", "conv_transpose"):
        check({f"{name}.weight": square, f"{name}.bias": normal(4)}, [by_output(square, 1)])
    generator = {"0.weight": W, "1.running_mean": normal(4), "3.weight": square, "5.weight": last}
    check(generator, [by_output(kernel, 1) for kernel in (W, square, last)])


def test_our_own_transposed_convolutions(rng):
    model = nt.TopologicalAutoencoder(architecture="convolutional", max_epochs=1).fit(
        rng.random((20, 20, 20))
    )
    assert nt.neural_persistence(model).shapes[-2:] == [(32 * 16, 16), (16 * 16, 1)]
    assert nt.neural_persistence(model, biases=True).shapes[-1] == (17 * 16, 1)


@pytest.mark.parametrize("twin", [lambda W: W, np.copy, np.transpose, lambda W: W.T.copy()])
@pytest.mark.parametrize("shape", [(9, 5), (5, 5)])
def test_tied_weights_count_once(normal, check, twin, shape):
    W, other = normal(*shape), normal(*shape)
    result = check({"embed.weight": W, "fc.weight": other, "head.weight": twin(W)}, [W, other])
    assert list(result.left_out) == ["head.weight"]


def test_layers_that_are_nearly_equal_or_constant_are_not_tied(normal, check):
    W = normal(9, 5)
    matrices = [W, W + np.eye(9, 5, -8), 0 * W, 0 * W]
    check({f"{i}.weight": matrix for i, matrix in enumerate(matrices)}, matrices)


def test_ties_in_a_deep_graph(normal):
    A, B = normal(6, 4), normal(4, 3)
    twice = nt.deep_graph_persistence({"a": A, "b": B, "c": B.T}, layout="in-out")
    assert twice.mean == nt.deep_graph_persistence([A, B, B.T]).mean
    alias = nt.deep_graph_persistence({"a": A, "b": B, "c": B})
    assert (alias.mean, list(alias.left_out)) == (nt.deep_graph_persistence([A, B]).mean, ["c"])


def test_the_monitors_layers_stay_in_step(normal):
    monitor, W = nt.NeuralPersistenceMonitor(), normal(4, 4)
    monitor.update({"a": W, "b": W.copy()})
    monitor.update({"a": W, "b": W + 1})
    assert list(map(math.isnan, monitor.layer_history["b"])) == [True, False]


Dense = collections.namedtuple("Dense", "kernel bias")


@pytest.mark.parametrize(
    "container",
    [
        lambda A, B, b: iter([("a.weight", A), ("a.bias", b), ("b.weight", B)]),
        lambda A, B, b: {"a.weight": A, "b.weight": B, "pos_embed": 99 * A}.items(),
        lambda A, B, b: {"a": A, "b": B}.values(),
        lambda A, B, b: itertools.chain([("0.weight", A), ("0.bias", b)], [("0.weight", B)]),
        lambda A, B, b: [(("a", "kernel"), A), (("b", "kernel"), B)],
        lambda A, B, b: {"layers": [{"w": A, "b": b}, {"w": B, "b": None}]},
        lambda A, B, b: {
            "layers": [A, B],
            "name": "mlp",
            "kind": nt.TopologicalAutoencoder,
            "sizes": [6, 4, 3],
        },
        lambda A, B, b: [(A, b), (), (B, b[:3])],
        lambda A, B, b: [Dense(A, b), Dense(B, None)],
        lambda A, B, b: [A.tolist(), B.tolist()],
        lambda A, B, b: [A.tolist(), B],
    ],
)
def test_containers(normal, container):
    A, B, b = normal(6, 4), normal(4, 3), normal(4)
    for measure in (nt.neural_persistence, nt.deep_graph_persistence):
        assert (measure(container(A, B, b)).values == measure([A, B]).values).all()


def test_a_live_modules_types_tell_more():
    torch = pytest.importorskip("torch")
    nn, parametrizations = torch.nn, torch.nn.utils.parametrizations
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.ConvTranspose1d(4, 4, 3),
        parametrizations.orthogonal(nn.Linear(5, 5)),
        parametrizations.spectral_norm(nn.Linear(9, 8), n_power_iterations=1),
        nn.LayerNorm((4, 4), bias=False),
        nn.Linear(3, 3),
        nn.Linear(3, 3),
        nn.Linear(3, 3),
    )
    model[5].weight = model[4].weight
    model[6].load_state_dict(model[4].state_dict())  # A copy, which training will change.
    model[2].parametrizations.weight.original.data.normal_()
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    result = nt.neural_persistence(model)
    assert all(torch.equal(before[name], tensor) for name, tensor in model.state_dict().items())
    assert all(module.training for module in model.modules())
    matrices = [model[0].weight.transpose(0, 1), *(model.eval()[i].weight for i in (1, 2, 4, 6))]
    assert result.names == [f"{i}.weight" for i in (0, 1, 2, 4, 6)]
    assert result.values == pytest.approx(nt.neural_persistence(matrices).values)


def test_pytorchs_copied_blocks_count_and_its_shared_ones_do_not():
    nn = pytest.importorskip("torch").nn
    block = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    for model, n_layers in ((nn.TransformerEncoder(block, 2), 8), (nn.Sequential(block, block), 4)):
        for source in (model, model.state_dict(), model.named_parameters()):
            assert len(nt.neural_persistence(source).names) == n_layers


def test_flax_models():
    jax, nnx = pytest.importorskip("jax"), pytest.importorskip("flax.nnx")
    model = nnx.MultiHeadAttention(4, 32, 24, decode=False, rngs=nnx.Rngs(0))
    state = nnx.state(model)
    for source in (model, state, nnx.to_pure_dict(state), jax.tree.leaves_with_path(nnx.to_pure_dict(state))):
        result = nt.neural_persistence(source)
        shapes = dict(zip(result.names, result.shapes, strict=True))
        assert shapes == {f"{name}.kernel": (32, 24) for name in ("query", "key", "value")} | {
            "out.kernel": (24, 32)
        }
