"""The loss in autograd, PyTorch and JAX: a first derivative that is right, and no second that is wrong."""

import autograd
import numpy as np
import pytest

import numtopo as nt

X = np.random.default_rng(0).normal(size=(20, 5))
Z = np.random.default_rng(1).normal(size=(20, 2)).astype(np.float32)
OPTIONS = [{}, {"max_dim": 1}, {"term": "rtd-lite"}]


@pytest.mark.parametrize(
    "loss", [lambda z: nt.topological_loss(X, z), lambda z: nt.nn.mean_squared_error(z, X[:, :2])]
)
def test_autograd_refuses_a_second_derivative(loss):
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        autograd.hessian(lambda z: loss(z) + (z**2).sum())(Z)


def test_autograd_refuses_a_gradient_in_the_data_alone():
    with pytest.raises(ValueError, match="none in the data"):
        autograd.grad(nt.topological_loss)(X, Z)


@pytest.mark.parametrize("options", OPTIONS)
def test_pytorch(options):
    torch = pytest.importorskip("torch")
    value, gradient = nt.topological_loss_and_grad(X, Z, **options)
    z = torch.tensor(Z, requires_grad=True)
    loss = nt.topological_loss(torch.tensor(X), z, **options)
    (3 * loss).backward()
    assert loss.item() == pytest.approx(value)
    np.testing.assert_allclose(z.grad, 3 * gradient, rtol=1e-6)
    functional = torch.func.grad(lambda z: nt.topological_loss(X, z, **options))
    np.testing.assert_allclose(functional(z.detach()), gradient)


def test_pytorch_in_half_precision_and_its_refusals():
    torch = pytest.importorskip("torch")
    z = torch.tensor(Z, dtype=torch.bfloat16, requires_grad=True)
    nt.topological_loss(1000 * X, z).backward()
    expected = nt.topological_loss_and_grad(1000 * X, z)[1]
    np.testing.assert_allclose(z.grad.float(), expected, rtol=0.01)
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        torch.autograd.functional.hessian(lambda z: nt.topological_loss(X, z) + z.square().sum(), z.float())
    with pytest.raises(ValueError, match="none in the data"):
        nt.topological_loss(z, torch.tensor(X))


@pytest.mark.parametrize("options", OPTIONS)
def test_jax(options):
    jax = pytest.importorskip("jax")
    value, gradient = nt.topological_loss_and_grad(X, Z, **options)
    differentiate = jax.value_and_grad(lambda x, z: nt.topological_loss(x, z, **options), 1)
    batched = jax.vmap(differentiate, (None, 0))(X, Z[None])
    for found in (differentiate(X, Z), jax.jit(differentiate)(X, Z), (batched[0][0], batched[1][0])):
        assert float(found[0]) == pytest.approx(value, rel=1e-5)
        np.testing.assert_allclose(found[1], gradient, atol=1e-5)


def test_jaxs_refusals():
    jax = pytest.importorskip("jax")
    z = jax.numpy.asarray(Z)
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        jax.hessian(lambda z: nt.topological_loss(X, z))(z)
    with pytest.raises(ValueError, match="none in the data"):
        jax.grad(nt.topological_loss)(X, z)
    with pytest.raises(ValueError, match="19 rows"):
        jax.grad(lambda z: nt.topological_loss(X[1:], z))(z)
