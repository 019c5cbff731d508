"""``numtopo sweep``."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

import numpy as np

from numtopo import plot
from numtopo.cli.data import read_data
from numtopo.cli.fitting import estimator_for
from numtopo.cli.output import print_table, save_picture, say
from numtopo.io.archive import to_json
from numtopo.io.atomic import output_folder, publishing, replacing
from numtopo.io.text import write_csv
from numtopo.plot.axes import offscreen
from numtopo.sweeps.sweep import DEFAULT_GRID, sweep

RESULT_FILES = ("best.npz", "sweep.png", "sweep.csv")


def run(arguments: Namespace) -> None:
    table, *_ = read_data(arguments).values()
    estimator = estimator_for(arguments, table)
    usual = (
        {name: [getattr(estimator, name) or 0] for name in DEFAULT_GRID}
        if "paper" in arguments
        else DEFAULT_GRID
    )
    grid = {name: getattr(arguments, f"{name}_values") or values for name, values in usual.items()}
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
        trials = result.trials
        numbers = {name: np.array([trial.settings[name] for trial in trials]) for name in grid}
        numbers |= {
            name: np.array([trial.scores.get(name, "") for trial in trials], object)
            for name in trials[0].scores
        }
        with publishing(folder, RESULT_FILES) as staging:
            result.model.save(staging / "best.npz")
            save_picture(
                staging / "sweep.png", plot.sweep(result, offscreen(9, min(9, 2 + 0.2 * len(trials))))
            )
            with replacing(staging / "sweep.csv") as file:
                write_csv(file, numbers, {"error": np.array([trial.error or "" for trial in trials])})
    say(f"Wrote {', '.join(RESULT_FILES)} to {folder}.")
    if arguments.json:
        print(to_json({"score": result.score, "trials": list(map(asdict, trials))}, indent=2))
    else:
        print_table(
            [*grid, result.score],
            [[*t.settings.values(), t.scores.get(result.score, "failed")] for t in trials],
        )
