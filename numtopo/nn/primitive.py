"""How a kernel's result and its gradient enter autograd's trace."""

from collections.abc import Callable
from typing import Any

from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import isbox

NO_SECOND_DERIVATIVE = "numtopo's losses and layers have first derivatives only."


def record(x: Any, value: Any, backward: Callable[[Any], Any]) -> Any:
    """Make ``value``, computed from ``getval(x)``, one primitive with the VJP ``backward``."""
    return _recorded(x, (value, backward))


@primitive
def _recorded(x: Any, result: tuple[Any, Any]) -> Any:
    return result[0]


def _make_vjp(argnums: Any, value: Any, args: Any, kwargs: Any) -> Callable[[Any], Any]:
    x, (_, backward) = args
    # autograd has taken one trace off x. If another is left, it would see the gradient as a constant.
    if isbox(x):
        return _refuse_second_derivative
    return lambda upstream: (backward(upstream),)


def _refuse_second_derivative(upstream: Any) -> Any:
    raise NotImplementedError(NO_SECOND_DERIVATIVE)


defvjp_argnums(_recorded, _make_vjp)
