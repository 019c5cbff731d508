"""Calls that Numba cannot write: to a task by its address, and to a function in a new native thread.

A task crosses to another thread as two integers, the addresses of its code and of its arguments. So the
workers compile once for tasks of all types. Its exception comes back as two integers as well.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import callconv, cgutils
from numba.extending import intrinsic

_I64 = ir.IntType(64)

# Every task is entered as ``entry(index, address of the arguments)``.
_ENTRY_ARGUMENTS = (types.int64, types.int64)


def _entry_type(context: Any) -> Any:
    return context.call_conv.get_function_type(types.none, _ENTRY_ARGUMENTS)


def _define_function(module: Any, function_type: Any) -> tuple[Any, Any]:
    """Add an empty IR function to ``module``. Give it, and a builder for its body."""
    function = ir.Function(module, function_type, module.get_unique_name("numtopo_entry"))
    function.linkage = "internal"
    return function, ir.IRBuilder(function.append_basic_block())


def emit_call(context: Any, builder: Any, function: Any, arg_types: Any, args: Any) -> Any:
    """Call a helper, given as its Numba type, on the IR values ``args``."""
    signature = function.get_call_type(context.typing_context, tuple(arg_types), {})
    cast_args = [
        context.cast(builder, value, given, wanted)
        for value, given, wanted in zip(args, arg_types, signature.args, strict=True)
    ]
    return context.get_function(function, signature)(builder, cast_args)


def emit_task(context: Any, builder: Any, task: Any, arg_types: Any, arguments: Any) -> tuple[Any, Any]:
    """The two addresses with which ``run_task`` calls ``task(index, *arguments)``.

    ``arg_types`` are the types of that call. The arguments lie on the stack, so they last until the
    function that is being built returns.
    """
    stored = cgutils.alloca_once_value(builder, arguments)

    entry, body = _define_function(builder.module, _entry_type(context))
    index, address = context.call_conv.get_arguments(entry)
    loaded = body.load(body.inttoptr(address, stored.type))
    emit_call(context, body, task, arg_types, [index, *cgutils.unpack_tuple(body, loaded)])
    context.call_conv.return_native_none(body)

    return builder.ptrtoint(entry, _I64), builder.ptrtoint(stored, _I64)


@intrinsic
def run_task(_: Any, function: Any, index: Any, arguments: Any) -> Any:
    """Run one task. Give Numba's code for its error and the address of its exception, or zeros."""
    outcome = types.UniTuple(types.int64, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        function, *entry_args = args
        entry = builder.inttoptr(function, _entry_type(context).as_pointer())
        status, _ = context.call_conv.call_function(builder, entry, types.none, _ENTRY_ARGUMENTS, entry_args)
        code = builder.select(status.is_error, builder.sext(status.code, _I64), _I64(0))
        exception = builder.select(status.is_user_exc, builder.ptrtoint(status.excinfoptr, _I64), _I64(0))
        return context.make_tuple(builder, outcome, [code, exception])

    return outcome(types.int64, types.int64, types.int64), emit


@intrinsic
def raise_if_failed(_: Any, code: Any, exception: Any) -> Any:
    """Raise the exception that ``run_task`` gave, in this thread or another, if there was one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code = builder.trunc(args[0], callconv.errcode_t)
        exception = builder.inttoptr(args[1], callconv.excinfo_ptr_t)
        status = context.call_conv._get_return_status(builder, code, exception)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)

    return types.none(types.int64, types.int64), emit


def thread_starter(target: Any) -> Any:
    """Make ``start(number)``, which runs the helper ``target(number)`` in a new native thread.

    ``start`` says whether the system allowed the thread. The thread never touches the interpreter.
    """

    @intrinsic
    def start(typing_context: Any, number: Any) -> Any:
        types.Dispatcher(target).get_call_type(typing_context, (types.int64,), {})  # Compiles it.

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            compiled = target.overloads[signature.args]
            context.add_linking_libs([compiled.library])

            # A thread begins in a C function of one pointer, which here carries the number.
            entry, body = _define_function(
                builder.module, ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
            )
            number = body.ptrtoint(entry.args[0], _I64)
            context.call_internal_no_propagate(body, compiled.fndesc, compiled.signature, [number])
            body.ret_void()

            # Python's own function serves every system, and needs no GIL. It gives -1 if it fails.
            start_type = ir.FunctionType(ir.IntType(32), [entry.type, cgutils.voidptr_t])
            start_thread = cgutils.get_or_insert_function(
                builder.module, start_type, "PyThread_start_new_thread"
            )
            identifier = builder.call(start_thread, [entry, builder.inttoptr(args[0], cgutils.voidptr_t)])
            return builder.icmp_signed("!=", identifier, identifier.type(-1))

        return types.boolean(types.int64), emit

    return start
