"""Local processes or a Dask cluster behind one interface."""

import contextlib
import copy
import copyreg
import functools
import mmap
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from typing import Any

import numpy as np

from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.runtime.blas import blas_threads, limit_blas
from numtopo.runtime.threads import get_threads, set_threads
from numtopo.validation import check_integer
from numtopo.weights.comparison import NOT_COMMON, NothingInCommonError, on_common_layers
from numtopo.weights.persistence import NeuralPersistence, neural_persistence

_PART_ENTRIES = 1 << 24
_IDLE_SECONDS = 10  # After this a local worker exits, also when its parent was killed.
_shared: Any = None


class Workers:
    """Runs jobs on ``n_workers`` local processes, by default one for each thread, or on Dask.

    ``client`` is a Dask client or a scheduler's address. A memory-mapped array travels as its path, so
    on a cluster its file must be visible to the workers.
    """

    def __init__(self, n_workers: int | None = None, client: Any = None) -> None:
        if client is not None and n_workers is not None:
            raise ValueError("Give a number of local workers or a Dask scheduler, not both.")
        self.n_workers = get_threads() if n_workers is None else check_integer("n_workers", n_workers, 1)
        self.client = client

    def run(
        self, function: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        """Yield (i, ``function(shared, items[i])`` or its exception) as each ends. Workers get ``shared`` once."""
        if not items:
            return iter(())
        if self.client is not None:
            return self._on_dask(function, shared, items)
        return self._locally(function, shared, dict(enumerate(items)), min(self.n_workers, len(items)))

    def map(self, function: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any]) -> list[Any]:
        """The results in order. The first exception is raised."""
        results = {}
        for index, result in self.run(function, shared, items):
            if isinstance(result, BaseException):
                raise result
            results[index] = result
        return [results[index] for index in range(len(items))]

    def transform(self, model: TopologicalAutoencoder, X: Any) -> np.ndarray:
        """``model.transform(X)``, in parts."""
        table, columns = model.matching_table(X)
        n_rows, n_columns = table.shape
        height = max(1, min(_PART_ENTRIES // n_columns, -(-n_rows // self.n_workers)))
        parts = [(top, portable(table[top : top + height])) for top in range(0, n_rows, height)]
        return np.concatenate(self.map(_encode, (model.model_, columns), parts))

    def neural_persistence(self, checkpoints: Sequence[Any], **options: Any) -> list[NeuralPersistence]:
        """``neural_persistence(checkpoint, **options)`` for each, on the layers that all of them have."""
        results = self.map(_measure, options, checkpoints)
        try:
            results = on_common_layers(results)
        except NothingInCommonError:
            warnings.warn("The checkpoints have no layer in common, so each is measured alone.", stacklevel=2)
        if any(NOT_COMMON in result.left_out.values() for result in results):
            warnings.warn("The checkpoints have different layers. Only the common ones count.", stacklevel=2)
        return results

    def _locally(
        self, function: Callable[..., Any], shared: Any, items: dict[int, Any], count: int
    ) -> Iterator[tuple[int, Any]]:
        from loky import ProcessPoolExecutor
        from loky.process_executor import TerminatedWorkerError

        pool = ProcessPoolExecutor(
            count,
            timeout=_IDLE_SECONDS,
            initializer=_receive,
            initargs=(shared, max(1, get_threads() // count), blas_threads()),
        )
        left = dict(items)
        try:
            with contextlib.suppress(BrokenExecutor):
                futures = {
                    pool.submit(_call_with_shared, function, item): index for index, item in items.items()
                }
                for future in as_completed(futures):
                    error = future.exception()
                    # A pool also breaks on a job that cannot be unpickled, and its error then says so.
                    suspect = TerminatedWorkerError if len(items) == 1 else BrokenExecutor
                    if not isinstance(error, suspect):
                        del left[futures[future]]
                        yield futures[future], error or future.result()
        finally:
            pool.shutdown(kill_workers=bool(left))
        # A worker died and took the pool with it. Each job that is left gets a pool of its own, to find the cause.
        for index, item in left.items():
            if len(items) == 1:
                yield index, OSError("The worker was killed, perhaps for lack of memory.")
            else:
                yield from self._locally(function, shared, {index: item}, 1)

    def _on_dask(
        self, function: Callable[..., Any], shared: Any, items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        try:
            import distributed
        except ImportError:
            raise ValueError(
                "A scheduler needs Dask. Install the extra 'dask': pip install '.[dask]'."
            ) from None
        is_address = isinstance(self.client, str)
        with (
            distributed.Client(self.client, set_as_default=False)
            if is_address
            else contextlib.nullcontext(self.client) as client
        ):
            client.wait_for_workers(1)
            (held,) = client.scatter([shared], broadcast=True, hash=False)
            futures = {
                client.submit(_call, function, held, item, pure=False): index
                for index, item in enumerate(items)
            }
            try:
                for future in distributed.as_completed(futures, loop=client.loop):
                    try:
                        result = future.result()
                    except Exception as error:
                        result = error
                    yield futures[future], result
            finally:
                client.cancel(list(futures))


def _receive(shared: Any, n_threads: int, n_blas_threads: int) -> None:
    global _shared
    _shared = shared
    set_threads(n_threads)
    limit_blas(min(n_threads, n_blas_threads))  # A limit from threadpoolctl is not inherited.


def _call_with_shared(function: Callable[[Any, Any], Any], item: Any) -> Any:
    return _call(function, _shared, item)


def _call(function: Callable[[Any, Any], Any], shared: Any, item: Any) -> Any:
    """Run a job in a worker, and see that its exception can make the way back."""
    try:
        return function(shared, item)
    except Exception as error:
        try:
            copy.copy(error)
        except TypeError:  # Pickle would call its class with its message, which that does not take.
            copyreg.pickle(type(error), _without_constructor)
        raise


def _without_constructor(error: Exception) -> tuple[Any, ...]:
    return _rebuild, (type(error), error.args), vars(error)


def _rebuild(kind: type[Exception], args: tuple[Any, ...]) -> Exception:
    error = kind.__new__(kind)
    error.args = args
    return error


def _encode(shared: Any, part: tuple[int, Callable[[], Any]]) -> np.ndarray:
    (model, columns), (top, open_rows) = shared, part
    return model.encode(open_rows(), columns, top)


def _measure(options: dict[str, Any], checkpoint: Any) -> NeuralPersistence:
    return neural_persistence(checkpoint, **options)


def portable(table: Any) -> Callable[[], Any]:
    """A function that gives ``table`` in another process: by opening its file, if it is mapped from one."""
    root = table
    while isinstance(root, np.ndarray) and isinstance(root.base, np.ndarray):
        root = root.base
    mapped = (
        isinstance(root, np.memmap)
        and isinstance(root.base, mmap.mmap)
        and root.filename
        and root.mode != "c"
    )
    if not (mapped and table.flags.c_contiguous):
        return functools.partial(_itself, table)
    offset = root.offset + table.ctypes.data - root.ctypes.data
    return functools.partial(np.memmap, root.filename, table.dtype, "r", offset, table.shape)


def _itself(table: Any) -> Any:
    return table
