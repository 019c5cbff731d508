"""One fit, from the estimator's arguments to the trained model."""

import dataclasses
from typing import Any

import numpy as np

from numtopo.autoencoder.arguments import NETWORKS, Arguments, check_choices, draw_seed, given_arguments
from numtopo.autoencoder.batches import Batches
from numtopo.autoencoder.checkpoint import Checkpoint
from numtopo.autoencoder.far_map import fit_far_map
from numtopo.autoencoder.guidance import find_guide, kept_loops, with_waves
from numtopo.autoencoder.loop import Trainer
from numtopo.autoencoder.model import Autoencoder, fit_scaling
from numtopo.autoencoder.model_file import Fit
from numtopo.autoencoder.objective import Objective
from numtopo.autoencoder.progress import Progress
from numtopo.autoencoder.recipes import Recipe, recipe_for
from numtopo.autoencoder.settings import Stream, resolve
from numtopo.autoencoder.starts import choose_start
from numtopo.autoencoder.training_rows import choose_rows
from numtopo.autoencoder.weighting import additional_weights, as_arguments, weighted_terms
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.geometry.space import as_space
from numtopo.homology.loops.finder import Loop
from numtopo.validation import as_table, column_names


def train(
    X: Any, distances: Any, arguments: Arguments, defaults: Recipe, checkpoint: Checkpoint | None = None
) -> Fit:
    """Fit a model to the rows of ``X``. A ``checkpoint`` that holds a run overrules the ``defaults``."""
    check_choices(arguments)
    table, matrix = _table_and_matrix(X, distances, arguments["metric"])
    columns = column_names(X)

    if checkpoint:
        arguments = checkpoint.with_stored_seed(arguments)
    arguments = {**arguments, "random_state": draw_seed(arguments["random_state"])}
    in_force: Arguments = arguments
    if checkpoint:
        in_force, defaults = checkpoint.begin(table, None if matrix is table else matrix, arguments, defaults)
    recipe = recipe_for(in_force, defaults)

    data = choose_rows(table, columns, matrix, in_force, recipe)
    shape = (data.training.shape[0], *_row_shape(X, data.points))
    settings = resolve({**in_force, "metric": data.metric}, shape, recipe)
    batches = Batches(
        data.training, data.matrix, fit_scaling(data.ordinary, data.columns, settings), settings
    )
    guide = None
    loops: list[Loop] = []
    if recipe.guidance:
        guide, loops = find_guide(batches, data.matrix, settings, arguments["verbose"])
        settings = with_waves(settings, guide)

    model = Autoencoder.untrained(batches.scaling, settings)
    model.triangulation = data.triangulation
    weights = additional_weights(in_force, settings, lambda: batches.left_out)
    resolved = settings.in_place_of({**in_force, **as_arguments(weights)})
    objective = Objective(model, batches, settings, weighted_terms(settings, weights))

    trainer = Trainer(objective, batches, guide, settings, arguments["callbacks"])
    if checkpoint:
        checkpoint.attach(trainer, resolved)
    if trainer.optimizer.n_steps == 0:
        choose_start(objective, batches, guide, settings)
    _run(trainer, checkpoint, arguments["verbose"])
    if data.far:
        of_points = dataclasses.replace(model, triangulation=None)
        model.far_map = fit_far_map(
            data.far, data.points, of_points.encode, settings.generator(Stream.FAR_ROWS)
        )

    return Fit(
        model=model,
        arguments=given_arguments(arguments),
        own_layers=[name for name in NETWORKS if arguments[name] is not None],
        settings=resolved,
        columns=columns,
        far_rows=data.far.rows if data.far else np.empty(0, np.int64),
        loops=kept_loops(loops, data.numbers, table.shape[0]),
        history=trainer.history,
        n_steps=trainer.optimizer.n_steps,
    )


def _table_and_matrix(X: Any, distances: Any, metric: str) -> tuple[Any, np.ndarray | None]:
    """The checked rows and the user's own matrix of distances. With "precomputed" they are the same."""
    if metric == PRECOMPUTED:
        if distances is not None:
            raise ValueError("With metric='precomputed', X is the matrix of distances. Leave distances= out.")
        matrix = as_space(X, PRECOMPUTED).rows
        return matrix, matrix
    table = as_table(X)
    if distances is None:
        return table, None
    matrix = as_space(distances, PRECOMPUTED, "distances").rows
    if len(matrix) != table.shape[0]:
        raise ValueError(f"X has {table.shape[0]} rows, and distances has {len(matrix)}.")
    return table, matrix


def _row_shape(X: Any, table: Any) -> tuple[int, ...]:
    """The shape of a row as it was given: that of an image, or else the table's width."""
    shape = np.shape(X) if isinstance(X, list | tuple) else getattr(X, "shape", ())
    return tuple(shape[1:] if len(shape) > 2 else table.shape[1:])


def _run(trainer: Trainer, checkpoint: Checkpoint | None, verbose: bool) -> None:
    with Progress(trainer.optimizer.n_steps, trainer.settings.n_steps, verbose) as progress:
        if checkpoint:
            checkpoint.run(progress)
        else:
            trainer.run(progress)
    trainer.finish()
