"""``numtopo neural-persistence``."""

import dataclasses
import glob
import os
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numtopo
from numtopo.cli.output import print_json, print_table, save_picture, say
from numtopo.io.ordering import natural_order
from numtopo.validation import some
from numtopo.weights.common_layers import NOT_COMMON, are_lone_matrices, common_names, on_common_layers
from numtopo.weights.deep_graph import deep_graph_persistence
from numtopo.weights.layers import Layers
from numtopo.weights.persistence import NeuralPersistence, neural_persistence


class _Job(NamedTuple):
    path: str
    unshared: list[str]  # The layers to leave out, since another checkpoint lacks them.


def run(arguments: Namespace) -> None:
    if arguments.deep and arguments.device != "cpu":
        raise ValueError("--deep runs on the CPU only.")
    paths = arguments.checkpoints
    if paths == sorted(paths):  # A shell expands step* to step1, step10, step2.
        paths = sorted(paths, key=natural_order)
    results = on_common_layers(_measure_all(arguments, paths))

    common = results[0].chained or results[0].names
    layers_differ = any(NOT_COMMON in result.left_out.values() for result in results)
    if layers_differ:
        say(
            f"The checkpoints have different layers. Only the {len(common)} that they have in common are "
            "compared, and set the scale."
        )
    if arguments.json:
        records = [_record(path, result) for path, result in zip(paths, results, strict=True)]
        print_json({"checkpoints": records, "common_layers": common, "layers_differ": layers_differ})
    elif len(results) == 1:
        _print_layers(results[0])
    else:
        _print_checkpoints(paths, results)
    _mention_left_out(results)
    if arguments.plot:
        _draw(Path(arguments.plot), paths, results)
    elif not arguments.json:
        say("Add --plot FILE.png for a picture.")


def _measure_all(arguments: Namespace, paths: list[str]) -> list[NeuralPersistence]:
    jobs = _jobs(arguments, paths)
    if arguments.workers is None and arguments.scheduler is None:
        return [_measure(arguments, job) for job in jobs]
    workers = numtopo.Workers(arguments.workers, arguments.scheduler)
    return workers.map(_measure, arguments, jobs)


def _jobs(arguments: Namespace, paths: list[str]) -> list[_Job]:
    """Deep graph persistence must know which layers the checkpoints share before it chains any."""
    whole_checkpoints = [_Job(path, []) for path in paths]
    if not arguments.deep or len(paths) == 1:
        return whole_checkpoints
    forms = [Layers(path, arguments.include, arguments.exclude).forms for path in paths]
    if are_lone_matrices(forms):
        return whole_checkpoints
    shapes = [{name: form.shape for name, form in layers.items()} for layers in forms]
    jobs = []
    for path, layers, common in zip(paths, forms, common_names(shapes), strict=True):
        unshared = [name for name in layers if name not in common]
        jobs.append(_Job(path, unshared))
    return jobs


def _measure(arguments: Namespace, job: _Job) -> NeuralPersistence:
    options = {
        "p": arguments.p,
        "include": arguments.include,
        "exclude": [*arguments.exclude, *map(glob.escape, job.unshared)],
        "layout": arguments.layout,
    }
    if not arguments.deep:
        return neural_persistence(job.path, device=arguments.device, biases=arguments.biases, **options)
    result = deep_graph_persistence(job.path, **options)
    left_out = result.left_out | dict.fromkeys(job.unshared, NOT_COMMON)
    return dataclasses.replace(result, left_out=left_out)


def _record(path: str, result: NeuralPersistence) -> dict[str, Any]:
    layers = [
        {
            "name": name,
            "shape": result.shapes[i],
            "value": result.values[i],
            "normalized": result.normalized[i],
            "bounds": result.bounds[i],
            "normalized_bounds": result.normalized_bounds[i],
        }
        for i, name in enumerate(result.names)
    ]
    return {
        "path": path,
        "mean": result.mean,
        "scale": result.scale,
        "layers": layers,
        "left_out": result.left_out,
    }


def _print_layers(result: NeuralPersistence) -> None:
    shapes = [f"{n_rows} x {n_columns}" for n_rows, n_columns in result.shapes]
    lower, upper = result.normalized_bounds.T
    layer_rows = zip(result.names, shapes, result.values, result.normalized, lower, upper, strict=True)
    mean_row = ("mean", "", "", result.mean, "", "")
    print_table(["layer", "shape", "value", "normalised", "lower", "upper"], [*layer_rows, mean_row])


def _print_checkpoints(paths: list[str], results: list[NeuralPersistence]) -> None:
    rows = [(path, len(result.names), result.mean) for path, result in zip(paths, results, strict=True)]
    print_table(["checkpoint", "layers", "mean"], rows)


def _mention_left_out(results: list[NeuralPersistence]) -> None:
    """A line for each reason."""
    reasons: dict[str, str] = {}
    for result in results:
        reasons |= result.left_out
    for reason in sorted(set(reasons.values())):
        names = [name for name in reasons if reasons[name] == reason]
        say(f"Left out ({reason}): {some(names)}.")


def _draw(target: Path, paths: list[str], results: list[NeuralPersistence]) -> None:
    from numtopo import plot
    from numtopo.plot.axes import offscreen

    if len(results) == 1:
        height = min(12, 2 + 0.17 * len(results[0].names))
        ax = plot.layer_persistence(results[0], offscreen(9, height))
    else:
        shared_folder = os.path.commonpath([os.path.abspath(path) for path in paths])
        names = [os.path.relpath(path, shared_folder) for path in paths]
        ax = plot.persistence_curve(results, names, offscreen(9, 5))
    save_picture(target, ax)
    say(f"Wrote {target}.")
