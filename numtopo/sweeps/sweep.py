"""A search over the estimator's settings, scored on held-out rows."""

import contextlib
import itertools
import os
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.autoencoder.arguments import CODE_ARGUMENTS, code_outline, given_arguments
from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.autoencoder.job import train
from numtopo.autoencoder.rows import fingerprint
from numtopo.autoencoder.scores import rows_to_score, score_model
from numtopo.quality.measures import HIGHER_IS_BETTER, MEASURES
from numtopo.sweeps.records import Records
from numtopo.sweeps.workers import Workers, portable
from numtopo.validation import Rows, as_floats, as_table, check_choice, check_number, column_names

DEFAULT_GRID: dict[str, Sequence[Any]] = {
    "topology_weight": (0.1, 0.35, 1.0),
    "learning_rate": (0.002, 0.006),
    "batch_size": (64, 128),
    "random_state": (0,),
}
_MAX_HELD_OUT, _MAX_TRIALS = 5000, 100_000


@dataclass(frozen=True)
class Trial:
    """A failed trial has an ``error`` and no ``scores``."""

    settings: dict[str, Any]
    scores: dict[str, float]
    error: str | None = None


@dataclass(frozen=True, repr=False)
class SweepResult:
    """``trials`` go from the best down, and ``model`` is the best one's, fitted without the rows ``held_out``."""

    trials: list[Trial]
    model: TopologicalAutoencoder
    score: str
    held_out: np.ndarray

    def __repr__(self) -> str:
        best = self.trials[0]
        return f"SweepResult(best {self.score} {best.scores[self.score]:.4g} at {best.settings})"


def sweep(
    X: Any,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    estimator: TopologicalAutoencoder | None = None,
    score: str = "kl_0.1",
    validation_fraction: float = 0.15,
    out: str | os.PathLike[str] | None = None,
    n_workers: int | None = None,
    client: Any = None,
    verbose: bool = False,
) -> SweepResult:
    """Fit ``estimator`` with each combination of the values in ``grid``, and rank them by ``score``.

    The same fraction of the rows, at most 5,000, is held out from every trial. With ``out``, finished
    trials are kept in that folder and not run again. ``n_workers`` and ``client`` are as for ``Workers``.
    """
    table, columns = as_table(X), column_names(X)
    arguments = (estimator or TopologicalAutoencoder()).get_params() | {"verbose": False}
    if not isinstance(arguments["random_state"], int | np.integer):
        arguments["random_state"] = 0
    if len(getattr(X, "shape", ())) > 2 and arguments["image_shape"] is None:
        arguments["image_shape"] = X.shape[1:]
    check_choice(
        "score",
        score,
        MEASURES
        if "cosine" in [arguments["metric"], *(grid or {}).get("metric", ())]
        else (*MEASURES, "data_mse"),
    )
    combinations, workers = (
        _combinations(DEFAULT_GRID if grid is None else grid, arguments),
        Workers(n_workers, client),
    )
    held_out = _held_out_rows(table.shape[0], validation_fraction)
    job = given_arguments(arguments) | code_outline(arguments)
    job |= {"data": fingerprint(table), "n_held_out": len(held_out)}
    with tempfile.TemporaryDirectory() if out is None else contextlib.nullcontext(out) as folder:
        records, errors = Records(Path(folder), job), {}
        open_trials = [settings for settings in combinations if records.scores(settings) is None]
        shared = (portable(table), columns, held_out, arguments, records.defaults)
        for count, (index, result) in enumerate(workers.run(_run_trial, shared, open_trials), 1):
            if isinstance(result, BaseException):
                errors[combinations.index(open_trials[index])] = outcome = str(result) or repr(result)
            else:
                records.add(open_trials[index], *result)
                outcome = f"{score} {result[0][score]:.4g}"
            if verbose:
                print(
                    f"Trial {count} of {len(open_trials)}, {open_trials[index]}: {outcome}",
                    file=sys.stderr,
                    flush=True,
                )
        trials = [Trial(s, records.scores(s) or {}, errors.get(i)) for i, s in enumerate(combinations)]
        sign = -1 if score in HIGHER_IS_BETTER else 1
        trials.sort(key=lambda trial: sign * trial.scores[score] if trial.scores else np.inf)
        if trials[0].error:
            raise ValueError(f"Every trial failed. The first: {trials[0].error}")
        best = records.model(trials[0].settings, **{name: arguments[name] for name in CODE_ARGUMENTS})
    return SweepResult(trials, best, score, held_out)


def _combinations(grid: Mapping[str, Sequence[Any]], arguments: dict[str, Any]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        check_choice("A name in the grid", name, [name for name in arguments if name not in CODE_ARGUMENTS])
        if isinstance(values, str) or not np.iterable(values) or not len(values):
            raise ValueError(f"The grid needs a list of values for {name}, not {values!r}.")
    if np.prod([len(values) for values in grid.values()], dtype=float) > _MAX_TRIALS:
        raise ValueError(f"The grid has more than {_MAX_TRIALS:,} combinations.")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def _held_out_rows(n_rows: int, fraction: float) -> np.ndarray:
    count = min(_MAX_HELD_OUT, round(check_number("validation_fraction", fraction, positive=True) * n_rows))
    if not 3 <= count <= n_rows - 2:
        raise ValueError(
            f"A sweep needs 3 rows to score and 2 to train on, and would hold out {count} of {n_rows}."
        )
    return np.sort(np.random.default_rng(0).choice(n_rows, count, replace=False))


def _run_trial(shared: Any, settings: dict[str, Any]) -> tuple[dict[str, float], TopologicalAutoencoder]:
    open_table, columns, held_out, arguments, defaults = shared
    table, start = open_table(), time.perf_counter()
    training = Rows(table, np.delete(np.arange(table.shape[0]), held_out), columns)
    model = TopologicalAutoencoder(**arguments | settings)
    model._adopt(train(training, None, model.get_params(), defaults))
    seconds = time.perf_counter() - start
    rows = as_floats(table[held_out])
    return {"seconds": seconds} | score_model(model, rows[rows_to_score(model, rows)]), model
