"""Calls from one kernel to another by its address.

Numba copies a helper into each function that calls it, directly or not, and optimises every copy anew. A large
function that is called by its address is compiled once.
"""

import functools
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic


@functools.cache
def block_address(kernel: Any, *dtypes: np.dtype) -> int:
    """The address of ``kernel(*windows, flag)``, which returns nothing, for windows of the given ``dtypes``.

    It holds in this process and its forks, and must not be stored.
    """
    arg_types = (*(types.Array(from_dtype(dtype), 2, "A") for dtype in dtypes), types.boolean)
    kernel.compile(arg_types)
    compiled = kernel.overloads[arg_types]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


@intrinsic
def call_block(_: Any, address: Any, windows: Any, flag: Any) -> Any:
    """In a kernel, call what ``block_address`` gave. Nothing checks that it was for these ``windows``' dtypes."""
    arg_types = (*windows, types.boolean)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, windows, flag = args
        convention = context.call_conv
        function = builder.inttoptr(address, convention.get_function_type(types.none, arg_types).as_pointer())
        values = [*cgutils.unpack_tuple(builder, windows), flag]
        status, _ = convention.call_function(builder, function, types.none, arg_types, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)

    return types.none(types.int64, windows, types.boolean), emit
