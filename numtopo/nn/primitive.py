"""How a kernel's result and its gradient enter autograd's trace."""

from collections.abc import Callable
from typing import Any

from autograd.extend import defvjp_argnums, primitive


def record(x: Any, value: Any, backward: Callable[[Any], Any]) -> Any:
    """Make ``value``, computed from ``getval(x)``, one primitive with the VJP ``backward``."""
    return _recorded(x, (value, backward))


@primitive
def _recorded(x: Any, result: tuple[Any, Any]) -> Any:
    return result[0]


defvjp_argnums(_recorded, lambda _, __, args, ___: lambda g: (args[1][1](g),))
