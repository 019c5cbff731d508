"""A quantised network gets its float model's value, or a refusal."""

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import numtopo as nt

FP8 = ml_dtypes.float8_e4m3fn


def monitored(weights):
    monitor = nt.NeuralPersistenceMonitor()
    monitor.update(weights)
    return monitor.history[0]


MEASURES = [
    lambda weights: nt.neural_persistence(weights).mean,
    lambda weights: nt.deep_graph_persistence(weights, layout="out-in").mean,
    monitored,
]


def in_blocks(W, block, dtype):
    """The codes, a scale for each block, and the values that they stand for."""
    counts = [len(range(0, n, size)) for n, size in zip(W.shape, block, strict=True)]
    codes, scales, values = np.empty(W.shape, dtype), np.empty(counts, "f"), np.empty(W.shape)
    for index in np.ndindex(*counts):
        part = tuple(slice(i * size, (i + 1) * size) for i, size in zip(index, block, strict=True))
        scales[index] = abs(W[part]).max() / 127
        ratios = W[part] / scales[index]
        codes[part] = ratios.round() if dtype == np.int8 else ratios
        values[part] = codes[part].astype(float) * scales[index]
    return codes, scales, values


def sources(tensors, tmp_path):
    save_file(tensors, tmp_path / "model.safetensors")
    return tensors, tmp_path


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("dtype", "block", "suffix", "stored"),
    [
        (FP8, (128, 128), "weight_scale_inv", np.asarray),  # The last blocks are cut short.
        (FP8, (32, 32), "weight_scale", np.asarray),
        (FP8, (999, 999), "weight_scale", np.squeeze),
        (ml_dtypes.float8_e5m2, (999, 999), "scale_weight", np.ravel),
        (FP8, (1, 999), "weight_scale", np.asarray),
        (np.int8, (1, 999), "weight_scale", np.ravel),
        (np.int8, (1, 64), "weight_scale", np.asarray),
        (np.int8, (1, 999), "SCB", lambda scales: 127 * scales.ravel()),
    ],
)
def test_codes_times_scales(rng, tmp_path, measure, dtype, block, suffix, stored):
    W = rng.normal(size=(192, 320)) * np.linspace(0.2, 3, 320) * np.linspace(2, 0.5, 192)[:, None]
    codes, scales, values = in_blocks(W, block, dtype)
    head = {"fc.1.weight": rng.normal(size=(5, 192)).astype("f")}
    quantized = {"fc.0.weight": codes, f"fc.0.{suffix}": stored(scales), "fc.0.input_scale": np.ones((1, 1))}
    for source in sources(quantized | head, tmp_path):
        assert measure(source) == pytest.approx(measure({"fc.0.weight": values} | head), 1e-5)
        assert measure(source) == pytest.approx(measure({"fc.0.weight": W} | head), 0.05)


def test_zero_points_and_fused_experts(rng):
    codes, scales, values = in_blocks(rng.normal(size=(3, 16, 24)), (1, 8, 8), FP8)
    result = nt.neural_persistence({"experts.up_proj": codes, "experts.up_proj_scale_inv": scales})
    assert result.values == pytest.approx(nt.neural_persistence(list(values)).values, 1e-5)
    assert list(result.left_out) == ["experts.up_proj_scale_inv"]
    codes, zeros = (rng.integers(-128, 128, (6, n), np.int8) for n in (9, 1))
    scales = rng.random((6, 1))
    result = nt.neural_persistence({"weight": codes, "weight_scale": scales, "weight_zero_point": zeros})
    assert result.mean == pytest.approx(nt.neural_persistence((codes - zeros.astype(float)) * scales).mean)


def ones(dtype, *shape):
    return np.ones(shape, dtype)


REFUSED = {
    "GPTQ": {"qweight": ones("i4", 4, 16), "qzeros": ones("i4", 2, 2), "scales": ones("f2", 2, 16)},
    "bitsandbytes": {"weight": ones("u1", 256, 1), "weight.absmax": ones("f", 8)},
    "may or may not": {"weight": ones("f2", 128, 1), "weight.absmax": ones("f", 8)},
    "compressed-tensors": {"weight_packed": ones("i4", 16, 4), "weight_scale": ones("f2", 16, 2)},
    "MXFP4": {"down_proj_blocks": ones("u1", 2, 8, 2, 16), "down_proj_scales": ones("u1", 2, 8, 2)},
    "MLX": {"weight": ones("u4", 16, 8), "scales": ones("f2", 16, 2), "biases": ones("f2", 16, 2)},
    "HQQ": {"W_q": ones("u1", 4, 64), "scale": ones("f2", 8, 1), "zero": ones("f2", 8, 1)},
    "codebooks": {"codes": ones("i2", 16, 4, 1), "codebooks": ones("f2", 2, 256, 1, 8)},
    "uint8": {"weight": ones("u1", 16, 8), "weight_scale": ones(FP8, 16, 2), "weight_scale_2": ones("f")},
    "type int8": {"weight._data": ones("i1", 16, 8), "weight._scale": ones("f", 16, 1)},
    "int32": {"B": ones("i4", 2, 32), "s": ones("f2", 2, 16)},
    "no scales": {"weight": ones(FP8, 16, 8)},
    "multiplied": {"weight": ones("f2", 16, 8), "weight_scale_inv": ones("f", 2, 2)},
    "which entries": {"weight": ones(FP8, 250, 250), "weight_scale_inv": ones("f", 3, 3)},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_other_formats_are_refused(rng, tmp_path, cause):
    floats = {"embed.weight": rng.normal(size=(20, 16))}
    for source in sources(floats | {f"fc.{name}": part for name, part in REFUSED[cause].items()}, tmp_path):
        for measure in MEASURES:
            with pytest.raises(ValueError, match=f"quantised.*'fc\\..*{cause}"):
                measure(source)
        assert nt.neural_persistence(source, include="embed.*").mean == nt.neural_persistence(floats).mean


def test_codes_and_scales_without_names_are_refused():
    with pytest.raises(ValueError, match="without names"):
        nt.neural_persistence([ones(FP8, 8, 8), ones("f", 2, 2)])


def test_indices_and_masks_are_no_codes(rng):
    others = {"index": ones("i4", 4, 4), "mask": ones("u1", 4, 4), "logit_scale": ones("f", 4, 1, 1)}
    assert nt.neural_persistence({"weight": rng.random((3, 4))} | others).left_out.keys() == others.keys()


def test_integers_without_scales_count_if_named_in_full(rng):
    W = rng.integers(-1, 2, (6, 9), np.int8)
    assert nt.neural_persistence({"weight": W}, include="weight").mean == nt.neural_persistence(W).mean


@pytest.mark.filterwarnings("ignore")
def test_pytorchs_quantised_modules():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(20, 30), torch.nn.ReLU(), torch.nn.Linear(30, 5))
    quantized = torch.ao.quantization.quantize_dynamic(model)
    values = {f"{i}.weight": quantized[i].weight().dequantize() for i in (0, 2)}
    for measure in MEASURES:
        assert measure(quantized) == measure(quantized.state_dict()) == measure(values)
    model.append(torch.nn.LSTM(5, 5))
    with pytest.raises(ValueError, match="quantised"):
        nt.neural_persistence(torch.ao.quantization.quantize_dynamic(model))
