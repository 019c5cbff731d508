import autograd
import autograd.numpy as anp
import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numtopo as nt


def test_check_value():
    assert nt.topological_loss([[0], [1], [3]], [[0], [4], [1]]) == 7.5


@given(st.integers(1, 60), st.integers(1, 3), st.sampled_from(oracles.METRICS))
def test_value_and_gradient(n, n_components, metric):
    rng = np.random.default_rng(n)
    X, Z = rng.normal(size=(n, 5)), rng.normal(size=(n, n_components))
    DX = oracles.distances(X, metric=metric)
    value, gradient = nt.topological_loss_and_grad(X, Z, metric=metric)
    assert value == pytest.approx(oracles.topological_loss(DX, oracles.distances(Z)))
    assert value == pytest.approx(nt.topological_loss(DX, Z, metric="precomputed"))
    expected = oracles.finite_differences(lambda: nt.topological_loss(X, Z, metric=metric), Z, 1e-7)
    np.testing.assert_allclose(gradient, expected, atol=1e-4)


def test_autograd_composes_it(rng):
    X, W = rng.normal(size=(20, 5)), rng.normal(size=(5, 2))

    def loss(W):
        return 3 * nt.topological_loss(X, anp.tanh(X @ W)) ** 0.5

    np.testing.assert_allclose(
        autograd.grad(loss)(W), oracles.finite_differences(lambda: loss(W), W), atol=1e-6
    )


def test_float32_gradients_stay_float32(rng):
    X, Z = rng.random((9, 4), "f"), rng.random((9, 2), "f")
    assert nt.topological_loss_and_grad(X, Z)[1].dtype == np.float32
    assert autograd.grad(lambda Z: nt.topological_loss(X, Z))(Z).dtype == np.float32


def test_edges_of_latent_length_zero_add_no_gradient(rng):
    value, gradient = nt.topological_loss_and_grad(rng.random((9, 4)), np.ones((9, 2)))
    assert value > 0
    assert not gradient.any()


def test_extreme_scales(rng):
    X, Z = rng.random((9, 4), "f"), rng.random((9, 2), "f")
    value, gradient = nt.topological_loss_and_grad(X, Z)
    large, large_gradient = nt.topological_loss_and_grad(X * 2.0**80, Z * 2.0**80)
    assert large == pytest.approx(value * 2.0**160)
    np.testing.assert_allclose(large_gradient, gradient * 2.0**80)


def test_rows_must_match():
    with pytest.raises(ValueError, match="3 rows and the embedding 2"):
        nt.topological_loss(np.ones((3, 2)), np.ones((2, 2)))


@given(st.integers(1, 18), st.integers(0, 99))
def test_loops_add_their_edges(n, seed):
    rng = np.random.default_rng(seed)
    X, Z = rng.normal(size=(n, 4)), rng.normal(size=(n, 2))
    DX, DZ = oracles.distances(X), oracles.distances(Z)
    latent_edges = {tuple(pair[k : k + 2]) for pair in oracles.rips_pairs(DZ, 1)[0][1] for k in (0, 2)}
    extra = sum((DX[edge] - DZ[edge]) ** 2 / 2 for edge in [*oracles.rips_pairs(DX, 1)[1], *latent_edges])
    value, gradient = nt.topological_loss_and_grad(X, Z, max_dim=1)
    assert value == pytest.approx(oracles.topological_loss(DX, DZ) + extra)
    expected = oracles.finite_differences(lambda: nt.topological_loss(X, Z, max_dim=1), Z, 1e-7)
    np.testing.assert_allclose(gradient, expected, atol=1e-4)


@pytest.mark.parametrize(("fill", "dtype"), [(1e200, "f8"), (3.4e38, "f4")])
def test_overflow_is_an_error(rng, fill, dtype):
    X, Z = rng.random((2, 9, 4), dtype)
    X[0] = fill
    with pytest.raises(ValueError, match="overflows"):
        nt.topological_loss_and_grad(X, Z)
