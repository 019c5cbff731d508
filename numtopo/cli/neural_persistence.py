"""``numtopo neural-persistence``."""

import dataclasses
import glob
import itertools
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

import numtopo
from numtopo.cli.output import print_table, save_picture, say
from numtopo.io.archive import to_json
from numtopo.io.ordering import natural_order
from numtopo.validation import some
from numtopo.weights.comparison import NOT_COMMON, are_lone_matrices, common_names, on_common_layers
from numtopo.weights.deep_graph import deep_graph_persistence
from numtopo.weights.layers import Layers
from numtopo.weights.persistence import NeuralPersistence, neural_persistence


def run(arguments: Namespace) -> None:
    paths = arguments.checkpoints
    if paths == sorted(paths):  # A shell expands step* to step1, step10, step2.
        paths = sorted(paths, key=natural_order)
    jobs = list(zip(paths, _unshared_layers(arguments, paths), strict=True))
    if arguments.workers is None and arguments.scheduler is None:
        results = [_measure(arguments, job) for job in jobs]
    else:
        results = numtopo.Workers(arguments.workers, arguments.scheduler).map(_measure, arguments, jobs)
    results = on_common_layers(results)
    common = results[0].chained or results[0].names
    is_restricted = any(NOT_COMMON in result.left_out.values() for result in results)
    if is_restricted:
        say(
            f"The checkpoints have different layers. Only the {len(common)} that they have in common are "
            "compared, and set the scale."
        )
    if arguments.json:
        records = list(map(_record, paths, results))
        print(
            to_json(
                {"checkpoints": records, "common_layers": common, "layers_differ": is_restricted}, indent=2
            )
        )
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


def _unshared_layers(arguments: Namespace, paths: list[str]) -> list[list[str]]:
    """Each checkpoint's layers that another lacks. Deep graph persistence must know them before it chains any."""
    if not arguments.deep or len(paths) == 1:
        return [[] for _ in paths]
    forms = [Layers(path, arguments.include, arguments.exclude).forms for path in paths]
    if are_lone_matrices(forms):
        return [[] for _ in paths]
    common = common_names([{name: form.shape for name, form in layers.items()} for layers in forms])
    return [[name for name in layers if name not in kept] for layers, kept in zip(forms, common, strict=True)]


def _measure(arguments: Namespace, job: tuple[str, list[str]]) -> NeuralPersistence:
    path, unshared = job
    options = {name: getattr(arguments, name) for name in ("p", "include", "exclude", "layout")}
    if not arguments.deep:
        return neural_persistence(path, device=arguments.device, biases=arguments.biases, **options)
    if arguments.device != "cpu":
        raise ValueError("--deep runs on the CPU only.")
    options["exclude"] = [*arguments.exclude, *map(glob.escape, unshared)]
    result = deep_graph_persistence(path, **options)
    return dataclasses.replace(result, left_out=result.left_out | dict.fromkeys(unshared, NOT_COMMON))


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
