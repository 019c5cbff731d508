"""Masks as integers, so that a kernel can count the true lanes or visit them one by one."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_NEVER_ZERO = cgutils.true_bit  # A promise to LLVM, which then emits no test for zero.


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        one_bit_a_lane = builder.bitcast(args[0], ir.IntType(mask.lanes))
        return builder.zext(one_bit_a_lane, ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def lowest_bit(_: Any, integer: Any) -> Any:
    """The position of the lowest bit that is set. There must be one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], _NEVER_ZERO)

    return integer(integer), emit


@intrinsic
def highest_bit(_: Any, integer: Any) -> Any:
    """The position of the highest bit that is set. There must be one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        top_position = args[0].type(integer.bitwidth - 1)
        leading_zeros = builder.ctlz(args[0], _NEVER_ZERO)
        return builder.sub(top_position, leading_zeros)

    return integer(integer), emit


@intrinsic
def count_bits(_: Any, integer: Any) -> Any:
    """The number of bits that are set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return integer(integer), emit
