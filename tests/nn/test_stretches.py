import copy
import itertools
import pickle

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from gradients import assert_gradient_is_right, build, check_layers
from hypothesis import example, given
from hypothesis import strategies as st

import numtopo as nt
from numtopo import nn
from numtopo.nn.dense import DenseOnFeatures
from numtopo.nn.products_cpu import _product, matmul
from numtopo.nn.sparse_cpu import multiply_sparse
from numtopo.runtime.addresses import block_address

WIDTHS = st.sampled_from([1, 2, 7, 16, 31, 33, 64, 65, 130, 300])
LAYERS = st.lists(st.builds(nn.Dense, WIDTHS, st.sampled_from(["linear", "relu"])), min_size=1, max_size=5)
DEEP = nn.mlp([128, 128, 64, 64], 2)


def backpropagate(layers, arrays, x, upstream):
    """The output, the gradient in x and those in the arrays, by the textbook."""
    levels = [x]
    for i, layer in enumerate(layers):
        h = levels[-1] @ arrays[f"net.{i}.weight"] + arrays[f"net.{i}.affine"]
        levels.append(np.maximum(h, 0) if layer.block == "relu" else h)
    gradients = {}
    for i, layer in reversed(list(enumerate(layers))):
        if layer.block == "relu":
            upstream = upstream * (levels[i + 1] > 0)
        gradients[f"net.{i}.weight"] = levels[i].T @ upstream
        gradients[f"net.{i}.affine"] = upstream.sum(0, keepdims=True)
        upstream = upstream @ arrays[f"net.{i}.weight"].T
    return levels[-1], upstream, gradients


def step(apply, parameters, x, upstream):
    """The output, the gradient in x and the flat gradient."""
    parameters.gradient[:] = 0
    for slot in parameters.slots.values():
        slot.gradient[...] = 99  # What an earlier step left there must not count.
    in_x = autograd.grad(lambda x: anp.sum(apply(copy.copy(parameters), x) * upstream))(x)
    parameters.differentiate(lambda p: anp.sum(apply(p, x) * upstream))
    return apply(parameters, x), in_x, parameters.gradient.copy()


def single_precision(layers, n_inputs):
    network = nn.Network("net", layers)
    trainable, statistics, _ = network.initialize(n_inputs, np.random.default_rng(0))
    for name, array in trainable.items():
        if "affine" in name:
            array[0] -= (
                0.02  # Near half of the units are active, so some blocks skip their zeros and some do not.
            )
    return network, nn.Parameters(trainable, statistics)


@given(LAYERS, WIDTHS, st.integers(0, 450))
@example([nn.Dense(300, "relu"), nn.Dense(300, "relu"), nn.Dense(2), nn.Dense(5, "relu")], 300, 200)
@example(DEEP, 112, 2100)
@example(DEEP, 3, 0)
@example(nn.mlp([9, 300, 300, 7, 8, 300, 300, 300], 2), 5, 30)
def test_a_stretch_follows_the_textbook(layers, n_inputs, n_rows):
    network, parameters = build(layers, n_inputs)
    for name, array in parameters.arrays().items():
        array -= 0.3 if "affine" in name else 0.1  # So that some layers have many active units, and some few.
    rng = np.random.default_rng(n_rows)
    x = rng.normal(size=(n_rows, n_inputs))
    upstream = rng.normal(size=(n_rows, layers[-1].units))
    output, in_x, _ = step(network, parameters, x, upstream)
    expected_output, expected_in_x, gradients = backpropagate(layers, parameters.arrays(), x, upstream)
    np.testing.assert_allclose(output, expected_output, atol=1e-9)
    np.testing.assert_allclose(in_x, expected_in_x, atol=1e-9)
    for name, expected in gradients.items():
        np.testing.assert_allclose(parameters.slots[name].gradient, expected, atol=1e-9, err_msg=name)


def test_stretches_between_other_layers():
    plain = [nn.Dense(5, "relu"), nn.Dense(4), nn.Dense(6, "relu")]
    check_layers([*plain, nn.Tanh(), *plain, nn.Dense(3, "relu-norm"), *plain])


def test_a_layer_on_features_joins_the_next(rng):
    class OnSines(DenseOnFeatures):
        dense = nn.Dense(5, "relu")
        initialize = dense.initialize

        def features(self, parameters, prefix, x):
            return anp.sin(x)

    check_layers([nn.Dense(4), OnSines(), nn.Dense(2), OnSines()])
    network, parameters = build([OnSines(), nn.Dense(2)], 3)
    x = rng.normal(size=(6, 3))
    expected = nn.Network("net", [OnSines.dense, nn.Dense(2)])(parameters, np.sin(x))
    np.testing.assert_array_equal(network(parameters, x), expected)
    alone = OnSines()(parameters, "net.0.", x, None)
    np.testing.assert_array_equal(nn.Dense(2)(parameters, "net.1.", alone, None), expected)


def test_a_stretch_shares_its_arrays(rng):
    network, parameters = build(nn.mlp([5, 4], 3), 3)
    x = rng.normal(size=(6, 3))

    def once(p):
        return anp.sum(network(p, x) ** 2) + anp.sum(p.read("net.1.weight") ** 2) * anp.sum(
            p.read("net.0.affine")
        )

    assert_gradient_is_right(parameters, once)
    assert_gradient_is_right(parameters, lambda p: anp.sum(network(p, network(p, x)) ** 2))


def test_each_backward_pass_starts_afresh(rng):
    layers = nn.mlp([9, 8], 2)
    network, parameters = build(layers, 3)
    x = rng.normal(size=(1, 3))
    jacobian = autograd.jacobian(lambda x: network(parameters, x))(x)
    for column, upstream in enumerate(np.eye(2)):
        _, expected, _ = backpropagate(layers, parameters.arrays(), x, upstream[None])
        np.testing.assert_allclose(jacobian[0, column], expected)


@pytest.mark.parametrize("layers", [DEEP, [nn.Dense(700, "relu")], nn.mlp([700, 100], 9, "relu-norm")])
def test_the_bits_depend_on_neither_the_threads_nor_the_joining(rng, layers):
    network, parameters = single_precision(layers, 112)
    x = rng.standard_normal((401, 112), np.float32)
    upstream = rng.standard_normal((401, layers[-1].units), np.float32)

    def one_by_one(parameters, x):
        for prefix, layer in network.layers.items():
            x = layer(parameters, prefix, x, None)
        return x

    expected = step(network, parameters, x, upstream)
    before = nt.get_threads()
    try:
        for n_threads, apply in itertools.product([1, 2, 7], [network, one_by_one]):
            nt.set_threads(n_threads)
            for found, wanted in zip(step(apply, parameters, x, upstream), expected, strict=True):
                np.testing.assert_array_equal(found, wanted)
    finally:
        nt.set_threads(before)


def test_a_row_does_not_depend_on_the_others(rng):
    network, parameters = single_precision(DEEP, 112)
    x = rng.standard_normal((2500, 112), np.float32)
    x[8] = np.nan
    together = network(parameters, x)
    assert np.isnan(together).any(axis=1).nonzero()[0].tolist() == [8]
    for rows in [slice(7, 8), slice(5, 100), slice(2040, 2500)]:
        np.testing.assert_array_equal(network(parameters, x[rows]), together[rows])


@given(
    st.integers(1, 200), st.integers(1, 300), st.integers(1, 140), st.integers(0, 7), st.sampled_from("fd")
)
def test_skipping_zeros_keeps_the_bits(m, k, n, flags, dtype):
    rng = np.random.default_rng(m)
    a, b, expected = (rng.normal(size=shape).astype(dtype) for shape in [(m, k), (k, n), (m, n)])
    a[rng.random(a.shape) < rng.random((m, 1)) * 1.5 - 0.25] = 0  # From full rows to empty ones.
    a[-1, -1] = np.nan if m > 1 else 1
    factors = (a.T.copy() if flags & 1 else a, b.T.copy() if flags & 2 else b)
    found = expected.copy()
    matmul(*factors, expected, flags)
    _product(block_address(multiply_sparse, *3 * [a.dtype]), *factors, found, flags)
    np.testing.assert_array_equal(found, expected)


def test_a_copy_of_the_parameters_stands_alone():
    network, parameters = build(DEEP, 3)
    x = np.ones((2, 3))
    expected = network(parameters, x)
    copied = pickle.loads(pickle.dumps(parameters))
    parameters.values[:] = 0
    np.testing.assert_array_equal(network(copied, x), expected)


def test_a_subclass_of_dense_is_called():
    class Doubled(nn.Dense):
        def __call__(self, *arguments):
            return 2 * super().__call__(*arguments)

    network, parameters = build([nn.Dense(4), nn.Dense(3)], 2)
    doubled = nn.Network("net", [nn.Dense(4), Doubled(3)])
    x = np.ones((1, 2))
    np.testing.assert_array_equal(doubled(parameters, x), 2 * network(parameters, x))


def test_batch_norm_keeps_each_layers_statistics(rng):
    network, parameters = build([nn.Dense(70, "relu-norm"), nn.Dense(5, "norm-relu"), nn.Dense(9, "norm")], 3)
    apart = copy.copy(parameters)
    x = expected = rng.normal(size=(11, 3))
    for prefix, layer in network.layers.items():
        expected = layer(apart, prefix, expected, rng)
    np.testing.assert_array_equal(network(parameters, x, rng), expected)
    np.testing.assert_equal(parameters.statistics, apart.statistics)


def test_widths_that_do_not_fit_are_refused():
    network, parameters = build([nn.Dense(4), nn.Dense(3)], 2)
    with pytest.raises(ValueError, match=r"net\.0 takes 2 columns, not \(1, 5\)"):
        network(parameters, np.ones((1, 5)))
    mismatched = nn.Parameters(parameters.arrays() | {"net.1.weight": np.ones((9, 3))})
    with pytest.raises(ValueError, match=r"net\.1 takes 9 columns, not 4"):
        network(mismatched, np.ones((1, 2)))
