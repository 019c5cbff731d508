"""Ctrl-C within a long kernel."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def check_signals(_: Any) -> Any:
    """Run Python's signal handlers, and raise what they raise. Only for the thread that Python called."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        python = context.get_python_api(builder)
        check_type = ir.FunctionType(ir.IntType(32), [])
        check = cgutils.get_or_insert_function(builder.module, check_type, "PyErr_CheckSignals")

        gil_state = python.gil_ensure()
        status = builder.call(check, [])
        python.gil_release(gil_state)

        handler_raised = cgutils.is_not_null(builder, status)
        with cgutils.if_unlikely(builder, handler_raised):
            context.call_conv.return_exc(builder)  # Python holds the exception already.

    return types.none(), emit
