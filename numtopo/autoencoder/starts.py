"""Where training starts. A sheet that begins folded in the plane stays folded, and a loop crossed."""

import dataclasses

import numpy as np

from numtopo.autoencoder.batches import Batches
from numtopo.autoencoder.loop import Trainer
from numtopo.autoencoder.model import Autoencoder, initial_arrays
from numtopo.autoencoder.progress import Progress
from numtopo.autoencoder.settings import Settings, Stream
from numtopo.nn import Adam, mean_squared_error
from numtopo.runtime.blas import serial_blas

_TRIAL_EPOCHS, _TRIAL_EPOCH_STEPS = 3, 30
_IMITATION_STEPS, _IMITATION_RATE = 60, 3e-3


def choose_start(model: Autoencoder, batches: Batches, settings: Settings) -> None:
    if settings.n_init > 1:
        _best_of_several(model, batches, settings)
    elif (
        settings.may_start_from_pca
        and batches.given is None
        and batches.left_out < settings.recipe.pca_start_below
    ):
        _imitate_pca(model, batches, settings)


def _imitate_pca(model: Autoencoder, batches: Batches, settings: Settings) -> None:
    x, count = batches.sample.x, settings.n_components
    with serial_blas():
        directions, lengths, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    target = np.zeros((len(x), count))
    target[:, : len(lengths)] = directions[:, :count] * lengths[:count] / np.sqrt(x.shape[1])
    optimizer, noise = Adam(model.parameters), settings.generator(Stream.NOISE, 1)
    for _ in range(_IMITATION_STEPS):
        model.parameters.differentiate(
            lambda parameters: mean_squared_error(model.encoder(parameters, x, noise), target)
        )
        optimizer.step(_IMITATION_RATE)


def _best_of_several(model: Autoencoder, batches: Batches, settings: Settings) -> None:
    """Train briefly from each of ``n_init`` starts, and leave ``model`` where the best one ended."""
    trial = dataclasses.replace(
        settings, n_epochs=_TRIAL_EPOCHS, epoch_steps=_TRIAL_EPOCH_STEPS, patience=None
    )
    live, best, lowest = model.state_dict(), {}, np.inf
    for start in range(settings.n_init):
        trainable, statistics = initial_arrays(settings, batches.sample.x.shape[1], start)
        for name, array in (trainable | statistics).items():
            live[name][...] = array
        trainer = Trainer(model, batches, trial, ())
        trainer.run(Progress(0, trial.n_steps, verbose=False))
        if trainer.history["loss"][-1] < lowest:
            best, lowest = {name: array.copy() for name, array in live.items()}, trainer.history["loss"][-1]
    for name, array in best.items():
        live[name][...] = array
