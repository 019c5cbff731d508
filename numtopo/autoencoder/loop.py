"""The training loop and its state."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.autoencoder.batches import Batches, Feed
from numtopo.autoencoder.early_stopping import EarlyStopping
from numtopo.autoencoder.guide import Guide
from numtopo.autoencoder.model import Autoencoder
from numtopo.autoencoder.objective import Objective
from numtopo.autoencoder.progress import Progress
from numtopo.autoencoder.settings import Settings, Stream
from numtopo.nn import Adam

_BLOW_UP = 1e4  # An epoch whose loss is this many times the untrained model's has diverged.


@dataclass(frozen=True)
class Epoch:
    """What a callback gets after each epoch. It ends training by returning True.

    A callback's attribute ``state``, if it has one, is kept in checkpoints as JSON.

    Attributes
    ----------
    number : int
        Of this epoch, from 1.
    step : int
        The number of steps so far.
    record : dict of str to float
        The epoch's entries of the history. A callback may add its own.
    model : Autoencoder
        The model in training, with ``state_dict()`` and ``encode(X)``.
    """

    number: int
    step: int
    record: dict[str, float]
    model: Autoencoder


Callback = Callable[[Epoch], bool | None]


class DivergenceError(ValueError):
    """Training cannot go on with these settings."""


class Trainer:
    """Lowers an ``objective`` with Adam. ``arrays()`` and ``state`` are all that a checkpoint needs of it."""

    def __init__(
        self,
        objective: Objective,
        batches: Batches,
        guide: Guide | None,
        settings: Settings,
        callbacks: Sequence[Callback] = (),
    ) -> None:
        self.objective = objective
        self.model = objective.model
        self.batches = batches
        self.guide = guide
        self.feed: Feed = guide or batches
        self.settings = settings
        self.callbacks = callbacks
        self.optimizer = Adam(self.model.parameters, settings.recipe.weight_decay)
        self.noise = settings.generator(Stream.NOISE)  # For dropout and sampling.
        self.early_stopping = EarlyStopping(self.model, settings.patience) if settings.patience else None
        self.history: dict[str, list[float]] = {}
        self.sums: dict[str, float] = {}  # Of this epoch's records so far.
        self.first_loss = 0.0
        self.is_done = False

    def arrays(self) -> dict[str, np.ndarray]:
        """Live views of the arrays of the training state."""
        arrays = self.model.state_dict()
        arrays |= {"adam.mean": self.optimizer.mean, "adam.square": self.optimizer.square}
        if self.guide:  # Another machine's rounding would lead to another layout.
            arrays["layout"] = self.guide.places
        if self.early_stopping:
            arrays |= {f"best.{name}": array for name, array in self.early_stopping.best.items()}
        return arrays

    @property
    def state(self) -> dict[str, Any]:
        """The rest of the training state, in JSON's types."""
        return {
            "history": self.history,
            "sums": self.sums,
            "first_loss": self.first_loss,
            "is_done": self.is_done,
            "step": self.optimizer.n_steps,
            "noise": self.noise.bit_generator.state,
            "callbacks": [getattr(callback, "state", None) for callback in self.callbacks],
        }

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        self.history = state["history"]
        self.sums = state["sums"]
        self.first_loss = state["first_loss"]
        self.is_done = state["is_done"]
        self.optimizer.n_steps = state["step"]
        self.noise.bit_generator.state = state["noise"]
        for callback, own_state in zip(self.callbacks, state["callbacks"], strict=True):
            if own_state is not None:
                callback.state = own_state  # type: ignore[attr-defined]

    def run(self, progress: Progress, after_step: Callable[[], None] = lambda: None) -> None:
        """Take steps from where the state stands, until the budget, the patience or a callback ends them."""
        optimizer = self.optimizer
        batches = self.feed.training(optimizer.n_steps)
        while not self.is_done:
            loss = self.model.parameters.differentiate(self.objective, next(batches), self.noise)
            if not math.isfinite(loss):
                raise self._divergence("the loss is not finite")
            if optimizer.n_steps == 0:
                self.first_loss = loss
            optimizer.step(self.settings.rate_at(optimizer.n_steps))

            for name, value in self.objective.record.items():
                self.sums[name] = self.sums.get(name, 0.0) + value
            progress.advance()
            if optimizer.n_steps % self.settings.epoch_steps == 0:
                progress.show(self._end_epoch())
            after_step()

    def _end_epoch(self) -> dict[str, float]:
        """Add the epoch's record to the history, decide whether to go on, and return the record."""
        step = self.optimizer.n_steps
        epoch_steps = self.settings.epoch_steps
        record = {name: total / epoch_steps for name, total in self.sums.items()}
        self.sums = {}
        if record["loss"] > _BLOW_UP * max(self.first_loss, 1):
            raise self._divergence(f"the loss rose from {self.first_loss:.3g} to {record['loss']:.3g}")
        if self.early_stopping:
            record["validation_loss"] = self._validation_loss()

        epoch = Epoch(step // epoch_steps, step, record, self.model)
        stops = [callback(epoch) for callback in self.callbacks]
        for name, value in record.items():
            self.history.setdefault(name, []).append(float(value))
        if self.early_stopping:
            stops.append(self.early_stopping.is_due(self.history["validation_loss"]))
        self.is_done = any(stops) or step == self.settings.n_steps
        return record

    def _validation_loss(self) -> float:
        losses = [self.objective(self.model.parameters, batch, None) for batch in self.feed.validation()]
        return float(np.mean(losses))

    def finish(self) -> None:
        """Go back to the best epoch, check the result, and give it the data's units."""
        if self.early_stopping:
            self.early_stopping.restore_best()
        x = self.batches.sample.x
        codes = self.model.encoder(self.model.parameters, x)
        if not np.isfinite(self.model.parameters.values).all() or not np.isfinite(codes).all():
            raise self._divergence("the weights are not finite")
        most_rows_differ = (x != x[0]).any(axis=1).mean() >= 0.5
        if most_rows_differ and (codes == codes[0]).all():
            raise self._divergence("all rows collapsed to one point")
        if self.settings.recipe.keeps_units:
            self.model.calibrate(codes, self.batches.true_distances)

    def _divergence(self, symptom: str) -> DivergenceError:
        step = self.optimizer.n_steps
        if step == 0:
            cause = "The data's values are too large for a recipe, or a layer or loss of yours fails."
        else:
            cause = f"The learning rate is probably too high: lower it from {self.settings.learning_rate:g}."
            if self.settings.extra_loss:
                cause += " If that does not help, check the gradient of extra_loss."
        return DivergenceError(f"Training diverged at step {step}: {symptom}. {cause}")
