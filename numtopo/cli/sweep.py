"""``numtopo sweep``."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from numtopo import plot
from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.autoencoder.far_rows import find_far_rows
from numtopo.cli.data import read_data
from numtopo.cli.fitting import estimator_for
from numtopo.cli.notes import mention_far_rows
from numtopo.cli.output import print_json, print_table, save_picture, say
from numtopo.io.atomic import output_folder, publishing, replacing
from numtopo.io.columns import Table
from numtopo.io.writing import write_csv
from numtopo.plot.axes import offscreen
from numtopo.sweeps.sweep import DEFAULT_GRID, SweepResult, sweep
from numtopo.validation import Rows
from numtopo.validation.row_blocks import checked_blocks

RESULT_FILES = ("best.npz", "sweep.png", "sweep.csv")

_FATE_OF_FAR_ROWS = "are left out of training and the scores"


def run(arguments: Namespace) -> None:
    table = read_data(arguments)[0]  # Of a data set, the training rows.
    estimator = estimator_for(arguments, table)
    grid = _grid(arguments, estimator)
    with output_folder(Path(arguments.out)) as folder:
        result = sweep(
            table.named_features(),
            grid,
            estimator=estimator,
            score=arguments.score,
            out=folder,
            n_workers=arguments.workers,
            client=arguments.scheduler,
            verbose=not arguments.quiet,
        )
        with publishing(folder, RESULT_FILES) as staging:
            result.model.save(staging / "best.npz")
            _draw(staging / "sweep.png", result)
            _write_trials(staging / "sweep.csv", result, list(grid))
    _mention_far_rows(table, result)
    say(f"Wrote {', '.join(RESULT_FILES)} to {folder}.")
    if arguments.json:
        print_json({"score": result.score, "trials": [asdict(trial) for trial in result.trials]})
    else:
        _print_trials(result, list(grid))


def _grid(arguments: Namespace, estimator: TopologicalAutoencoder) -> dict[str, Sequence[Any]]:
    """For each setting, the values given, or else the paper's one value, or else the usual ones."""
    grid = {}
    for name, usual_values in DEFAULT_GRID.items():
        given_values = getattr(arguments, f"{name}_values")
        if given_values:
            grid[name] = given_values
        elif "paper" in arguments and getattr(estimator, name) is not None:  # A recipe has no seed.
            grid[name] = [getattr(estimator, name)]
        else:
            grid[name] = usual_values
    return grid


def _mention_far_rows(table: Table, result: SweepResult) -> None:
    """Name the rows that the best trial left out, which are those that every trial left out."""
    model = result.model
    if model.model_.far_map is not None:
        boundary = model.model_.far_map.boundary
        is_far = np.concatenate([boundary.excludes(block) for _, block in checked_blocks(table.features)])
        mention_far_rows(table, np.flatnonzero(is_far), boundary, _FATE_OF_FAR_ROWS)
        return
    # No training row was far, so the held-out rows were judged among themselves.
    held_out = Rows(table.features, result.held_out)
    radius = model.settings_["outlier_radius"] if model.settings_ else None
    far = find_far_rows(held_out, None, radius, model.metric, model.standardize)
    if far is not None:
        mention_far_rows(table, result.held_out[far.rows], far.boundary, _FATE_OF_FAR_ROWS)


def _draw(path: Path, result: SweepResult) -> None:
    height = min(9, 2 + 0.2 * len(result.trials))
    save_picture(path, plot.sweep(result, offscreen(9, height)))


def _write_trials(path: Path, result: SweepResult, setting_names: list[str]) -> None:
    """A row for each trial. One that failed has empty scores, and its error."""
    trials = result.trials
    numbers = {name: np.array([trial.settings[name] for trial in trials]) for name in setting_names}
    for name in trials[0].scores:
        numbers[name] = np.array([trial.scores.get(name, "") for trial in trials], object)
    errors = np.array([trial.error or "" for trial in trials])
    with replacing(path) as file:
        write_csv(file, numbers, {"error": errors})


def _print_trials(result: SweepResult, setting_names: list[str]) -> None:
    rows = [[*trial.settings.values(), trial.scores.get(result.score, "failed")] for trial in result.trials]
    print_table([*setting_names, result.score], rows)
