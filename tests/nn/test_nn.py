import autograd.numpy as anp
import numpy as np
import pytest
from autograd.tracer import getval
from gradients import assert_gradient_is_right, build, check_layers
from hypothesis import given
from hypothesis import strategies as st

from numtopo import nn
from numtopo.nn.layers import LearnedScale
from numtopo.nn.losses import total
from numtopo.nn.primitive import record
from numtopo.nn.products_cpu import matmul

BLOCKS = ["linear", "relu", "norm", "norm-relu", "relu-norm"]
SOFTPLUS = nn.Custom(
    lambda n, rng: {"w": rng.normal(size=(n, 4)), "unused": np.ones(2)},
    lambda weights, x: anp.logaddexp(0, x @ weights["w"]),
)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("block", BLOCKS)
def test_dense_gradients(block, training):
    check_layers([nn.Dense(4), nn.Dense(37, block), nn.Dense(2)], training=training)


@pytest.mark.parametrize("layer", [nn.Tanh(), nn.Dropout(0.3), LearnedScale(), SOFTPLUS])
def test_other_gradients(layer):
    check_layers([layer, nn.Dense(4), layer, nn.Dense(2)])


def test_cross_entropy(rng):
    network, parameters = build([nn.Dense(3)], 2)
    x, labels = rng.normal(size=(5, 2)), np.array([0, 2, 1, 1, 0])
    assert nn.cross_entropy(np.full((5, 3), 1e4), labels) == pytest.approx(np.log(3))
    assert_gradient_is_right(parameters, lambda p: nn.cross_entropy(network(p, x), labels))


def test_the_check_rejects_a_wrong_gradient():
    wrong = nn.Custom(lambda *_: {}, lambda _, x: record(x, 2 * getval(x), lambda g: 2.01 * g))
    with pytest.raises(AssertionError):
        check_layers([nn.Dense(2), wrong])


@pytest.mark.parametrize("block", ["norm-relu", "relu-norm"])
def test_a_network_used_twice_sums_its_gradients(rng, block):
    network, parameters = build(nn.mlp([5, 4], 3, block), 3)
    x = rng.normal(size=(6, 3))

    def loss(parameters):
        once = network(parameters, x, rng)
        twice = network(parameters, once, rng)
        return total(1.0, 0.3 * nn.mean_squared_error(twice, x), anp.sum(once**3))

    assert_gradient_is_right(parameters, loss)


@pytest.mark.parametrize("block", BLOCKS)
def test_dense_values(rng, block):
    network, parameters = build([nn.Dense(300, block)], 9)
    arrays = {name: array.copy() for name, array in parameters.arrays().items()}
    x, affine = rng.normal(size=(90, 9)), arrays["net.0.affine"]
    expected = x @ arrays["net.0.weight"] + affine[0]
    found = network(parameters, x, rng)
    for part in block.split("-"):
        if part == "relu":
            expected = np.maximum(expected, 0)
        elif part == "norm":
            moments = np.array([expected.mean(0), expected.var(0, ddof=1)])
            running = 0.9 * arrays["net.0.running"] + 0.1 * moments
            np.testing.assert_allclose(parameters.statistics["net.0.running"], running)
            expected = (expected - expected.mean(0)) / np.sqrt(expected.var(0) + 1e-5) * affine[1] + affine[2]
    np.testing.assert_allclose(found, expected, atol=1e-10)


@given(
    st.integers(1, 400), st.integers(1, 300), st.integers(1, 200), st.integers(0, 7), st.sampled_from("fd")
)
def test_products(m, k, n, flags, dtype):
    rng = np.random.default_rng(m)
    a, b, out = (rng.integers(-9, 9, shape).astype(dtype) for shape in [(m, k), (k, n), (m, n)])
    expected = a @ b + (out if flags & 4 else 0)
    matmul(a.T.copy() if flags & 1 else a, b.T.copy() if flags & 2 else b, out, flags)
    assert (out == expected).all()


def test_adam_follows_the_textbook(rng):
    w, m, v = rng.normal(size=70_001), 0, 0
    parameters = nn.Parameters({"w": w}, dtype=np.float64)
    adam = nn.Adam(parameters, weight_decay=0.1)
    for step in range(1, 6):
        parameters.slots["w"].gradient[:] = g = rng.normal(size=len(w))
        adam.step(0.01)
        g = g + 0.1 * w
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        w = w - 0.01 * m / (1 - 0.9**step) / (np.sqrt(v / (1 - 0.999**step)) + 1e-8)
    np.testing.assert_allclose(parameters.slots["w"].value, w, atol=1e-12)


@pytest.mark.parametrize("name", ["mean", "square"])
@pytest.mark.parametrize("moments", [np.zeros(3, "f"), np.zeros(64, "f")[::2], np.zeros(32, int), [0.0] * 32])
def test_adam_refuses_moments_that_do_not_fit(name, moments):
    adam = nn.Adam(nn.Parameters({"w": np.ones(32)}))
    setattr(adam, name, moments)
    with pytest.raises(ValueError, match=f"{name} must be .* 32 floats"):
        adam.step(0.1)
    assert adam.n_steps == 0


def test_batch_norm_refuses_to_train_on_one_row(rng):
    network, parameters = build([nn.Dense(4, "norm")], 3)
    with pytest.raises(ValueError, match="at least 2 rows"):
        network(parameters, np.ones((1, 3)), rng)
    assert np.isfinite(network(parameters, np.ones((1, 3)))).all()


@pytest.mark.parametrize("other", [nn.Dense(40), nn.Dense(4, "norm")])
def test_a_layer_refuses_anothers_arrays(other):
    _, parameters = build([nn.Dense(4)], 3)
    with pytest.raises(ValueError, match="another kind or size"):
        nn.Network("net", [other])(parameters, np.ones((5, 3)))


@pytest.mark.parametrize("labels", [[0, 1], [0, -1, 1], [0, 1, 3], [[0], [1], [2]], [0.0, 1.0, 2.0]])
def test_cross_entropy_refuses_labels_that_do_not_fit(labels):
    with pytest.raises(ValueError, match="labels must"):
        nn.cross_entropy(np.zeros((3, 3)), labels)
