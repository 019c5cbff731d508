"""Vectors to and from arrays.

``load(fill, array, index, count=None)`` gives a vector of the type of ``fill``, and
``store(vector, array, index, count=None)`` writes one. Both begin at ``array[index]`` and run along the last axis,
which must be contiguous. They convert between float32 and float64, and check no bounds.

With a ``count`` they touch the memory of that many lanes at most, which serves the end of a row. The other lanes
of a load keep the values that they have in ``fill``.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from numtopo.runtime.vectors.vector_type import I32, Vector, call_llvm, lane_numbers, spread

_ALIGNMENT = 1  # In bytes: a vector may begin anywhere.


def address(context: Any, builder: Any, array_type: Any, array: Any, index_type: Any, index: Any) -> Any:
    """The IR pointer to ``array[index]``, for an integer or a tuple of them."""
    if isinstance(index_type, types.BaseTuple):
        typed_indices = list(zip(cgutils.unpack_tuple(builder, index), index_type, strict=True))
    else:
        typed_indices = [(index, index_type)]
    indices = [context.cast(builder, value, given, types.intp) for value, given in typed_indices]
    fields = context.make_array(array_type)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, array_type, fields, indices)


def _convert(builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    """An IR vector of the dtype ``given`` in the dtype ``wanted``. If they differ, both are floats."""
    if given == wanted:
        return value
    if wanted == types.float64:
        return builder.fpext(value, ir.VectorType(ir.DoubleType(), value.type.count))
    return builder.fptrunc(value, ir.VectorType(ir.FloatType(), value.type.count))


def _emit_load(builder: Any, fill: Any, pointer: Any, mask: Any) -> Any:
    if mask is None:
        return builder.load(pointer, align=_ALIGNMENT)
    return call_llvm(builder, "masked.load", fill.type, fill.type, pointer, I32(_ALIGNMENT), mask, fill)


def _emit_store(builder: Any, value: Any, pointer: Any, mask: Any) -> Any:
    if mask is None:
        builder.store(value, pointer, align=_ALIGNMENT)
    else:
        call_llvm(builder, "masked.store", value.type, ir.VoidType(), value, pointer, I32(_ALIGNMENT), mask)
    return value


def _access(emit_access: Callable[..., Any]) -> Any:
    """Make ``load`` or ``store`` from ``emit_access(builder, vector, pointer, mask or None)``."""

    @intrinsic
    def access(_: Any, vector: Any, array: Any, index: Any, count: Any = None) -> Any:
        def emit_counted(context: Any, builder: Any, value: Any, pointer: Any, n_lanes: Any) -> Any:
            """A masked access is slower, so only a count short of the whole vector gets one."""
            result = cgutils.alloca_once(builder, value.type)
            is_whole = builder.icmp_signed(">=", n_lanes, n_lanes.type(vector.lanes))
            with builder.if_else(is_whole, likely=True) as (whole, partial):
                with whole:
                    builder.store(emit_access(builder, value, pointer, None), result)
                with partial:
                    limit = spread(context, builder, n_lanes, count, Vector(types.int32, vector.lanes))
                    mask = builder.icmp_signed("<", lane_numbers(range(vector.lanes)), limit)
                    builder.store(emit_access(builder, value, pointer, mask), result)
            return builder.load(result)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = _convert(builder, args[0], vector.dtype, array.dtype)
            first_item = address(context, builder, array, args[1], index, args[2])
            pointer = builder.bitcast(first_item, value.type.as_pointer())
            if isinstance(count, types.Integer):
                result = emit_counted(context, builder, value, pointer, args[3])
            else:
                result = emit_access(builder, value, pointer, None)
            return _convert(builder, result, array.dtype, vector.dtype)

        count_type = types.none if count is None else count
        return vector(vector, array, index, count_type), emit

    return access


load = _access(_emit_load)
store = _access(_emit_store)
