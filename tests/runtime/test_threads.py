"""``parallel_for``: each task runs once, whoever calls it and however many threads there are."""

import multiprocessing
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import numtopo as nt
from numtopo.runtime import board
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for

pytestmark = pytest.mark.usefixtures("restore_threads")

PATIENCE_SECONDS = 60  # Only a broken pool waits this long.


@helper
def count_run(index, counts):
    counts[index] += 1


@helper
def count_row(row, counts, threaded):
    parallel_for(count_run, counts.shape[1], (counts[row],), threaded)


@kernel
def count_runs(counts, n_jobs, threaded):
    """Jobs in quick succession, so that workers are still at one when the next is posted. Each is nested."""
    for _ in range(n_jobs):
        parallel_for(count_row, len(counts), (counts, threaded), threaded)


def each_task_runs_once(n_tasks=101, threaded=True):
    counts = np.zeros((n_tasks + 1, 5), np.int64)
    count_runs(counts[:n_tasks], 200, threaded)
    return bool((counts[:n_tasks] == 200).all() and not counts[n_tasks].any())


@pytest.mark.parametrize("n_threads", [1, 2, 3, board.MAX_LANES + 3])
@pytest.mark.parametrize("n_tasks", [0, 1, 2, 17, 1000])
def test_each_task_runs_once(n_tasks, n_threads):
    nt.set_threads(n_threads)
    assert each_task_runs_once(n_tasks)
    assert each_task_runs_once(n_tasks, threaded=False)


def test_several_callers_at_once():
    nt.set_threads(3)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(each_task_runs_once, range(100, 140)))


@helper
def wait_for_release(index, has_begun, release):
    has_begun[index] = True
    while not release[0]:
        board.read(board.TAKEN)  # An atomic read, so that `release` is read anew.


@kernel
def hold_tasks(has_begun, release):
    parallel_for(wait_for_release, len(has_begun), (has_begun, release), True)


def comes_true(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.001)
    return condition()


def while_tasks_run_together(n_tasks, action):
    """Call ``action`` once each task of another caller's job is running in a thread of its own."""
    has_begun = np.zeros(n_tasks, bool)
    release = np.zeros(1, bool)
    assert comes_true(lambda: board.board[board.N_WORKERS] == 0)  # No worker is about to exit.
    caller = threading.Thread(target=hold_tasks, args=(has_begun, release))
    caller.start()
    try:
        assert comes_true(has_begun.all)
        action()
    finally:
        release[0] = True
        caller.join()


def check_tasks():
    assert each_task_runs_once()


def test_a_second_caller_does_not_wait_for_the_first():
    nt.set_threads(3)
    while_tasks_run_together(3, check_tasks)


def test_idle_workers_exit():
    nt.set_threads(3)
    while_tasks_run_together(3, lambda: None)
    assert comes_true(lambda: board.board[board.N_WORKERS] == 0)


@pytest.mark.skipif(sys.platform == "win32", reason="no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_during_a_job_has_threads_of_its_own():
    def fork():
        context = multiprocessing.get_context("fork")
        child = context.Process(target=while_tasks_run_together, args=(3, check_tasks), daemon=True)
        child.start()
        child.join(3 * PATIENCE_SECONDS)
        assert child.exitcode == 0

    nt.set_threads(3)
    check_tasks()  # Compiles it.
    while_tasks_run_together(3, fork)


@helper
def task(index, first_failing, kind, out):
    out[index] = np.sqrt(np.arange(20_000.0)).sum()  # Long enough for other threads to join in.
    if index >= first_failing:
        if kind == 0:
            raise IndexError("a fixed message")
        if kind == 1:
            raise ValueError("found", first_failing)
        out[index] = len(np.ones(1 << 58))


@kernel
def run_tasks(first_failing, kind, out, threaded):
    parallel_for(task, len(out), (first_failing, kind, out), threaded)


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize("first_failing", [0, 40, 63])
def test_a_tasks_exception_keeps_its_kind_and_message(threaded, first_failing):
    nt.set_threads(4)
    out = np.zeros(64)
    with pytest.raises(IndexError, match="a fixed message"):
        run_tasks(first_failing, 0, out, threaded)
    with pytest.raises(ValueError, match=rf"\('found', {first_failing}\)"):
        run_tasks(first_failing, 1, out, threaded)
    with pytest.raises(MemoryError):
        run_tasks(first_failing, 2, out, threaded)
    out[:] = 0
    run_tasks(len(out), 0, out, threaded)
    assert out.all()
