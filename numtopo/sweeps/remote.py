"""Calling a job in a worker, so that its exception can make the way back."""

import copy
import copyreg
from collections.abc import Callable, Iterator
from typing import Any

Job = Callable[[Any, Any], Any]  # Of what all jobs share, and one item.
Outcomes = Iterator[tuple[int, Any]]  # An item's number, and its job's result or exception.


def call(job: Job, shared: Any, item: Any) -> Any:
    try:
        return job(shared, item)
    except Exception as error:
        _make_picklable(error)
        raise


def _make_picklable(error: Exception) -> None:
    """Pickle calls an exception's class with its message, which not every class takes."""
    try:
        copy.copy(error)  # Goes the same way as pickle.
    except TypeError:
        copyreg.pickle(type(error), _without_constructor)


def _without_constructor(error: Exception) -> tuple[Any, ...]:
    return _rebuild, (type(error), error.args), vars(error)


def _rebuild(kind: type[Exception], args: tuple[Any, ...]) -> Exception:
    error = kind.__new__(kind)
    error.args = args
    return error
