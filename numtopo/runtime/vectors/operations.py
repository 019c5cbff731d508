"""Arithmetic on vectors: lane by lane, and across the lanes of one vector."""

import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from numtopo.runtime.vectors.vector_type import Vector, call_llvm, spread

# ``emit(builder, *operands)`` writes the IR of an operation, whose operands are all vectors by then.
Emit = Callable[..., Any]


def _last_vector(operand_types: Sequence[Any]) -> Any:
    """The type to which an operation spreads its scalars, or None if it has no vector.

    It is the last one, because ``where`` begins with a mask.
    """
    for operand_type in reversed(operand_types):
        if isinstance(operand_type, Vector):
            return operand_type
    return None


def _define_lanewise(function: Any, emit: Emit, gives_mask: bool = False) -> None:
    """Teach Numba ``function`` for any mix of scalars and vectors."""
    n_operands = len(inspect.signature(emit).parameters) - 1

    def result_type(*operand_types: Any) -> Any:
        vector = _last_vector(operand_types)
        if vector is None:
            return None  # Numba goes on to its own definitions.
        if gives_mask:
            return Vector(types.boolean, vector.lanes)
        return vector

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = _last_vector(signature.args)
        operands = [
            spread(context, builder, value, given, vector)
            for value, given in zip(args, signature.args, strict=True)
        ]
        return emit(builder, *operands)

    # Numba reads the number of operands from the parameters of this function, so it cannot take `*args`.
    typer = {
        1: lambda x: result_type(x),
        2: lambda x, y: result_type(x, y),
        3: lambda x, y, z: result_type(x, y, z),
    }[n_operands]
    type_callable(function)(lambda typing_context: typer)

    # One pattern for each place that the first vector can have, so that no call matches two.
    for n_before in range(n_operands):
        n_after = n_operands - n_before - 1
        pattern = [types.Number] * n_before + [Vector] + [types.Any] * n_after
        lower_builtin(function, *pattern)(lower)


def _lanewise(emit: Emit) -> Any:
    """Turn ``emit(builder, *operands)`` into a function that kernels call with the operands alone."""

    def function(*operands: Any) -> Any:
        raise TypeError(f"{emit.__name__} takes vectors, which exist only in kernels")

    _define_lanewise(function, emit)
    return function


def _comparison(symbol: str) -> Emit:
    """Integers compare as signed. Every comparison with NaN is false, even ``!=``."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        if isinstance(x.type.element, ir.IntType):
            return builder.icmp_signed(symbol, x, y)
        return builder.fcmp_ordered(symbol, x, y)

    return emit


_define_lanewise(operator.add, lambda builder, x, y: builder.fadd(x, y))
_define_lanewise(operator.sub, lambda builder, x, y: builder.fsub(x, y))
_define_lanewise(operator.mul, lambda builder, x, y: builder.fmul(x, y))
_define_lanewise(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))
_define_lanewise(abs, lambda builder, x: call_llvm(builder, "fabs", x.type, x.type, x))

_define_lanewise(operator.and_, lambda builder, x, y: builder.and_(x, y))
_define_lanewise(operator.or_, lambda builder, x, y: builder.or_(x, y))
_define_lanewise(operator.xor, lambda builder, x, y: builder.xor(x, y))

_define_lanewise(operator.lt, _comparison("<"), gives_mask=True)
_define_lanewise(operator.le, _comparison("<="), gives_mask=True)
_define_lanewise(operator.eq, _comparison("=="), gives_mask=True)
_define_lanewise(operator.ne, _comparison("!="), gives_mask=True)
_define_lanewise(operator.ge, _comparison(">="), gives_mask=True)
_define_lanewise(operator.gt, _comparison(">"), gives_mask=True)


@_lanewise
def fma(builder: Any, x: Any, y: Any, z: Any) -> Any:
    """``x * y + z``, rounded once if the processor has a fused multiply-add, and twice if not."""
    return call_llvm(builder, "fmuladd", x.type, x.type, x, y, z)


@_lanewise
def sqrt(builder: Any, x: Any) -> Any:
    """The square root."""
    return call_llvm(builder, "sqrt", x.type, x.type, x)


@_lanewise
def where(builder: Any, mask: Any, x: Any, y: Any) -> Any:
    """``x`` where ``mask`` is true, and ``y`` elsewhere. One of the two must be a vector."""
    return builder.select(mask, x, y)


@_lanewise
def lesser(builder: Any, x: Any, y: Any) -> Any:
    """The minimum, or ``y`` where either is NaN."""
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


@_lanewise
def greater(builder: Any, x: Any, y: Any) -> Any:
    """The maximum, or ``y`` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _reduction(name: str, start: float | None = None) -> Any:
    """Make ``reduce(vector)`` from LLVM's function ``name``. The vector holds floats, and no NaN."""

    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            (lanes,) = args
            element = lanes.type.element
            operands = [lanes] if start is None else [element(start), lanes]
            result = call_llvm(builder, name, lanes.type, element, *operands)
            result.fastmath.update(
                ["nnan", "reassoc"]
            )  # Lets LLVM halve the vector, and not go lane by lane.
            return result

        return vector.dtype(vector), emit

    return reduce


lane_sum = _reduction("vector.reduce.fadd", start=0.0)
smallest = _reduction("vector.reduce.fmin")
largest = _reduction("vector.reduce.fmax")
