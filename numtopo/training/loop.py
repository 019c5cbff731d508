"""The training loop and its state."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.nn import Adam
from numtopo.topology.distances import pairwise_distances
from numtopo.training.autoencoder import Autoencoder
from numtopo.training.objective import Objective
from numtopo.training.progress import Progress
from numtopo.training.settings import NOISE, SAMPLE, SHUFFLE, SPLIT, Settings
from numtopo.validation import as_floats

_SAMPLE_ROWS = 512
_BLOW_UP = 1e4  # An epoch whose loss is this many times the untrained model's has diverged.


@dataclass(frozen=True)
class Epoch:
    """What a callback gets after each epoch. It ends training by returning True.

    ``record`` holds the epoch's entries of the history, and a callback may add its own.
    """

    number: int
    step: int
    record: dict[str, float]
    model: Autoencoder


Callback = Callable[[Epoch], bool | None]


class Trainer:
    def __init__(self, model: Autoencoder, table: Any, settings: Settings) -> None:
        self.model, self.table, self.settings = model, table, settings
        n_rows = table.shape[0]
        chosen = settings.generator(SAMPLE).choice(n_rows, min(n_rows, _SAMPLE_ROWS), replace=False)
        self.sample = as_floats(table[chosen])
        self.objective = Objective(model, settings, self.sample)
        self.optimizer = Adam(model.parameters, settings.weight_decay)
        self.noise = settings.generator(NOISE)
        self.history: dict[str, list[float]] = {}
        self.first_loss = math.nan
        self.best: dict[str, np.ndarray] = {}
        self.validation_rows = np.empty(0, np.int64)
        if settings.n_validation:
            rng = settings.generator(SPLIT)
            self.validation_rows = rng.choice(table.shape[0], settings.n_validation, replace=False)

    def run(self, callbacks: Sequence[Callback], progress: Progress) -> None:
        batches = self._batches()
        for number in range(1, self.settings.n_epochs + 1):
            record = self._train_epoch(batches, progress)
            if self.settings.patience:
                record["validation_loss"] = self._validation_loss()
            epoch = Epoch(number, self.optimizer.n_steps, record, self.model)
            stops = [callback(epoch) for callback in callbacks]
            for name, value in record.items():
                self.history.setdefault(name, []).append(float(value))
            progress.show(record)
            if self._out_of_patience() or any(stops):
                break
        for name, array in self.best.items():
            self.model.parameters.arrays()[name][...] = array
        self._check_result(self.sample)
        if not self.settings.recipe:
            self.model.calibrate(
                self.sample, pairwise_distances(self.sample.astype(float), metric=self.settings.metric)
            )

    def _batches(self) -> Iterator[np.ndarray]:
        """Whole batches without end, from a new shuffle of the training rows in each pass."""
        size = self.settings.batch_size
        n_batches = (self.table.shape[0] - len(self.validation_rows)) // size
        training_rows = np.delete(np.arange(self.table.shape[0]), self.validation_rows)
        rng = self.settings.generator(SHUFFLE)
        while True:
            rng.shuffle(training_rows)
            for batch in training_rows[: n_batches * size].reshape(n_batches, size):
                yield as_floats(self.table[batch])

    def _train_epoch(self, batches: Iterator[np.ndarray], progress: Progress) -> dict[str, float]:
        settings, optimizer = self.settings, self.optimizer
        sums: dict[str, float] = defaultdict(float)
        for _ in range(settings.epoch_steps):
            loss = self.model.parameters.differentiate(self.objective, next(batches), self.noise)
            if not math.isfinite(loss):
                raise self._divergence("the loss is not finite")
            if not optimizer.n_steps:
                self.first_loss = loss
            optimizer.step(settings.rate_at(optimizer.n_steps))
            for name, value in self.objective.terms.items():
                sums[name] += value
            progress.advance()
        record = {name: total / settings.epoch_steps for name, total in sums.items()}
        if record["loss"] > _BLOW_UP * max(self.first_loss, 1):
            raise self._divergence(f"the loss rose from {self.first_loss:.3g} to {record['loss']:.3g}")
        return record

    def _validation_loss(self) -> float:
        rows = self.validation_rows
        size = min(self.settings.batch_size, len(rows))
        batches = rows[: len(rows) // size * size].reshape(-1, size)
        parameters = self.model.parameters
        return float(np.mean([self.objective(parameters, as_floats(self.table[b]), None) for b in batches]))

    def _out_of_patience(self) -> bool:
        """Keep the best epoch's arrays, and say whether it lies too far back."""
        if not self.settings.patience:
            return False
        losses = np.nan_to_num(self.history["validation_loss"], nan=np.inf)
        since_best = len(losses) - 1 - int(losses.argmin())
        if since_best == 0:
            self.best = {name: a.copy() for name, a in self.model.parameters.arrays().items()}
        return since_best >= self.settings.patience

    def _check_result(self, rows: np.ndarray) -> None:
        x = self.model.scaling.apply(rows)
        codes = self.model.encoder(self.model.parameters, x)
        if not np.isfinite(self.model.parameters.values).all() or not np.isfinite(codes).all():
            raise self._divergence("the weights are not finite")
        if (codes == codes[0]).all() and (x != x[0]).any(axis=1).mean() >= 0.5:
            raise self._divergence("all rows collapsed to one point")

    def _divergence(self, symptom: str) -> ValueError:
        settings, step = self.settings, self.optimizer.n_steps
        if step == 0:
            cause = "The data's values are too large for a recipe, or a layer or loss of yours fails."
        else:
            cause = f"The learning rate is probably too high: lower it from {settings.learning_rate:g}."
            if settings.extra_loss:
                cause += " If that does not help, check the gradient of extra_loss."
        return ValueError(f"Training diverged at step {step}: {symptom}. {cause}")
