import numpy as np
import oracles
import pytest

from numtopo import nn


def network_of(layers, rng):
    network = nn.Network("net", layers)
    trainable, statistics, _ = network.initialize(3, rng)
    return network, nn.Parameters(trainable, statistics, np.float64)


def test_the_features_are_close_to_sines(rng):
    layer = nn.Fourier(4, n_waves=21, frequency=30)
    _, parameters = network_of([layer], rng)
    x = rng.normal(size=(50, 3))
    waves = parameters.statistics["net.0.waves"]
    expected = np.hstack([x, np.sin(2 * np.pi * (x @ waves[:-1] + waves[-1]))])
    np.testing.assert_allclose(layer.features(parameters, "net.0.", x), expected, atol=0.06)
    with pytest.raises(ValueError, match="takes 3 columns"):
        layer(parameters, "net.0.", x[:, :2], None)


def test_the_gradient_passes_through_the_waves(rng):
    network, parameters = network_of([nn.Dense(4), nn.Fourier(5, n_waves=7, frequency=3), nn.Dense(2)], rng)
    x = rng.normal(size=(6, 3))

    def loss(parameters):
        return nn.mean_squared_error(network(parameters, x), np.ones((6, 2)))

    parameters.differentiate(loss)
    expected = oracles.finite_differences(lambda *_: loss(parameters), parameters.values)
    np.testing.assert_allclose(parameters.gradient, expected, atol=1e-7)
