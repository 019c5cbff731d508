"""``parallel_for``: threads for kernels, safe after a fork and from several callers at once.

None of Numba's portable threading layers is both, and a Python executor takes longer to hand over a task than
most tasks of a training step run. Here a job goes like this:

1. The caller takes the board (``board.py``). If another has it, the caller runs its tasks alone.
2. It posts the job, deals the tasks to lanes, and starts the workers that are missing.
3. Each thread, the caller too, empties its own lane and then helps with the others. So a thread meets the same
   data from job to job, and a slow thread delays nobody.
4. The caller waits for the last task, frees the board, and raises the first exception of a task, if any.

Workers wait a moment for the next job and then exit, so an idle process has no threads of ours.
"""

import atexit
import numbers
import os
import sys
import time
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from numtopo.runtime.blas import limit_blas
from numtopo.runtime.board import (
    ARGUMENTS,
    ERROR_CODE,
    EXCEPTION,
    FIRST_LANE,
    FUNCTION,
    LANE_STRIDE,
    MAX_LANES,
    MAX_WORKERS,
    N_FAILED,
    N_LANES,
    N_TASKS,
    N_UNFINISHED,
    N_WORKERS,
    TAKEN,
    add,
    board,
    read,
    swap,
)
from numtopo.runtime.jit import helper
from numtopo.runtime.machine import allowed_threads
from numtopo.runtime.native_calls import emit_call, emit_task, raise_if_failed, run_task, thread_starter

# A thread that waits polls the board, and now and then offers its core to other threads.
_POLLS_PER_YIELD = 64
_POLLS_BEFORE_EXIT = 4000 * _POLLS_PER_YIELD  # A millisecond or two.
_YIELD_FUNCTION = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
_yield_core = types.ExternalFunction(_YIELD_FUNCTION, types.int32())

# For a part of a helper. Numba pastes it into the caller, and does not spend time compiling it by itself.
_step = helper(inline="always")


def get_threads() -> int:
    """The number of threads that kernels use.

    Returns
    -------
    int
        What ``set_threads`` set last. At first it is ``NUMTOPO_THREADS``, or else the number of cores
        that this process may use.

    Examples
    --------
    >>> import numtopo as nt
    >>> nt.get_threads() >= 1
    True
    """
    return int(board[MAX_WORKERS]) + 1


def set_threads(count: int) -> None:
    """Set the number of threads that kernels use. No result of a kernel depends on it.

    Parameters
    ----------
    count : int
        At least 1. It also limits NumPy's BLAS, unless that has a lower limit of its own.

    Examples
    --------
    >>> import numtopo as nt
    >>> before = nt.get_threads()
    >>> nt.set_threads(1)
    >>> nt.get_threads()
    1
    >>> nt.set_threads(before)
    """
    if not isinstance(count, numbers.Integral) or count < 1:
        raise ValueError(f"The number of threads must be an integer of at least 1, not {count!r}.")
    board[MAX_WORKERS] = count - 1
    limit_blas(int(count))


@intrinsic
def parallel_for(typing_context: Any, task: Any, n_tasks: Any, arguments: Any, threaded: Any) -> Any:
    """In a kernel, call the helper ``task(i, *arguments)`` for each i below ``n_tasks``, in any order.

    ``threaded`` says whether the work is worth sharing: about 30 microseconds or more. If tasks raise,
    the kernel raises the first of their exceptions, once no task is running.
    """
    task_types = (types.int64, *(types.unliteral(argument) for argument in arguments))
    task.get_call_type(typing_context, task_types, {})  # Compiles it, and reports its errors at this call.

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, n_tasks, arguments, threaded = args
        addresses = emit_task(context, builder, task, task_types, arguments)
        job_types = (types.int64, types.int64, types.int64, types.boolean)
        return emit_call(
            context, builder, types.Dispatcher(_run_job), job_types, [*addresses, n_tasks, threaded]
        )

    return types.none(task, types.int64, arguments, types.boolean), emit


@helper
def _run_job(function: int, arguments: int, n_tasks: int, threaded: bool) -> None:
    """Run all tasks. ``function`` and ``arguments`` are the addresses that ``run_task`` takes."""
    worth_sharing = threaded and n_tasks > 1 and read(MAX_WORKERS) > 0
    if worth_sharing and swap(TAKEN, 1) == 0:
        n_threads = min(read(MAX_WORKERS) + 1, n_tasks)
        _post(function, arguments, n_tasks, min(n_threads, MAX_LANES))
        _start_workers(n_threads - 1)
        _work(np.int64(0))
        _finish_job()
    else:  # Small work, a nested loop, or another caller has the board.
        for index in range(n_tasks):
            code, exception = run_task(function, index, arguments)
            raise_if_failed(code, exception)


@_step
def _post(function: int, arguments: int, n_tasks: int, n_lanes: int) -> None:
    """Put a job on the board. The lanes are filled last, because workers begin as soon as they see a task."""
    swap(FUNCTION, function)
    swap(ARGUMENTS, arguments)
    swap(N_TASKS, n_tasks)
    swap(N_UNFINISHED, n_tasks)
    swap(N_LANES, n_lanes)
    for lane in range(n_lanes):
        start = n_tasks * lane // n_lanes
        stop = n_tasks * (lane + 1) // n_lanes
        swap(FIRST_LANE + LANE_STRIDE * lane, stop - start)


@_step
def _start_workers(n_wanted: int) -> None:
    """Start workers until there are enough, the job is nearly done, or the system refuses one."""
    while read(N_WORKERS) < n_wanted and read(N_UNFINISHED) > 1:
        home_lane = add(N_WORKERS, 1) + 1  # Lane 0 is the caller's.
        if not _start_worker(home_lane):
            add(N_WORKERS, -1)
            break


@_step
def _finish_job() -> None:
    """Wait for the tasks that other threads are running, free the board, and raise if a task failed."""
    polls = 0
    while read(N_UNFINISHED) > 0:
        polls += 1
        if polls % _POLLS_PER_YIELD == 0:
            _yield_core()
    code = read(ERROR_CODE)
    exception = read(EXCEPTION)
    if code != 0:
        swap(ERROR_CODE, 0)
        swap(N_FAILED, 0)
    swap(TAKEN, 0)
    raise_if_failed(code, exception)


@helper
def _work(home_lane: int) -> bool:
    """Run posted tasks, those of ``home_lane`` first, until none is left. Say whether there was one."""
    worked = False
    n_lanes = read(N_LANES)
    for turn in range(n_lanes):
        lane = (home_lane + turn) % n_lanes
        slot = FIRST_LANE + LANE_STRIDE * lane
        while read(slot) > 0:
            n_unclaimed = add(slot, -1)
            if n_unclaimed <= 0:  # Another thread took the last one.
                break
            # The claim may be on a newer job than `n_lanes` came from, so read the job only here.
            # It stays posted until this task is counted as finished.
            lane_stop = read(N_TASKS) * (lane + 1) // read(N_LANES)
            code, exception = run_task(read(FUNCTION), lane_stop - n_unclaimed, read(ARGUMENTS))
            if code != 0:
                n_failed_before = add(N_FAILED, 1)
                if n_failed_before == 0:
                    swap(ERROR_CODE, code)
                    swap(EXCEPTION, exception)
            add(N_UNFINISHED, -1)
            worked = True
    return worked


@helper
def _serve(home_lane: int) -> None:
    """A worker's life. It ends when no job has come for a while, or when there are too many workers."""
    idle_polls = 0
    while idle_polls < _POLLS_BEFORE_EXIT and read(N_WORKERS) <= read(MAX_WORKERS):
        if _work(home_lane):
            idle_polls = 0
        else:
            idle_polls += 1
            if idle_polls % _POLLS_PER_YIELD == 0:
                _yield_core()
    add(N_WORKERS, -1)


_start_worker = thread_starter(_serve)


def _use_allowed_threads() -> None:
    count, reason = allowed_threads()
    board[MAX_WORKERS] = count - 1
    if reason != "affinity":  # BLAS follows the affinity by itself.
        limit_blas(count)


def _forget_parents_workers() -> None:
    """A forked child has none of its parent's threads. Of the board it keeps only the limit."""
    max_workers = board[MAX_WORKERS]
    board[:] = 0
    board[MAX_WORKERS] = max_workers


def _dismiss_workers() -> None:
    """A worker must not outlive the board. A daemon thread's job is not waited for."""
    board[MAX_WORKERS] = 0
    while board[N_WORKERS] and not board[TAKEN]:
        time.sleep(1e-4)


_use_allowed_threads()
atexit.register(_dismiss_workers)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_parents_workers)
