"""A search over the estimator's settings, scored on held-out rows."""

import contextlib
import itertools
import math
import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.autoencoder.arguments import CODE_ARGUMENTS, code_outline, given_arguments
from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.autoencoder.scores import score_names
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.quality.measures import HIGHER_IS_BETTER
from numtopo.sweeps.portable import portable
from numtopo.sweeps.records import Records
from numtopo.sweeps.trials import Shared, run_trial
from numtopo.sweeps.workers import Workers
from numtopo.validation import as_table, check_choice, check_number, column_names
from numtopo.validation.row_blocks import fingerprint

Grid = Mapping[str, Sequence[Any]]

DEFAULT_GRID: Grid = {
    "topology_weight": (0.1, 0.35, 1.0),
    "learning_rate": (0.002, 0.006),
    "batch_size": (64, 128),
    "random_state": (0,),
}
_MAX_HELD_OUT = 5000
_MAX_TRIALS = 100_000


@dataclass(frozen=True)
class Trial:
    """One fit of a sweep.

    Attributes
    ----------
    settings : dict
        Its value for each name in the grid.
    scores : dict of str to float
        On the held-out rows, with the ``seconds`` of training. Empty if the trial failed.
    error : str or None
        Why it failed.
    """

    settings: dict[str, Any]
    scores: dict[str, float]
    error: str | None = None


@dataclass(frozen=True, repr=False)
class SweepResult:
    """What ``sweep`` returns.

    Attributes
    ----------
    trials : list of Trial
        From the best down, each with its ``settings``, ``scores`` and ``error``.
    model : TopologicalAutoencoder
        The best trial's, fitted without the held-out rows.
    score : str
        What the trials are ranked by.
    held_out : ndarray of int
        The numbers of the rows that they were scored on.
    """

    trials: list[Trial]
    model: TopologicalAutoencoder
    score: str
    held_out: np.ndarray

    def __repr__(self) -> str:
        best = self.trials[0]
        return f"SweepResult(best {self.score} {best.scores[self.score]:.4g} at {best.settings})"


def sweep(
    X: Any,
    grid: Grid | None = None,
    *,
    estimator: TopologicalAutoencoder | None = None,
    score: str = "kl_0.1",
    validation_fraction: float = 0.15,
    out: str | os.PathLike[str] | None = None,
    n_workers: int | None = None,
    client: Any = None,
    verbose: bool = False,
) -> SweepResult:
    """Fit an estimator with each combination of some settings, and rank the fits on held-out rows.

    Parameters
    ----------
    X : array-like of shape (n, ...)
        The data, as for ``TopologicalAutoencoder.fit``.
    grid : dict of str to sequence, or None, default None
        The values to try for some of the estimator's arguments. By default three weights, two rates and
        two batch sizes.
    estimator : TopologicalAutoencoder or None, default None
        Gives the other arguments, and is left as it is.
    score : str, default "kl_0.1"
        A measure of ``embedding_quality``, or "data_mse", the reconstruction error.
    validation_fraction : float, default 0.15
        The share of the rows to hold out, at most 5,000. They are the same for every trial.
    out : path or None, default None
        A folder in which finished trials are kept, so that they are not run again.
    n_workers : int or None, default None
        The number of local processes: by default one for each thread.
    client : distributed.Client, str or None, default None
        A Dask client or a scheduler's address, in place of local processes.
    verbose : bool, default False
        Report each trial on standard error.

    Returns
    -------
    SweepResult

    Examples
    --------
    >>> import numtopo as nt
    >>> X, _ = nt.datasets.swiss_roll(100, random_state=0)
    >>> brief = nt.TopologicalAutoencoder(max_epochs=2)
    >>> result = nt.sweep(X, {"topology_weight": [0.1, 1.0]}, estimator=brief, n_workers=1)
    >>> len(result.trials), result.model.transform(X).shape
    (2, (100, 2))
    """
    table = as_table(X)
    arguments = _common_arguments(estimator or TopologicalAutoencoder(), X)
    grid = DEFAULT_GRID if grid is None else grid
    combinations = _combinations(grid, arguments)
    for metric in grid.get("metric", [arguments["metric"]]):
        if metric == PRECOMPUTED:
            raise ValueError("A sweep needs features. For distances alone, use GridSearchCV.")
        check_choice("score", score, score_names(metric))
    workers = Workers(n_workers, client)
    held_out = _held_out_rows(table.shape[0], validation_fraction)

    job = given_arguments(arguments) | code_outline(arguments)
    job |= {"data": fingerprint(table), "n_held_out": len(held_out)}
    with _folder(out) as folder:
        records = Records(Path(folder), job)
        shared = Shared(portable(table), column_names(X), held_out, arguments, records.defaults)
        trials = _run_trials(combinations, shared, workers, records, score, verbose)
        trials.sort(key=lambda trial: _badness(trial, score))
        best = trials[0]
        if best.error:
            raise ValueError(f"Every trial failed. The first: {best.error}")
        code = {name: arguments[name] for name in CODE_ARGUMENTS}
        model = records.model(best.settings, **code)
    return SweepResult(trials, model, score, held_out)


def _common_arguments(estimator: TopologicalAutoencoder, X: Any) -> dict[str, Any]:
    """The estimator's arguments for trials that are quiet, repeatable, and see ``X`` as a flat table."""
    arguments = estimator.get_params() | {"verbose": False}
    if not isinstance(arguments["random_state"], int | np.integer):
        arguments["random_state"] = 0
    has_images = len(getattr(X, "shape", ())) > 2
    if has_images and arguments["image_shape"] is None:
        arguments["image_shape"] = X.shape[1:]
    return arguments


def _combinations(grid: Grid, arguments: dict[str, Any]) -> list[dict[str, Any]]:
    can_vary = [name for name in arguments if name not in CODE_ARGUMENTS]
    for name, values in grid.items():
        check_choice("A name in the grid", name, can_vary)
        if isinstance(values, str) or not np.iterable(values) or len(values) == 0:
            raise ValueError(f"The grid needs a list of values for {name}, not {values!r}.")
    if math.prod(map(len, grid.values())) > _MAX_TRIALS:
        raise ValueError(f"The grid has more than {_MAX_TRIALS:,} combinations.")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def _held_out_rows(n_rows: int, fraction: float) -> np.ndarray:
    fraction = check_number("validation_fraction", fraction, positive=True)
    count = min(_MAX_HELD_OUT, round(fraction * n_rows))
    if not 3 <= count <= n_rows - 2:
        raise ValueError(
            f"A sweep needs 3 rows to score and 2 to train on, and would hold out {count} of {n_rows}."
        )
    return np.sort(np.random.default_rng(0).choice(n_rows, count, replace=False))


def _folder(out: str | os.PathLike[str] | None) -> contextlib.AbstractContextManager[Any]:
    return tempfile.TemporaryDirectory() if out is None else contextlib.nullcontext(out)


def _run_trials(
    combinations: list[dict[str, Any]],
    shared: Shared,
    workers: Workers,
    records: Records,
    score: str,
    verbose: bool,
) -> list[Trial]:
    """A trial for each of the ``combinations``, of which those not yet in the ``records`` are run."""
    trials = [Trial(settings, records.scores(settings)) for settings in combinations]
    open_places = [place for place, trial in enumerate(trials) if not trial.scores]
    outcomes = workers.run(run_trial, shared, [combinations[place] for place in open_places])
    for count, (index, outcome) in enumerate(outcomes, 1):
        place = open_places[index]
        settings = combinations[place]
        if isinstance(outcome, BaseException):
            summary = str(outcome) or repr(outcome)
            trials[place] = Trial(settings, {}, error=summary)
        else:
            scores, fit = outcome
            records.add(settings, scores, fit)
            summary = f"{score} {scores[score]:.4g}"
            trials[place] = Trial(settings, scores)
        if verbose:
            print(f"Trial {count} of {len(open_places)}, {settings}: {summary}", file=sys.stderr, flush=True)
    return trials


def _badness(trial: Trial, score: str) -> float:
    if not trial.scores:
        return math.inf
    value = trial.scores[score]
    return -value if score in HIGHER_IS_BETTER else value
