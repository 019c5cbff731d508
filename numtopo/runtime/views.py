"""Unchecked access to memory: windows, stack space, prefetches and in-register transposes.

A *window* is a view of a matrix that holds no reference to it. Every window of a dtype has the same Numba type,
so a helper that takes windows compiles once for all layouts, and threads do not contend for a reference count.
The price: Numba frees an array after the last line that names it. So a kernel that allocates an array and uses
it through windows must call ``keep_alive`` on it when it is done with them.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from numtopo.runtime.vectors.loads import address
from numtopo.runtime.vectors.vector_type import I32, REGISTER_BYTES, lane_numbers

CACHE_LINE_BYTES = 64

# The arguments of LLVM's prefetch.
_FOR_READING = I32(0)
_INTO_SECOND_LEVEL = I32(2)
_AS_DATA = I32(1)


def _window_type(matrix: Any) -> Any:
    return types.Array(matrix.dtype, 2, "A")  # "A" is any layout.


def _fields(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """The ``data``, ``shape`` and ``strides`` of an IR array."""
    return context.make_array(array_type)(context, builder, array)


def _unowned_array(context: Any, builder: Any, array_type: Any, data: Any, shape: Any, strides: Any) -> Any:
    """An IR array on the memory at ``data``, with no reference count."""
    fields = context.make_array(array_type)(context, builder)
    itemsize = context.get_constant(types.intp, array_type.dtype.bitwidth // 8)
    populate_array(fields, data, shape, strides, itemsize, meminfo=None)
    return fields._getvalue()


def _clipped_length(builder: Any, start: Any, length: Any, extent: Any) -> Any:
    """The IR for ``min(extent - start, length)``."""
    rest = builder.sub(extent, start)
    return builder.select(builder.icmp_signed("<", rest, length), rest, length)


@intrinsic
def window(_: Any, matrix: Any, top: Any, left: Any, height: Any, width: Any) -> Any:
    """The window ``matrix[top : top + height, left : left + width]``, whose corner must lie in the matrix."""
    result = _window_type(matrix)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, top, left, height, width = args
        whole = _fields(context, builder, matrix, array)
        corner = cgutils.get_item_pointer(context, builder, matrix, whole, [top, left])
        n_rows, n_columns = cgutils.unpack_tuple(builder, whole.shape)
        height = _clipped_length(builder, top, height, n_rows)
        width = _clipped_length(builder, left, width, n_columns)
        return _unowned_array(context, builder, result, corner, [height, width], whole.strides)

    return result(matrix, types.intp, types.intp, types.intp, types.intp), emit


@intrinsic
def flipped(_: Any, matrix: Any, flip: Any) -> Any:
    """A window on all of ``matrix``, transposed if ``flip``."""
    result = _window_type(matrix)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, flip = args
        whole = _fields(context, builder, matrix, array)

        def swapped_if_flip(pair: Any) -> list[Any]:
            first, second = cgutils.unpack_tuple(builder, pair)
            return [builder.select(flip, second, first), builder.select(flip, first, second)]

        shape = swapped_if_flip(whole.shape)
        strides = swapped_if_flip(whole.strides)
        return _unowned_array(context, builder, result, whole.data, shape, strides)

    return result(matrix, types.boolean), emit


@intrinsic
def keep_alive(_: Any, array: Any) -> Any:
    """Keep ``array`` from being freed before this line, for the sake of its windows. It costs nothing."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_dummy_value()

    return types.none(array), emit


@intrinsic(prefer_literal=True)
def stack_vectors(_: Any, vector: Any, count: Any) -> Any:
    """An uninitialised, aligned matrix with ``count`` rows, each of which holds one ``vector``.

    ``count`` must be a constant. The matrix lies on the stack, and lasts until the calling function returns.
    """
    if not isinstance(count, types.IntegerLiteral):
        return None
    result = types.Array(vector.dtype, 2, "C")
    n_rows = count.literal_value
    itemsize = vector.dtype.bitwidth // 8

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():  # So that a call in a loop takes the space only once.
            data = builder.alloca(context.get_data_type(vector.dtype), n_rows * vector.lanes)
            data.align = CACHE_LINE_BYTES
        shape = [context.get_constant(types.intp, size) for size in (n_rows, vector.lanes)]
        strides = [context.get_constant(types.intp, size) for size in (vector.lanes * itemsize, itemsize)]
        return _unowned_array(context, builder, result, data, shape, strides)

    return result(vector, count), emit


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """``array[index]`` without the test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, array, args[0], index, args[1]))

    return array.dtype(array, index), emit


@intrinsic(prefer_literal=True)
def prefetch(_: Any, array: Any, index: Any, n_bytes: Any) -> Any:
    """Start to bring a constant ``n_bytes``, from ``array[index]`` on, into the cache. Any index is safe."""
    if not isinstance(n_bytes, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, array, args[0], index, args[1])
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
        fetch_line = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        # One line more than the bytes fill, since `start` may lie in the middle of one.
        for offset in range(0, n_bytes.literal_value + 1, CACHE_LINE_BYTES):
            line = cgutils.pointer_add(builder, start, offset, cgutils.voidptr_t)
            builder.call(fetch_line, [line, _FOR_READING, _INTO_SECOND_LEVEL, _AS_DATA])

    return types.none(array, index, n_bytes), emit


def _interleaving(side: int, first_lane: int) -> Any:
    """The shuffle that takes lanes from two vectors in turn, beginning at ``first_lane`` of each."""
    lanes = []
    for lane in range(first_lane, first_lane + side // 2):
        lanes += [lane, side + lane]  # LLVM numbers the second vector's lanes after the first's.
    return lane_numbers(lanes)


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """The columns of a square of IR vectors.

    A round interleaves each row of the upper half with its partner in the lower half. Write an entry's place
    in binary, row before column: the round rotates those bits by one. So log2(side) rounds swap the two.
    """
    side = len(rows)
    half = side // 2
    for _ in range(side.bit_length() - 1):
        shuffled = []
        for upper, lower in zip(rows[:half], rows[half:], strict=True):
            shuffled.append(builder.shuffle_vector(upper, lower, _interleaving(side, 0)))
            shuffled.append(builder.shuffle_vector(upper, lower, _interleaving(side, half)))
        rows = shuffled
    return rows


@intrinsic
def transpose_square(_: Any, source: Any, target: Any, i: Any, j: Any) -> Any:
    """Copy the register-wide square at ``source[i, j]`` to ``target[j, i]``, transposed.

    The rows of both matrices must be contiguous.
    """
    itemsize = source.dtype.bitwidth // 8
    side = REGISTER_BYTES // itemsize

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source_array, target_array, i, j = args
        pointer_type = ir.VectorType(context.get_data_type(source.dtype), side).as_pointer()

        def row_pointers(matrix: Any, array: Any, top: Any, left: Any) -> Any:
            fields = _fields(context, builder, matrix, array)
            for row in range(side):
                index = [builder.add(top, top.type(row)), left]
                pointer = cgutils.get_item_pointer(context, builder, matrix, fields, index)
                yield builder.bitcast(pointer, pointer_type)

        rows = [builder.load(pointer, align=1) for pointer in row_pointers(source, source_array, i, j)]
        columns = _transposed(builder, rows)
        for column, pointer in zip(columns, row_pointers(target, target_array, j, i), strict=True):
            builder.store(column, pointer, align=1)

    return types.none(source, target, types.intp, types.intp), emit
