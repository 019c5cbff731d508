"""Jobs on processes of this machine."""

import contextlib
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, as_completed
from typing import Any

from numtopo.runtime.blas import blas_threads, limit_blas
from numtopo.runtime.threads import get_threads, set_threads
from numtopo.sweeps.remote import Job, Outcomes, call

_IDLE_SECONDS = 10  # After this a worker exits, also when its parent was killed.
_shared: Any = None  # In a worker, what all its jobs share.


def run_locally(job: Job, shared: Any, items: dict[int, Any], n_workers: int) -> Outcomes:
    """A worker that dies takes its pool with it. Each job that is left then runs alone, to find the cause."""
    unfinished = yield from _run_in_pool(job, shared, items, n_workers)
    for index, item in unfinished.items():
        if len(items) == 1:
            yield index, OSError("The worker was killed, perhaps for lack of memory.")
        else:
            yield from run_locally(job, shared, {index: item}, 1)


def _run_in_pool(
    job: Job, shared: Any, items: dict[int, Any], n_workers: int
) -> Generator[tuple[int, Any], None, dict[int, Any]]:
    """Yield the outcomes, and return the items that have none because the pool broke."""
    from loky import ProcessPoolExecutor
    from loky.process_executor import TerminatedWorkerError

    # A pool also breaks on a job that cannot be unpickled. For a job alone, that error is its own outcome.
    inconclusive = TerminatedWorkerError if len(items) == 1 else BrokenExecutor
    threads_each = max(1, get_threads() // n_workers)
    pool = ProcessPoolExecutor(
        n_workers,
        timeout=_IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(shared, threads_each, blas_threads()),
    )
    unfinished = dict(items)
    try:
        with contextlib.suppress(BrokenExecutor):
            indices = {pool.submit(_call_with_shared, job, item): index for index, item in items.items()}
            for future in as_completed(indices):
                error = future.exception()
                if not isinstance(error, inconclusive):
                    del unfinished[indices[future]]
                    yield indices[future], error or future.result()
    finally:
        pool.shutdown(kill_workers=bool(unfinished))
    return unfinished


def _start_worker(shared: Any, n_threads: int, n_blas_threads: int) -> None:
    global _shared
    _shared = shared
    set_threads(n_threads)
    limit_blas(min(n_threads, n_blas_threads))  # A limit from threadpoolctl is not inherited.


def _call_with_shared(job: Job, item: Any) -> Any:
    return call(job, _shared, item)
