"""Matrices that lie in a flat buffer, as the windows of ``views``."""

from typing import Any

from numba import types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


@intrinsic
def matrix_at(_: Any, buffer: Any, start: Any, n_rows: Any, n_columns: Any) -> Any:
    """A window on the matrix that lies in the contiguous ``buffer``, row by row, from entry ``start`` on."""
    result = types.Array(buffer.dtype, 2, "A")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, start, n_rows, n_columns = args
        corner = builder.gep(context.make_array(buffer)(context, builder, array).data, [start])
        itemsize = context.get_constant(types.intp, buffer.dtype.bitwidth // 8)
        strides = [builder.mul(n_columns, itemsize), itemsize]
        fields = context.make_array(result)(context, builder)
        populate_array(fields, corner, [n_rows, n_columns], strides, itemsize, meminfo=None)
        return fields._getvalue()

    return result(buffer, types.intp, types.intp, types.intp), emit
