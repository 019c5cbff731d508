"""Arithmetic on integers that Python and kernels share."""

from numba.extending import register_jitable


@register_jitable(forceinline=True)
def ceil_divide(count: int, size: int) -> int:
    """How many parts of the given ``size`` it takes to hold ``count`` things."""
    return (count + size - 1) // size
