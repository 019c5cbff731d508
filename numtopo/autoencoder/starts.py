"""Where training starts. A sheet that begins folded in the plane stays folded, and a loop crossed."""

import dataclasses
from typing import Any

import numpy as np

from numtopo.autoencoder.batches import Batches
from numtopo.autoencoder.guide import Guide
from numtopo.autoencoder.loop import Trainer
from numtopo.autoencoder.model import Autoencoder, initial_arrays
from numtopo.autoencoder.objective import Objective
from numtopo.autoencoder.progress import Progress
from numtopo.autoencoder.settings import Settings, Stream
from numtopo.nn import Adam, Parameters, mean_squared_error
from numtopo.runtime.blas import serial_blas

_TRIAL_EPOCHS = 3
_TRIAL_EPOCH_STEPS = 30
_IMITATION_STEPS = 60
_IMITATION_RATE = 3e-3


def choose_start(objective: Objective, batches: Batches, guide: Guide | None, settings: Settings) -> None:
    """Move the objective's untrained model to a better start, where there is one."""
    if settings.n_init > 1:
        _best_of_several(objective, batches, guide, settings)
    elif _is_nearly_flat(batches, settings):
        _imitate_pca(objective.model, batches.sample.x, settings)


def _is_nearly_flat(batches: Batches, settings: Settings) -> bool:
    """Whether PCA draws a good map. It says nothing about distances that the user gave."""
    if not settings.may_start_from_pca or batches.has_given_distances:
        return False
    return batches.left_out < settings.recipe.pca_start_below


def _imitate_pca(model: Autoencoder, x: np.ndarray, settings: Settings) -> None:
    """Train the encoder briefly to give the principal components of the inputs ``x``."""
    target = _principal_components(x, settings.n_components) / np.sqrt(x.shape[1])  # In radii.
    noise = settings.generator(Stream.NOISE, 1)

    def error(parameters: Parameters) -> Any:
        return mean_squared_error(model.encoder(parameters, x, noise), target)

    optimizer = Adam(model.parameters)
    for _ in range(_IMITATION_STEPS):
        model.parameters.differentiate(error)
        optimizer.step(_IMITATION_RATE)


def _principal_components(x: np.ndarray, count: int) -> np.ndarray:
    """The rows' ``count`` leading coordinates, of which those past the rank of ``x`` are zero."""
    with serial_blas():
        directions, lengths, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    components = np.zeros((len(x), count))
    components[:, : len(lengths)] = directions[:, :count] * lengths[:count]
    return components


def _best_of_several(objective: Objective, batches: Batches, guide: Guide | None, settings: Settings) -> None:
    """Train briefly from each of ``n_init`` starts, and leave the model where the best one ended."""
    model = objective.model
    brief = dataclasses.replace(
        settings, n_epochs=_TRIAL_EPOCHS, epoch_steps=_TRIAL_EPOCH_STEPS, patience=None
    )
    best_state = {}
    lowest_loss = np.inf
    for start in range(settings.n_init):
        trainable, statistics = initial_arrays(settings, model.scaling.n_inputs, start)
        model.set_state(trainable | statistics)
        trainer = Trainer(objective, batches, guide, brief)
        trainer.run(Progress(0, brief.n_steps, verbose=False))
        loss = trainer.history["loss"][-1]
        if loss < lowest_loss:
            best_state = model.copy_state()
            lowest_loss = loss
    model.set_state(best_state)
