"""Arguments that are one number or one choice. ``name`` is what the error calls the argument."""

import math
import numbers
from collections.abc import Collection
from typing import Any

# Anything else is refused unseen: an array, for one, cannot be looked for among the choices.
_CHOICE_TYPES = (str, int, numbers.Integral)


def check_integer(name: str, value: Any, minimum: int) -> int:
    """``value`` as an ``int`` of at least ``minimum``. True and False are refused."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}.")
    return int(value)


def check_number(name: str, value: Any, *, positive: bool = False) -> float:
    """``value`` as a finite float that is not negative, or that is ``positive``."""
    number = float(value) if isinstance(value, numbers.Real) else math.nan
    if not 0 <= number < math.inf or (positive and number == 0):
        bound = "above 0" if positive else "of at least 0"
        raise ValueError(f"{name} must be a finite number {bound}, not {value!r}.")
    return number


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a ``value`` that is not among ``choices``, which are texts or integers."""
    if not isinstance(value, _CHOICE_TYPES) or value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise ValueError(f"{name} must be one of {listed}, not {value!r}.")
