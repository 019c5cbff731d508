import autograd
import numpy as np
import oracles

from numtopo.losses.guide import guide_loss


def test_the_value_and_its_gradient(rng):
    z, places = rng.normal(size=(2, 20, 3))
    places[0] = z[0]

    def plain(*_):
        return np.mean(0.6 * ((1 + np.sum((z - places) ** 2, axis=1) / 0.09) ** 0.25 - 1))

    value, gradient = autograd.value_and_grad(lambda z: guide_loss(z, places, 0.3, 5.0)[0])(z)
    np.testing.assert_allclose(value, 5 * plain())
    np.testing.assert_allclose(gradient, 5 * oracles.finite_differences(plain, z), atol=1e-7)
