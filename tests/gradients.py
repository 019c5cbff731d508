"""Small networks, and the check of their gradients against finite differences."""

import numpy as np
import oracles

from numtopo import nn


def build(layers, n_inputs):
    """A network and its parameters, in float64 and moved off their starting zeros and ones."""
    network = nn.Network("net", layers)
    rng = np.random.default_rng(0)
    trainable, statistics, _ = network.initialize(n_inputs, rng)
    parameters = nn.Parameters(trainable, statistics, np.float64)
    for array in parameters.arrays().values():
        array += rng.uniform(0, 0.2, array.shape)
    return network, parameters


def assert_gradient_is_right(parameters, loss):
    parameters.gradient[:] = 99  # What an earlier step left there must not count.
    parameters.differentiate(loss)
    for name, slot in parameters.slots.items():
        expected = oracles.finite_differences(lambda: loss(parameters), slot.value)
        np.testing.assert_allclose(slot.gradient, expected, 1e-5, 1e-7, err_msg=name)


def check_layers(layers, n_inputs=3, training=True):
    network, parameters = build(layers, n_inputs)
    x = np.random.default_rng(1).normal(size=(7, n_inputs))
    target = np.random.default_rng(2).normal(size=network(parameters, x).shape)

    def loss(parameters):
        output = network(parameters, x, np.random.default_rng(3) if training else None)
        return nn.mean_squared_error(output, target)

    assert_gradient_is_right(parameters, loss)
