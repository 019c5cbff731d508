"""One fit, from the estimator's arguments to the trained model."""

import numbers
from typing import Any

import numpy as np

from numtopo.topology.space import as_space
from numtopo.training.autoencoder import Autoencoder
from numtopo.training.batches import Batches
from numtopo.training.checkpoint import Checkpoint
from numtopo.training.loop import Trainer
from numtopo.training.model_file import Fit, code_outline, plain_arguments
from numtopo.training.progress import Progress
from numtopo.training.rows import fingerprint
from numtopo.training.settings import resolve
from numtopo.training.starts import choose_start
from numtopo.validation import as_table, column_names


def train(X: Any, distances: Any, arguments: dict[str, Any], checkpoint: Checkpoint | None) -> Fit:
    table, columns = as_table(X), column_names(X)
    given = None if distances is None else as_space(distances, "precomputed", "distances").rows
    if given is not None and len(given) != table.shape[0]:
        raise ValueError(f"X has {table.shape[0]} rows, and distances has {len(given)}.")
    stored = checkpoint.stored if checkpoint else {}
    if stored and not isinstance(arguments["random_state"], numbers.Integral):
        arguments = arguments | {"random_state": stored["arguments"]["random_state"]}
    settings = resolve(arguments, getattr(X, "shape", None) or np.asarray(X).shape)

    model = Autoencoder.untrained(table, columns, settings)
    trainer = Trainer(model, Batches(table, given, model.scaling, settings), settings, arguments["callbacks"])
    if not stored:
        choose_start(model, trainer.batches, settings)
    if checkpoint:
        digest = fingerprint(table) if given is None else fingerprint(table, given)
        checkpoint.attach(
            trainer, plain_arguments(arguments, settings.seed) | code_outline(arguments), digest
        )

    with Progress(trainer.optimizer.n_steps, settings.n_steps, arguments["verbose"]) as progress:
        if checkpoint:
            with checkpoint.watching():
                trainer.run(progress, checkpoint.after_step)
        else:
            trainer.run(progress)
    trainer.finish()
    return Fit(model, columns, trainer.history, trainer.optimizer.n_steps, settings.seed)
