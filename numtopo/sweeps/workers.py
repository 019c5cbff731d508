"""Local processes or a Dask cluster behind one interface."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.autoencoder.protocol import matching_table
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.threads import get_threads
from numtopo.sweeps.dask_cluster import run_on_dask
from numtopo.sweeps.local_pool import run_locally
from numtopo.sweeps.portable import portable
from numtopo.sweeps.remote import Job, Outcomes
from numtopo.validation import check_integer
from numtopo.weights.common_layers import NOT_COMMON, NothingInCommonError, on_common_layers
from numtopo.weights.persistence import NeuralPersistence, neural_persistence

_PART_ENTRIES = 1 << 24


class Workers:
    """Runs jobs on local processes or on Dask.

    A memory-mapped array travels as its path, so on a cluster its file must be visible to the workers.

    Parameters
    ----------
    n_workers : int or None, default None
        The number of local processes: by default one for each thread.
    client : distributed.Client, str or None, default None
        A Dask client or a scheduler's address, in place of local processes.

    Examples
    --------
    >>> import numtopo as nt
    >>> nt.Workers(1).map(pow, 2, [1, 2, 3])
    [2, 4, 8]
    """

    def __init__(self, n_workers: int | None = None, client: Any = None) -> None:
        if client is not None and n_workers is not None:
            raise ValueError("Give a number of local workers or a Dask scheduler, not both.")
        self.n_workers = get_threads() if n_workers is None else check_integer("n_workers", n_workers, 1)
        self.client = client

    def run(self, function: Job, shared: Any, items: Sequence[Any]) -> Outcomes:
        """Call a function on each item, and go on if some calls fail.

        Parameters
        ----------
        function : callable
            Called as ``function(shared, item)``.
        shared : object
            Sent to each worker once.
        items : sequence
            One for each call.

        Returns
        -------
        iterator of (int, object)
            As each call ends, the place of its item, and its result or its exception.
        """
        if not items:
            return iter(())
        if self.client is not None:
            return run_on_dask(function, shared, items, self.client)
        return run_locally(function, shared, dict(enumerate(items)), min(self.n_workers, len(items)))

    def map(self, function: Job, shared: Any, items: Sequence[Any]) -> list[Any]:
        """Call a function on each item, and raise the first exception.

        Parameters
        ----------
        function : callable
            Called as ``function(shared, item)``.
        shared : object
            Sent to each worker once.
        items : sequence
            One for each call.

        Returns
        -------
        list
            The results, in the order of the items.
        """
        results = {}
        for index, result in self.run(function, shared, items):
            if isinstance(result, BaseException):
                raise result
            results[index] = result
        return [results[index] for index in range(len(items))]

    def transform(self, model: TopologicalAutoencoder, X: Any) -> np.ndarray:
        """Embed rows, in parts.

        Parameters
        ----------
        model : TopologicalAutoencoder
            Fitted.
        X : array-like of shape (n, ...)
            The rows.

        Returns
        -------
        ndarray of shape (n, n_components)
            The values of ``model.transform(X)``.
        """
        table, columns = matching_table(model, X)
        n_rows, n_columns = table.shape
        most_rows = max(1, _PART_ENTRIES // n_columns)
        height = min(most_rows, ceil_divide(n_rows, self.n_workers))
        parts = [(top, portable(table[top : top + height])) for top in range(0, n_rows, height)]
        return np.concatenate(self.map(_encode, (model.model_, columns), parts))

    def neural_persistence(self, checkpoints: Sequence[Any], **options: Any) -> list[NeuralPersistence]:
        """Measure several checkpoints, on the layers that all of them have.

        Parameters
        ----------
        checkpoints : sequence
            Anything that ``neural_persistence`` takes. Paths cost least to send.
        **options
            As for ``neural_persistence``.

        Returns
        -------
        list of NeuralPersistence
            One for each checkpoint.
        """
        results = self.map(_measure, options, checkpoints)
        try:
            results = on_common_layers(results)
        except NothingInCommonError:
            warnings.warn("The checkpoints have no layer in common, so each is measured alone.", stacklevel=2)
        if any(NOT_COMMON in result.left_out.values() for result in results):
            warnings.warn("The checkpoints have different layers. Only the common ones count.", stacklevel=2)
        return results


def _encode(shared: Any, part: tuple[int, Callable[[], Any]]) -> np.ndarray:
    model, columns = shared
    first_row, open_rows = part
    return model.encode(open_rows(), columns, first_row)


def _measure(options: dict[str, Any], checkpoint: Any) -> NeuralPersistence:
    return neural_persistence(checkpoint, **options)
