"""One fit, from the estimator's arguments to the trained model."""

from typing import Any

import numpy as np

from numtopo.autoencoder.arguments import NETWORKS, Arguments, check_choices, draw_seed, given_arguments
from numtopo.autoencoder.batches import Batches
from numtopo.autoencoder.checkpoint import Checkpoint
from numtopo.autoencoder.far_map import fit_far_map
from numtopo.autoencoder.far_rows import FarRows, find_far_rows
from numtopo.autoencoder.loop import Trainer
from numtopo.autoencoder.model import Autoencoder
from numtopo.autoencoder.model_file import Fit
from numtopo.autoencoder.objective import Objective
from numtopo.autoencoder.progress import Progress
from numtopo.autoencoder.recipes import Recipe, recipe_for
from numtopo.autoencoder.settings import Stream, resolve, resolve_outlier_radius
from numtopo.autoencoder.starts import choose_start
from numtopo.autoencoder.weighting import additional_weights, as_arguments, weighted_terms
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.geometry.space import as_space
from numtopo.validation import Rows, as_table, column_names

_PROBED_ROWS = 100


def train(
    X: Any, distances: Any, arguments: Arguments, defaults: Recipe, checkpoint: Checkpoint | None = None
) -> Fit:
    """Fit a model to the rows of ``X``. A ``checkpoint`` that holds a run overrules the ``defaults``."""
    table = as_table(X)
    columns = column_names(X)
    matrix = _distance_matrix(distances, table.shape[0])
    check_choices(arguments)

    if checkpoint:
        arguments = checkpoint.with_stored_seed(arguments)
    arguments = {**arguments, "random_state": draw_seed(arguments["random_state"])}
    in_force: Arguments = arguments
    if checkpoint:
        in_force, defaults = checkpoint.begin(table, matrix, arguments, defaults)
    recipe = recipe_for(in_force, defaults)

    radius = resolve_outlier_radius(in_force, recipe)
    far = find_far_rows(table, columns, radius, in_force["metric"], in_force["standardize"])
    if far and matrix is not None and not _are_far_by(matrix, far.rows):
        far = None
    ordinary, matrix = _without_far_rows(table, matrix, far)

    settings = resolve(in_force, (ordinary.shape[0], *_row_shape(X, table)), recipe)
    model = Autoencoder.untrained(ordinary, columns, settings)
    batches = Batches(ordinary, matrix, model.scaling, settings)
    weights = additional_weights(in_force, settings, lambda: batches.left_out)
    resolved = settings.in_place_of({**in_force, **as_arguments(weights)})
    objective = Objective(model, batches, settings, weighted_terms(settings, weights))

    trainer = Trainer(objective, batches, settings, arguments["callbacks"])
    if checkpoint:
        checkpoint.attach(trainer, resolved)
    if trainer.optimizer.n_steps == 0:
        choose_start(objective, batches, settings)
    _run(trainer, checkpoint, arguments["verbose"])
    if far:
        model.far_map = fit_far_map(far, table, model.encode, settings.generator(Stream.FAR_ROWS))

    return Fit(
        model=model,
        arguments=given_arguments(arguments),
        own_layers=[name for name in NETWORKS if arguments[name] is not None],
        settings=resolved,
        columns=columns,
        far_rows=far.rows if far else np.empty(0, np.int64),
        history=trainer.history,
        n_steps=trainer.optimizer.n_steps,
    )


def _distance_matrix(distances: Any, n_rows: int) -> np.ndarray | None:
    if distances is None:
        return None
    matrix = as_space(distances, PRECOMPUTED, "distances").rows
    if len(matrix) != n_rows:
        raise ValueError(f"X has {n_rows} rows, and distances has {len(matrix)}.")
    return matrix


def _are_far_by(matrix: np.ndarray, far_rows: np.ndarray) -> bool:
    """Whether the user's own distances, which decide the map, set the ``far_rows`` apart too."""
    others = np.delete(np.arange(len(matrix)), far_rows)
    from_others = np.median(matrix[others[:_PROBED_ROWS]], axis=0)
    return bool(np.median(from_others[far_rows]) > 2 * np.median(from_others[others]))


def _without_far_rows(
    table: Any, matrix: np.ndarray | None, far: FarRows | None
) -> tuple[Any, np.ndarray | None]:
    if far is None:
        return table, matrix
    kept = np.delete(np.arange(table.shape[0]), far.rows)
    if matrix is not None:
        matrix = matrix[np.ix_(kept, kept)]
    return Rows(table, kept), matrix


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
