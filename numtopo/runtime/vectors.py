"""A SIMD vector type for kernels whose loops LLVM does not vectorise by itself.

Vectors take ``+ - * /``, comparisons, ``& | ^`` on masks and integers, ``abs`` and ``len``. A scalar operand is
spread over the lanes. Loads and stores run along an array's last axis, which must be contiguous,
convert between float32 and float64, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32
# Six wide vectors and their operands fill the register file: 32 of 64 bytes, or 16 of 32.
WIDE_BYTES = 256 if "+avx512f" in _FEATURES else 64

_I32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def lane_numbers(numbers: Any) -> Any:
    """The IR constant that holds the given lane numbers."""
    return ir.Constant(ir.VectorType(_I32, len(numbers)), list(numbers))


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, wanted.dtype), _I32(0))
    return builder.shuffle_vector(first, empty, lane_numbers([0] * wanted.lanes))


def _call(builder: Any, name: str, vector: Any, returns: Any, *args: Any) -> Any:
    """Call the overload of an LLVM intrinsic for the IR type ``vector``."""
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    name += ".p0" if "masked" in name else ""
    signature = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _constructor(count_lanes: Callable[[int], int]) -> Any:
    @intrinsic
    def filled(_: Any, array: Any, value: Any) -> Any:
        vector = Vector(array.dtype, count_lanes(array.dtype.bitwidth // 8))
        return vector(array, value), lambda c, b, _, args: _spread(c, b, args[1], value, vector)

    return filled


# narrow(array, value) and wide(array, value): `value` in every lane, in the array's dtype.
narrow = _constructor(lambda itemsize: REGISTER_BYTES // itemsize)
wide = _constructor(lambda itemsize: WIDE_BYTES // itemsize)
half_wide = _constructor(lambda itemsize: WIDE_BYTES // 2 // itemsize)
sixteen = _constructor(lambda _: 16)  # For vectors of several types that share their masks.


def _lanewise(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    """Define ``function`` on any mix of scalars and vectors whose last vector sets the type."""

    def vector_among(args: Any) -> Any:
        return next((arg for arg in reversed(args) if isinstance(arg, Vector)), None)

    def result(*args: Any) -> Any:
        vector = vector_among([arg for arg in args if arg is not None])
        return Vector(types.boolean, vector.lanes) if vector and gives_mask else vector

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = vector_among(signature.args)
        typed = zip(args, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *arg, vector) for arg in typed))

    arity = emit.__code__.co_argcount - 1
    typers = [lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c)]
    type_callable(function)(lambda _: typers[arity - 1])
    for position in range(arity):
        operands = [types.Number] * position + [Vector] + [types.Any] * (arity - position - 1)
        lower_builtin(function, *operands)(lower)


def _in_kernels_only(name: str, emit: Callable[..., Any]) -> Any:
    def function(*_: Any) -> Any:
        raise TypeError(f"{name} takes vectors, which exist only in kernels")

    _lanewise(function, emit)
    return function


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, x: Any, y: Any) -> Any:
        compare = builder.icmp_signed if isinstance(x.type.element, ir.IntType) else builder.fcmp_ordered
        return compare(symbol, x, y)

    return emit


_lanewise(operator.add, lambda b, x, y: b.fadd(x, y))
_lanewise(operator.sub, lambda b, x, y: b.fsub(x, y))
_lanewise(operator.mul, lambda b, x, y: b.fmul(x, y))
_lanewise(operator.truediv, lambda b, x, y: b.fdiv(x, y))
_lanewise(operator.and_, lambda b, x, y: b.and_(x, y))
_lanewise(operator.or_, lambda b, x, y: b.or_(x, y))
_lanewise(operator.xor, lambda b, x, y: b.xor(x, y))
_lanewise(abs, lambda b, x: _call(b, "fabs", x.type, x.type, x))
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _lanewise(getattr(operator, _name), _comparison(_symbol), gives_mask=True)

fma = _in_kernels_only("fma", lambda b, x, y, z: _call(b, "fmuladd", x.type, x.type, x, y, z))
sqrt = _in_kernels_only("sqrt", lambda b, x: _call(b, "sqrt", x.type, x.type, x))
where = _in_kernels_only("where", lambda b, mask, x, y: b.select(mask, x, y))
# Both give their second argument where either is NaN.
lesser = _in_kernels_only("lesser", lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
greater = _in_kernels_only("greater", lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))

type_callable(len)(lambda _: lambda vector: types.intp if isinstance(vector, Vector) else None)
lower_builtin(len, Vector)(lambda c, _, sig, __: c.get_constant(types.intp, sig.args[0].lanes))


def _reduction(name: str, *start: float) -> Any:
    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            element = args[0].type.element
            value = _call(builder, name, args[0].type, element, *map(element, start), *args)
            value.fastmath.update(["nnan", "reassoc"])
            return value

        return vector.dtype(vector), emit

    return reduce


# Reductions over the lanes of a vector that holds no NaN.
lane_sum = _reduction("vector.reduce.fadd", 0.0)
smallest = _reduction("vector.reduce.fmin")
largest = _reduction("vector.reduce.fmax")


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def lowest_bit(_: Any, integer: Any) -> Any:
    """The position of the lowest bit that is set."""
    return integer(integer), lambda c, builder, _, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def highest_bit(_: Any, integer: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(integer.bitwidth - 1), builder.ctlz(args[0], cgutils.true_bit))

    return integer(integer), emit


@intrinsic
def count_bits(_: Any, integer: Any) -> Any:
    return integer(integer), lambda c, builder, _, args: builder.ctpop(args[0])


def address(context: Any, builder: Any, array_type: Any, array: Any, index_type: Any, index: Any) -> Any:
    """The IR pointer to ``array[index]``, for an integer or a tuple of them."""
    if isinstance(index_type, types.BaseTuple):
        typed = list(zip(cgutils.unpack_tuple(builder, index), index_type, strict=True))
    else:
        typed = [(index, index_type)]
    indices = [context.cast(builder, value, given, types.intp) for value, given in typed]
    view = context.make_array(array_type)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, array_type, view, indices)


def _convert(builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if given == wanted:
        return value
    if wanted == types.float64:
        return builder.fpext(value, ir.VectorType(ir.DoubleType(), value.type.count))
    return builder.fptrunc(value, ir.VectorType(ir.FloatType(), value.type.count))


def _access(whole: Callable[..., Any], masked: Callable[..., Any]) -> Any:
    """An intrinsic ``(vector, array, index, count=None)`` on the first ``count`` lanes."""

    @intrinsic
    def access(_: Any, vector: Any, array: Any, index: Any, count: Any = None) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = _convert(builder, args[0], vector.dtype, array.dtype)
            pointer = address(context, builder, array, args[1], index, args[2])
            pointer = builder.bitcast(pointer, value.type.as_pointer())
            if not isinstance(count, types.Integer):
                return _convert(builder, whole(builder, value, pointer), array.dtype, vector.dtype)
            result = cgutils.alloca_once(builder, value.type)
            is_whole = builder.icmp_signed(">=", args[3], args[3].type(vector.lanes))
            with builder.if_else(is_whole, likely=True) as (then, otherwise):
                with then:
                    builder.store(whole(builder, value, pointer), result)
                with otherwise:
                    limit = _spread(context, builder, args[3], count, Vector(types.int32, vector.lanes))
                    mask = builder.icmp_signed("<", lane_numbers(range(vector.lanes)), limit)
                    builder.store(masked(builder, value, pointer, mask), result)
            return _convert(builder, builder.load(result), array.dtype, vector.dtype)

        return vector(vector, array, index, types.none if count is None else count), emit

    return access


def _store_whole(builder: Any, value: Any, pointer: Any) -> Any:
    builder.store(value, pointer, align=1)
    return value


def _store_masked(builder: Any, value: Any, pointer: Any, mask: Any) -> Any:
    _call(builder, "masked.store", value.type, ir.VoidType(), value, pointer, _I32(1), mask)
    return value


# load(fill, array, index, count=None): lanes from `count` on keep the value they have in `fill`.
load = _access(
    lambda b, _, pointer: b.load(pointer, align=1),
    lambda b, v, pointer, mask: _call(b, "masked.load", v.type, v.type, pointer, _I32(1), mask, v),
)
# store(vector, array, index, count=None)
store = _access(_store_whole, _store_masked)
