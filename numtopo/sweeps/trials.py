"""One trial of a sweep, as a worker runs it."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.autoencoder.job import train
from numtopo.autoencoder.model_file import Fit
from numtopo.autoencoder.recipes import Recipe
from numtopo.autoencoder.scores import rows_to_score, score_model
from numtopo.validation import Rows, as_floats


class Shared(NamedTuple):
    """What all trials of a sweep have in common."""

    open_table: Callable[[], Any]
    columns: Sequence[str] | None
    held_out: np.ndarray
    arguments: dict[str, Any]
    defaults: Recipe


def run_trial(shared: Shared, settings: dict[str, Any]) -> tuple[dict[str, float], Fit]:
    """Train with ``settings`` in place of some arguments, and score the model on the held-out rows."""
    table = shared.open_table()
    start = time.perf_counter()
    training = Rows(table, np.delete(np.arange(table.shape[0]), shared.held_out), shared.columns)
    fit = train(training, None, shared.arguments | settings, shared.defaults)
    seconds = time.perf_counter() - start

    rows = as_floats(table[shared.held_out])
    ordinary = rows_to_score(fit.model, rows, fit.settings)
    return {"seconds": seconds} | score_model(fit.model, rows[ordinary]), fit
