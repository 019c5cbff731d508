"""How a kernel's result and its gradient enter autograd's trace.

To differentiate a function, autograd wraps its argument in a *box*. Each call of a *primitive* on a box becomes
a node of the trace, and gives a box again. The backward pass then visits the nodes in reverse and calls each
one's vector-Jacobian product (VJP), which turns the gradient in the node's output into that in its input.

The usual way is a primitive for each operation, with its VJP registered apart from it. But a layer's backward
pass needs what its forward pass left in local variables. So here one primitive serves all. A layer computes its
value first, on plain arrays, and hands it over with a closure::

    def square(x):
        values = getval(x)  # Without the box, if there is one.

        def backward(upstream):
            return 2 * values * upstream

        return record(x, values**2, backward)
"""

from __future__ import annotations  # Or else each step would evaluate those of the closures anew.

from collections.abc import Callable
from typing import Any

from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import isbox

NO_SECOND_DERIVATIVE = "numtopo's losses and layers have first derivatives only."

# From the gradient in a function's output to that in its input.
Backward = Callable[[Any], Any]


def record(x: Any, value: Any, backward: Backward) -> Any:
    """Give ``value``, which was computed from ``getval(x)``, as a function of ``x`` with the VJP ``backward``.

    The result is in a box if ``x`` is. Otherwise it is ``value`` itself, and ``backward`` is never called.
    """
    return _recorded(x, (value, backward))


@primitive
def _recorded(x: Any, value_and_backward: tuple[Any, Backward]) -> Any:
    """Computes nothing. It takes ``x`` so that autograd links the new node to that of ``x``."""
    value, _ = value_and_backward
    return value


def _make_vjp(argnums: Any, value: Any, args: Any, kwargs: Any) -> Backward:
    """autograd calls this as it makes the node, with the arguments that ``_recorded`` got."""
    x, (_, backward) = args
    # autograd has taken one box off x. Another means an outer derivative, which cannot see into the
    # kernels of `backward`, and would take their result for a constant.
    if isbox(x):
        return _refuse_second_derivative

    def vjp(upstream: Any) -> tuple[Any]:
        return (backward(upstream),)  # A gradient for each traced argument, and only x is traced.

    return vjp


def _refuse_second_derivative(upstream: Any) -> Any:
    raise NotImplementedError(NO_SECOND_DERIVATIVE)


defvjp_argnums(_recorded, _make_vjp)
