"""Choosing among several starts. A loop that begins crossed in the plane stays crossed."""

import dataclasses

import numpy as np

from numtopo.training.autoencoder import Autoencoder, initial_arrays
from numtopo.training.batches import Batches
from numtopo.training.loop import Trainer
from numtopo.training.progress import Progress
from numtopo.training.settings import Settings

_TRIAL_EPOCHS, _TRIAL_EPOCH_STEPS = 3, 30


def choose_start(model: Autoencoder, batches: Batches, settings: Settings) -> None:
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
