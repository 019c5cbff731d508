"""Unchecked access to memory: views, stack space, prefetches and in-register transposes."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from numtopo.runtime.vectors import REGISTER_BYTES, address, lane_numbers

CACHE_LINE_BYTES = 64


def _view(context: Any, builder: Any, matrix: Any, data: Any, shape: Any, strides: Any) -> Any:
    view = context.make_array(matrix)(context, builder)
    itemsize = context.get_constant(types.intp, matrix.dtype.bitwidth // 8)
    populate_array(view, data, shape, strides, itemsize, meminfo=None)
    return view._getvalue()


@intrinsic
def window(_: Any, matrix: Any, top: Any, left: Any, height: Any, width: Any) -> Any:
    """``matrix[top : top + height, left : left + width]``, which does not keep ``matrix`` alive.

    Every window has one type, so what takes windows compiles once for all layouts, and threads
    do not contend for a reference count.
    """
    result = types.Array(matrix.dtype, 2, "A")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.make_array(matrix)(context, builder, args[0])
        corner = cgutils.get_item_pointer(context, builder, matrix, whole, args[1:3])
        shape = []
        for axis, extent in enumerate(cgutils.unpack_tuple(builder, whole.shape)):
            rest, asked = builder.sub(extent, args[1 + axis]), args[3 + axis]
            shape.append(builder.select(builder.icmp_signed("<", rest, asked), rest, asked))
        return _view(context, builder, result, corner, shape, whole.strides)

    return result(matrix, *[types.intp] * 4), emit


@intrinsic
def flipped(_: Any, matrix: Any, flip: Any) -> Any:
    """A window on all of ``matrix``, transposed if ``flip``."""
    result = types.Array(matrix.dtype, 2, "A")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = context.make_array(matrix)(context, builder, args[0])

        def ordered(pair: Any) -> list[Any]:
            first, second = cgutils.unpack_tuple(builder, pair)
            return [builder.select(args[1], second, first), builder.select(args[1], first, second)]

        shape, strides = ordered(whole.shape), ordered(whole.strides)
        return _view(context, builder, result, whole.data, shape, strides)

    return result(matrix, types.boolean), emit


@intrinsic(prefer_literal=True)
def stack_vectors(_: Any, vector: Any, count: Any) -> Any:
    """An uninitialised, aligned matrix on the stack with ``count`` rows, each one ``vector``."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    result = types.Array(vector.dtype, 2, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element, itemsize = context.get_data_type(vector.dtype), vector.dtype.bitwidth // 8
        with builder.goto_entry_block():
            data = builder.alloca(element, count.literal_value * vector.lanes)
            data.align = CACHE_LINE_BYTES
        sizes = (count.literal_value, vector.lanes, vector.lanes * itemsize, itemsize)
        constants = [context.get_constant(types.intp, size) for size in sizes]
        return _view(context, builder, result, data, constants[:2], constants[2:])

    return result(vector, count), emit


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """``array[index]`` without the test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, array, args[0], index, args[1]))

    return array.dtype(array, index), emit


@intrinsic(prefer_literal=True)
def prefetch(_: Any, array: Any, index: Any, n_bytes: Any) -> Any:
    """Start to bring ``n_bytes`` from ``array[index]`` on into the cache. Any index is safe."""
    if not isinstance(n_bytes, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, array, args[0], index, args[1])
        i32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, i32, i32, i32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, n_bytes.literal_value + 1, CACHE_LINE_BYTES):
            line = cgutils.pointer_add(builder, start, offset, cgutils.voidptr_t)
            builder.call(function, [line, i32(0), i32(2), i32(1)])  # Read, into L2, data.

    return types.none(array, index, n_bytes), emit


@intrinsic
def transpose_square(_: Any, source: Any, target: Any, i: Any, j: Any) -> Any:
    """Copy the register-wide square at ``source[i, j]`` to ``target[j, i]``, transposed."""
    side = 8 * REGISTER_BYTES // source.dtype.bitwidth
    half = side // 2
    interleavings = [
        lane_numbers([start + lane // 2 + side * (lane % 2) for lane in range(side)]) for start in (0, half)
    ]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer_type = ir.VectorType(context.get_data_type(source.dtype), side).as_pointer()

        def rows(matrix: Any, value: Any, top: Any, left: Any) -> Any:
            view = context.make_array(matrix)(context, builder, value)
            for row in range(side):
                index = [builder.add(top, top.type(row)), left]
                pointer = cgutils.get_item_pointer(context, builder, matrix, view, index)
                yield builder.bitcast(pointer, pointer_type)

        vectors = [builder.load(row, align=1) for row in rows(source, args[0], args[2], args[3])]
        for _ in range(half.bit_length()):  # log2(side) perfect shuffles are a transpose.
            vectors = [
                builder.shuffle_vector(vectors[row], vectors[row + half], lanes)
                for row in range(half)
                for lanes in interleavings
            ]
        for vector, row in zip(vectors, rows(target, args[1], args[3], args[2]), strict=True):
            builder.store(vector, row, align=1)

    return types.none(source, target, types.intp, types.intp), emit
