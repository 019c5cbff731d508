"""``numtopo neural-persistence``."""

import itertools
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

import numtopo
from numtopo.cli.output import print_table, save_picture, say
from numtopo.io.archive import to_json
from numtopo.io.checkpoints import natural_order
from numtopo.validation import some
from numtopo.weights.deep_graph import deep_graph_persistence
from numtopo.weights.persistence import NeuralPersistence, neural_persistence


def run(arguments: Namespace) -> None:
    paths = arguments.checkpoints
    if paths == sorted(paths):  # A shell expands step* to step1, step10, step2.
        paths = sorted(paths, key=natural_order)
    if arguments.workers is None and arguments.scheduler is None:
        results = [_measure(arguments, path) for path in paths]
    else:
        results = numtopo.Workers(arguments.workers, arguments.scheduler).map(_measure, arguments, paths)
    if arguments.json:
        print(to_json({"checkpoints": list(map(_record, paths, results))}, indent=2))
    elif len(results) == 1:
        _print_layers(results[0])
    else:
        print_table(
            ["checkpoint", "layers", "mean"],
            [(p, len(r.names), r.mean) for p, r in zip(paths, results, strict=True)],
        )
    left_out = {name: reason for result in results for name, reason in result.left_out.items()}
    for reason, names in itertools.groupby(sorted(left_out, key=left_out.__getitem__), left_out.get):
        say(f"Left out ({reason}): {some(list(names))}.")
    if arguments.plot:
        _draw(Path(arguments.plot), paths, results)
    elif not arguments.json:
        say("Add --plot FILE.png for a picture.")


def _measure(arguments: Namespace, path: str) -> NeuralPersistence:
    options = {name: getattr(arguments, name) for name in ("p", "include", "exclude", "layout")}
    if arguments.deep and arguments.device != "cpu":
        raise ValueError("--deep runs on the CPU only.")
    if arguments.deep:
        return deep_graph_persistence(path, **options)
    return neural_persistence(path, device=arguments.device, biases=arguments.biases, **options)


def _record(path: str, result: NeuralPersistence) -> dict[str, Any]:
    keys = ("name", "shape", "value", "normalized", "bounds", "normalized_bounds")
    columns = (
        result.names,
        result.shapes,
        result.values,
        result.normalized,
        result.bounds,
        result.normalized_bounds,
    )
    layers = [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
    return {
        "path": path,
        "mean": result.mean,
        "scale": result.scale,
        "layers": layers,
        "left_out": result.left_out,
    }


def _print_layers(result: NeuralPersistence) -> None:
    shapes = [f"{rows} x {columns}" for rows, columns in result.shapes]
    rows = zip(
        result.names, shapes, result.values, result.normalized, *result.normalized_bounds.T, strict=True
    )
    print_table(
        ["layer", "shape", "value", "normalised", "lower", "upper"],
        [*rows, ("mean", "", "", result.mean, "", "")],
    )


def _draw(target: Path, paths: list[str], results: list[NeuralPersistence]) -> None:
    from numtopo import plot
    from numtopo.plot.axes import offscreen

    if len(results) == 1:
        ax = plot.layer_persistence(results[0], offscreen(9, min(12, 2 + 0.17 * len(results[0].names))))
    else:
        shared = os.path.commonpath(list(map(os.path.abspath, paths)))
        ax = plot.persistence_curve(
            results, [os.path.relpath(path, shared) for path in paths], offscreen(9, 5)
        )
    save_picture(target, ax)
    say(f"Wrote {target}.")
