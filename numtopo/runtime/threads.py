"""``parallel_for``: threads for kernels, safe after a fork and from several callers at once.

None of Numba's portable threading layers is both, and a Python executor takes longer to hand
over a task than most tasks of a training step run. Here the caller posts its tasks on a board
and starts on them itself. Workers claim tasks from the same board, wait a moment for the next
job and then exit, so an idle process has no threads of ours.
"""

import atexit
import numbers
import os
import sys
import time
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import callconv, cgutils
from numba.extending import intrinsic

from numtopo.runtime.blas import limit_blas
from numtopo.runtime.jit import helper
from numtopo.runtime.machine import allowed_threads

# Slots of the board. Those that different threads write lie on different cache lines.
_MAX_WORKERS, _WORKERS, _TAKEN = 0, 1, 16
_N_FAILED, _ERROR_CODE, _EXCEPTION = 17, 18, 19  # The last two are those of the first task that failed.
_N_LANES, _N_TASKS, _FUNCTION, _ARGUMENTS, _UNFINISHED = 32, 33, 34, 35, 48
# The tasks are dealt to lanes in consecutive runs. A thread empties its own lane first, so it meets
# the same data from job to job. Each lane's slot counts its unclaimed tasks.
_FIRST_LANE, _LANE_STRIDE, _MAX_LANES = 64, 16, 16
_board = np.zeros(_FIRST_LANE + _LANE_STRIDE * _MAX_LANES, np.int64)
_allowed, _allowed_by = allowed_threads()
_board[_MAX_WORKERS] = _allowed - 1
if _allowed_by != "affinity":  # BLAS follows the affinity by itself.
    limit_blas(_allowed)
binding.add_symbol("numtopo_board", _board.ctypes.data)

_POLLS_PER_YIELD = 64
_YIELDS_BEFORE_EXIT = 4000  # A millisecond or two.
_I64 = ir.IntType(64)
_yield_core = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)


def get_threads() -> int:
    """The number of threads that kernels use."""
    return int(_board[_MAX_WORKERS]) + 1


def set_threads(count: int) -> None:
    """Set the number of threads that kernels use. No result of a kernel depends on it.

    Parameters
    ----------
    count
        At least 1. It also limits NumPy's BLAS, unless that has a lower limit of its own.
    """
    if not isinstance(count, numbers.Integral) or count < 1:
        raise ValueError(f"The number of threads must be an integer of at least 1, not {count!r}.")
    _board[_MAX_WORKERS] = count - 1
    limit_blas(int(count))


def _forget_parents_workers() -> None:
    _board[_WORKERS:] = 0


@atexit.register
def _dismiss_workers() -> None:
    """A worker must not outlive the board."""
    _board[_MAX_WORKERS] = 0
    while _board[_WORKERS] and not _board[_TAKEN]:
        time.sleep(1e-4)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_parents_workers)


def _slot(builder: Any, index: Any) -> Any:
    board = builder.module.globals.get("numtopo_board")
    if board is None:
        board = ir.GlobalVariable(builder.module, _I64, "numtopo_board")
    return builder.gep(board, [index])


@intrinsic
def _read(_: Any, slot: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_slot(builder, args[0]), "acquire", 8)

    return types.int64(types.int64), emit


def _atomic(operation: str) -> Any:
    @intrinsic
    def update(_: Any, slot: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.atomic_rmw(operation, _slot(builder, args[0]), args[1], "seq_cst")

        return types.int64(types.int64, types.int64), emit

    return update


# Both return the slot's earlier value.
_add, _swap = _atomic("add"), _atomic("xchg")


def _task_type(context: Any) -> Any:
    return context.call_conv.get_function_type(types.none, (types.int64, types.int64))


def _call(context: Any, builder: Any, function: Any, arg_types: Any, args: Any) -> Any:
    signature = function.get_call_type(context.typing_context, tuple(arg_types), {})
    typed = zip(args, arg_types, signature.args, strict=True)
    cast = [context.cast(builder, *argument) for argument in typed]
    return context.get_function(function, signature)(builder, cast)


def _define(builder: Any, kind: Any) -> tuple[Any, Any]:
    function = ir.Function(builder.module, kind, builder.module.get_unique_name("numtopo_entry"))
    function.linkage = "internal"
    return function, ir.IRBuilder(function.append_basic_block())


@intrinsic
def _run_task(_: Any, function: Any, index: Any, arguments: Any) -> Any:
    """Run one task. Give Numba's code for its error, or 0, and the address of its exception."""
    outcome = types.UniTuple(types.int64, 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        task = builder.inttoptr(args[0], _task_type(context).as_pointer())
        status, _ = context.call_conv.call_function(builder, task, types.none, signature.args[1:], args[1:])
        code = builder.select(status.is_error, builder.sext(status.code, _I64), _I64(0))
        exception = builder.select(status.is_user_exc, builder.ptrtoint(status.excinfoptr, _I64), _I64(0))
        return context.make_tuple(builder, outcome, [code, exception])

    return outcome(types.int64, types.int64, types.int64), emit


@intrinsic
def _raise_if_failed(_: Any, code: Any, exception: Any) -> Any:
    """Raise the exception that ``_run_task`` gave, in this thread or another, if there was one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code = builder.trunc(args[0], callconv.errcode_t)
        exception = builder.inttoptr(args[1], callconv.excinfo_ptr_t)
        status = context.call_conv._get_return_status(builder, code, exception)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)

    return types.none(types.int64, types.int64), emit


@helper
def _work(home: int) -> bool:
    """Run posted tasks until none is left, and say whether there was one."""
    worked, n_lanes = False, _read(_N_LANES)
    for turn in range(n_lanes):
        lane = (home + turn) % n_lanes
        slot = _FIRST_LANE + _LANE_STRIDE * lane
        while _read(slot) > 0:
            ticket = _add(slot, -1)
            if ticket <= 0:
                break
            # The job stays posted until this task is counted as finished.
            task = _read(_N_TASKS) * (lane + 1) // _read(_N_LANES) - ticket
            code, exception = _run_task(_read(_FUNCTION), task, _read(_ARGUMENTS))
            if code != 0 and _add(_N_FAILED, 1) == 0:
                _swap(_ERROR_CODE, code)
                _swap(_EXCEPTION, exception)
            _add(_UNFINISHED, -1)
            worked = True
    return worked


@helper
def _serve(home: int) -> None:
    polls = 0
    while polls < _POLLS_PER_YIELD * _YIELDS_BEFORE_EXIT and _read(_WORKERS) <= _read(_MAX_WORKERS):
        polls = 0 if _work(home) else polls + 1
        if polls % _POLLS_PER_YIELD == _POLLS_PER_YIELD - 1:
            _yield_core()
    _add(_WORKERS, -1)


@intrinsic
def _start_worker(typing_context: Any, home: Any) -> Any:
    """Start a native thread in ``_serve``, and say whether the system allowed it."""
    serve = types.Dispatcher(_serve)
    serve.get_call_type(typing_context, (types.int64,), {})

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        compiled = _serve.overloads[signature.args]
        context.add_linking_libs([compiled.library])
        entry, inner = _define(builder, ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t]))
        context.call_internal_no_propagate(
            inner, compiled.fndesc, compiled.signature, [inner.ptrtoint(entry.args[0], _I64)]
        )
        inner.ret_void()
        kind = ir.FunctionType(ir.IntType(32), [entry.type, cgutils.voidptr_t])
        start = cgutils.get_or_insert_function(builder.module, kind, "PyThread_start_new_thread")
        identifier = builder.call(start, [entry, builder.inttoptr(args[0], cgutils.voidptr_t)])
        return builder.icmp_signed("!=", identifier, identifier.type(-1))

    return types.boolean(types.int64), emit


@helper
def _run(function: int, arguments: int, n_tasks: int, threaded: bool) -> None:
    if threaded and n_tasks > 1 and _read(_MAX_WORKERS) > 0 and _swap(_TAKEN, 1) == 0:
        _swap(_FUNCTION, function)
        _swap(_ARGUMENTS, arguments)
        _swap(_N_TASKS, n_tasks)
        _swap(_UNFINISHED, n_tasks)
        n_threads = min(_read(_MAX_WORKERS) + 1, n_tasks)
        n_lanes = min(n_threads, _MAX_LANES)
        _swap(_N_LANES, n_lanes)
        for lane in range(n_lanes):
            count = n_tasks * (lane + 1) // n_lanes - n_tasks * lane // n_lanes
            _swap(_FIRST_LANE + _LANE_STRIDE * lane, count)
        while _read(_WORKERS) < n_threads - 1 and _read(_UNFINISHED) > 1:
            if not _start_worker(_add(_WORKERS, 1) + 1):
                _add(_WORKERS, -1)
                break
        _work(np.int64(0))
        polls = 0
        while _read(_UNFINISHED) > 0:
            polls += 1
            if polls % _POLLS_PER_YIELD == 0:
                _yield_core()
        code, exception = _read(_ERROR_CODE), _read(_EXCEPTION)
        if code != 0:
            _swap(_ERROR_CODE, 0)
            _swap(_N_FAILED, 0)
        _swap(_TAKEN, 0)
        _raise_if_failed(code, exception)
    else:  # Small work, a nested loop, or another caller has the board.
        for index in range(n_tasks):
            code, exception = _run_task(function, index, arguments)
            _raise_if_failed(code, exception)


@intrinsic
def parallel_for(typing_context: Any, task: Any, n_tasks: Any, arguments: Any, threaded: Any) -> Any:
    """In a kernel, call ``task(i, *arguments)`` for each i below ``n_tasks``, in any order.

    ``threaded`` says whether the work is worth sharing: about 30 microseconds or more. If tasks raise,
    the kernel raises the first of their exceptions, once no task is running.
    """
    task_args = (types.int64, *(types.unliteral(argument) for argument in arguments))
    run_args = (types.int64, types.int64, types.int64, types.boolean)
    task.get_call_type(typing_context, task_args, {})

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        packed = cgutils.alloca_once_value(builder, args[2])
        entry, inner = _define(builder, _task_type(context))
        index, pointer = context.call_conv.get_arguments(entry)
        values = cgutils.unpack_tuple(inner, inner.load(inner.inttoptr(pointer, packed.type)))
        _call(context, inner, task, task_args, [index, *values])
        context.call_conv.return_native_none(inner)
        job = [builder.ptrtoint(entry, _I64), builder.ptrtoint(packed, _I64), args[1], args[3]]
        return _call(context, builder, types.Dispatcher(_run), run_args, job)

    return types.none(task, types.int64, arguments, types.boolean), emit
