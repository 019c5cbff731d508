"""The training loop and its state."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.autoencoder.batches import Batches
from numtopo.autoencoder.model import Autoencoder
from numtopo.autoencoder.objective import Objective
from numtopo.autoencoder.progress import Progress
from numtopo.autoencoder.settings import Settings, Stream
from numtopo.nn import Adam

_BLOW_UP = 1e4  # An epoch whose loss is this many times the untrained model's has diverged.


@dataclass(frozen=True)
class Epoch:
    """What a callback gets after each epoch. It ends training by returning True.

    ``record`` holds the epoch's entries of the history, and a callback may add its own. A callback's
    attribute ``state``, if it has one, is kept in checkpoints as JSON.
    """

    number: int
    step: int
    record: dict[str, float]
    model: Autoencoder


Callback = Callable[[Epoch], bool | None]


class DivergenceError(ValueError):
    """Training cannot go on with these settings."""


class Trainer:
    def __init__(
        self, model: Autoencoder, batches: Batches, settings: Settings, callbacks: Sequence[Callback]
    ) -> None:
        self.model, self.batches, self.settings, self.callbacks = model, batches, settings, callbacks
        self.objective = Objective(model, settings, batches)
        self.optimizer = Adam(model.parameters, settings.recipe.weight_decay)
        self.noise = settings.generator(Stream.NOISE)
        self.history: dict[str, list[float]] = {}
        self.sums: dict[str, float] = {}  # Of this epoch's terms so far.
        self.first_loss, self.is_done = 0.0, False
        self.best = {name: a.copy() for name, a in model.state_dict().items()} if settings.patience else {}

    def arrays(self) -> dict[str, np.ndarray]:
        """Live views of the arrays of the training state. ``state`` is the rest of it."""
        moments = {"adam.mean": self.optimizer.mean, "adam.square": self.optimizer.square}
        return self.model.state_dict() | moments | {f"best.{name}": a for name, a in self.best.items()}

    @property
    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("history", "sums", "first_loss", "is_done")} | {
            "step": self.optimizer.n_steps,
            "noise": self.noise.bit_generator.state,
            "callbacks": [getattr(callback, "state", None) for callback in self.callbacks],
        }

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        self.history, self.sums = state["history"], state["sums"]
        self.first_loss, self.is_done = state["first_loss"], state["is_done"]
        self.optimizer.n_steps, self.noise.bit_generator.state = state["step"], state["noise"]
        for callback, own in zip(self.callbacks, state["callbacks"], strict=True):
            if own is not None:
                callback.state = own  # type: ignore[attr-defined]

    def run(self, progress: Progress, after_step: Callable[[], None] = lambda: None) -> None:
        settings, optimizer, parameters = self.settings, self.optimizer, self.model.parameters
        batches = self.batches.training(optimizer.n_steps)
        while not self.is_done:
            loss = parameters.differentiate(self.objective, next(batches), self.noise)
            if not math.isfinite(loss):
                raise self._divergence("the loss is not finite")
            if not optimizer.n_steps:
                self.first_loss = loss
            optimizer.step(settings.rate_at(optimizer.n_steps))
            for name, value in self.objective.terms.items():
                self.sums[name] = self.sums.get(name, 0.0) + value
            progress.advance()
            if optimizer.n_steps % settings.epoch_steps == 0:
                progress.show(self._end_epoch())
            after_step()

    def _end_epoch(self) -> dict[str, float]:
        settings, step = self.settings, self.optimizer.n_steps
        record, self.sums = {name: total / settings.epoch_steps for name, total in self.sums.items()}, {}
        if record["loss"] > _BLOW_UP * max(self.first_loss, 1):
            raise self._divergence(f"the loss rose from {self.first_loss:.3g} to {record['loss']:.3g}")
        if settings.patience:
            losses = [
                self.objective(self.model.parameters, batch, None) for batch in self.batches.validation()
            ]
            record["validation_loss"] = float(np.mean(losses))
        epoch = Epoch(step // settings.epoch_steps, step, record, self.model)
        stops = [callback(epoch) for callback in self.callbacks]
        for name, value in record.items():
            self.history.setdefault(name, []).append(float(value))
        self.is_done = self._out_of_patience() or any(stops) or step == settings.n_steps
        return record

    def _out_of_patience(self) -> bool:
        """Keep the best epoch's arrays, and say whether it lies too far back."""
        if not self.settings.patience:
            return False
        losses = np.nan_to_num(self.history["validation_loss"], nan=np.inf)
        since_best = len(losses) - 1 - int(losses.argmin())
        if since_best == 0:
            for name, array in self.model.state_dict().items():
                self.best[name][...] = array
        return since_best >= self.settings.patience

    def finish(self) -> None:
        """Go back to the best epoch, check the result, and give it the data's units."""
        for name, array in self.best.items():
            self.model.state_dict()[name][...] = array
        x = self.batches.sample.x
        codes = self.model.encoder(self.model.parameters, x)
        if not np.isfinite(self.model.parameters.values).all() or not np.isfinite(codes).all():
            raise self._divergence("the weights are not finite")
        if (codes == codes[0]).all() and (x != x[0]).any(axis=1).mean() >= 0.5:
            raise self._divergence("all rows collapsed to one point")
        if self.settings.recipe.keeps_units:
            self.model.calibrate(codes, self.batches.true_distances)

    def _divergence(self, symptom: str) -> DivergenceError:
        settings, step = self.settings, self.optimizer.n_steps
        if step == 0:
            cause = "The data's values are too large for a recipe, or a layer or loss of yours fails."
        else:
            cause = f"The learning rate is probably too high: lower it from {settings.learning_rate:g}."
            if settings.extra_loss:
                cause += " If that does not help, check the gradient of extra_loss."
        return DivergenceError(f"Training diverged at step {step}: {symptom}. {cause}")
