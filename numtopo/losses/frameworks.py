"""A loss of data ``X`` and codes ``Z`` as a differentiable function in the framework that ``Z`` belongs to.

Neither PyTorch nor JAX is ever imported first by numtopo: whoever has one of their arrays has imported it.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from autograd.tracer import getval, isbox

from numtopo.nn.losses import with_gradient
from numtopo.nn.primitive import NO_SECOND_DERIVATIVE

LossAndGradient = Callable[[Any, Any], tuple[float, np.ndarray]]

_NO_GRADIENT_IN_X = "The loss has a gradient in its second argument, the codes Z, and none in the data X."


def differentiable(loss_and_gradient: LossAndGradient, X: Any, Z: Any) -> Any:
    """The loss, traced in ``Z`` by PyTorch, JAX or autograd. ``X`` is a constant."""
    torch = sys.modules.get("torch")
    if torch and isinstance(Z, torch.Tensor):
        return _in_torch(torch, loss_and_gradient, X, Z)
    jax = sys.modules.get("jax")
    if jax and isinstance(Z, jax.Array):
        return _in_jax(jax, loss_and_gradient, X, Z)
    return _in_autograd(loss_and_gradient, X, Z)


def _in_autograd(loss_and_gradient: LossAndGradient, X: Any, Z: Any) -> Any:
    if isbox(X) and not isbox(Z):
        raise ValueError(_NO_GRADIENT_IN_X)
    value, gradient = loss_and_gradient(getval(X), getval(Z))
    return with_gradient(Z, value, gradient)


def _in_torch(torch: Any, loss_and_gradient: LossAndGradient, X: Any, Z: Any) -> Any:
    traces_data = torch.is_grad_enabled() and getattr(X, "requires_grad", False)
    if traces_data and not Z.requires_grad:
        raise ValueError(_NO_GRADIENT_IN_X)
    value, _ = _torch_function(torch).apply(loss_and_gradient, X, Z)
    return value


@functools.cache
def _torch_function(torch: Any) -> Any:
    class Loss(torch.autograd.Function):
        """The gradient is a second output, so that an attempt to differentiate it comes back here."""

        @staticmethod
        def forward(loss_and_gradient: LossAndGradient, X: Any, Z: Any) -> tuple[Any, Any]:
            value, gradient = loss_and_gradient(X, Z)
            in_z = torch.as_tensor(gradient, device=Z.device)  # At least float32: a sum can overflow float16.
            return in_z.new_tensor(value), in_z

        @staticmethod
        def setup_context(context: Any, inputs: Any, outputs: tuple[Any, Any]) -> None:
            context.set_materialize_grads(False)
            _, in_z = outputs
            context.save_for_backward(in_z)

        @staticmethod
        def backward(context: Any, upstream: Any, upstream_of_gradient: Any) -> tuple[None, None, Any]:
            if upstream_of_gradient is not None:
                raise NotImplementedError(NO_SECOND_DERIVATIVE)
            (in_z,) = context.saved_tensors
            if upstream is None:
                return None, None, None
            return None, None, upstream * in_z  # One for each argument of `forward`.

    return Loss


def _in_jax(jax: Any, loss_and_gradient: LossAndGradient, X: Any, Z: Any) -> Any:
    """``evaluate`` calls NumPy from traced code, and ``loss`` takes its derivative from there."""
    dtype = jax.numpy.promote_types(Z.dtype, np.float32)
    outputs = jax.ShapeDtypeStruct((), dtype), jax.ShapeDtypeStruct(Z.shape, dtype)
    traced_data = X if isinstance(X, jax.Array) else None  # JAX would round any other X to float32.

    def on_host(x: Any, z: Any) -> tuple[np.ndarray, np.ndarray]:
        data = X if x is None else np.asarray(x)
        value, gradient = loss_and_gradient(data, np.asarray(z))
        return np.asarray(value, dtype), gradient.astype(dtype, copy=False)

    @jax.custom_jvp
    def evaluate(x: Any, z: Any) -> Any:
        if isinstance(x, jax.core.Tracer) or isinstance(z, jax.core.Tracer):
            return jax.pure_callback(on_host, outputs, x, z, vmap_method="sequential")
        return tuple(map(jax.numpy.asarray, on_host(x, z)))  # Bad input then raises its own error.

    @evaluate.defjvp
    def refuse_second_derivative(primals: Any, tangents: Any) -> Any:
        raise NotImplementedError(NO_SECOND_DERIVATIVE)

    @jax.custom_jvp
    def loss(x: Any, z: Any) -> Any:
        value, _ = evaluate(x, z)
        return value

    def derivative(primals: Any, tangents: Any) -> tuple[Any, Any]:
        _, z_tangent = tangents
        if isinstance(z_tangent, jax.custom_derivatives.SymbolicZero):
            raise ValueError(_NO_GRADIENT_IN_X)
        value, gradient = evaluate(*primals)
        return value, (gradient * z_tangent).sum()

    loss.defjvp(derivative, symbolic_zeros=True)
    return loss(traced_data, Z)
