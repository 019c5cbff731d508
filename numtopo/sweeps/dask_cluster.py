"""Jobs on a Dask cluster."""

from collections.abc import Sequence
from typing import Any

from numtopo.sweeps.remote import Job, Outcomes, call


def run_on_dask(job: Job, shared: Any, items: Sequence[Any], client: Any) -> Outcomes:
    """``client`` is the user's own, which stays open, or a scheduler's address."""
    distributed = _import_distributed()
    if isinstance(client, str):
        with distributed.Client(client, set_as_default=False) as connected:
            yield from run_on_dask(job, shared, items, connected)
        return

    client.wait_for_workers(1)
    (on_workers,) = client.scatter([shared], broadcast=True, hash=False)
    indices = {
        client.submit(call, job, on_workers, item, pure=False): index for index, item in enumerate(items)
    }
    try:
        for future in distributed.as_completed(indices, loop=client.loop):
            yield indices[future], _outcome(future)
    finally:
        client.cancel(list(indices))


def _outcome(future: Any) -> Any:
    try:
        return future.result()
    except Exception as error:
        return error


def _import_distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise ValueError("A scheduler needs Dask. Install the extra 'dask': pip install '.[dask]'.") from None
    return distributed
