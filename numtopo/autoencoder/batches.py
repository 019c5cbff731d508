"""The training data as batches: the network's input, and the rows' distances."""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from numtopo.autoencoder.rows import checked_blocks, draw_rows
from numtopo.autoencoder.scaling import Scaling
from numtopo.autoencoder.scaling_cpu import add_residuals
from numtopo.autoencoder.settings import Settings, Stream
from numtopo.geometry.space import POINT_METRICS, Space
from numtopo.runtime.blas import serial_blas
from numtopo.validation import as_floats, read_only

_FLOAT32 = np.dtype(np.float32)
_CACHED_ENTRIES = 1 << 25  # Up to 128 MB of input is prepared once, and more by the batch.
_SAMPLE_ROWS = 512


class Batch(NamedTuple):
    x: np.ndarray
    distances: np.ndarray
    lost: float  # The mean square that the subspace leaves out.


class Batches:
    """``given`` is the user's own distance matrix, if there is one."""

    def __init__(self, table: Any, given: np.ndarray | None, scaling: Scaling, settings: Settings) -> None:
        self.table, self.given, self.scaling, self.settings = table, given, scaling, settings
        n_rows, width = table.shape[0], table.shape[1] if scaling.basis is None else scaling.basis.shape[1]
        self.validation_rows = settings.generator(Stream.SPLIT).choice(
            n_rows, settings.n_validation, replace=False
        )
        self._cache: tuple[np.ndarray, np.ndarray] | None = None
        if n_rows * width <= _CACHED_ENTRIES and n_rows < settings.n_steps * settings.batch_size:
            self._cache = np.empty((n_rows, width), np.float32), np.empty(n_rows, np.float32)
            for top, block in checked_blocks(table):
                for whole, part in zip(self._cache, self._prepare(block), strict=True):
                    whole[top : top + len(block)] = part

        chosen, rows = draw_rows(table, _SAMPLE_ROWS, settings.generator(Stream.SAMPLE))
        if given is not None:
            self.true_distances = given[np.ix_(chosen, chosen)]
            self._given_unit = float(self.true_distances.max()) or 1.0
        else:
            gain = 1 if settings.standardize else scaling.factor[0]
            divisor = 2 * gain**2 if scaling.spherical else gain
            self.true_distances = self._distances(scaling.scale(rows)).astype(float) / divisor
        self.sample = self.take(chosen)
        # Codes learn best at a size near 1, so the loss measures distances in the data's radius.
        self.radius = math.sqrt(width)
        if given is not None or settings.metric != "euclidean":
            self.radius = math.sqrt(np.square(self.sample.distances, dtype=float).mean() / 2) or 1

    @functools.cached_property
    def left_out(self) -> float:
        """The share of the variance that lies outside the leading principal components."""
        x = self.sample.x - self.sample.x.mean(axis=0)
        with serial_blas():
            variances = np.linalg.eigvalsh(x.T @ x if len(x) > x.shape[1] else x @ x.T)
        whole = float(variances.sum()) + self.sample.lost * x.size
        return max(0, round(1 - float(variances[-self.settings.n_components :].sum()) / (whole or 1), 3))

    def _prepare(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's input, and each row's squared distance from the subspace, in the input's scale."""
        scaled = self.scaling.scale(rows)
        x = self.scaling.project(scaled)
        if x is scaled:
            return x, np.zeros(len(x), np.float32)
        whole, kept = np.square(scaled).sum(axis=1), np.square(x).sum(axis=1)
        return x, np.maximum(whole * (x.shape[1] / scaled.shape[1]) - kept, 0)

    def _distances(self, points: np.ndarray) -> np.ndarray:
        return Space(read_only(points), POINT_METRICS[self.settings.metric], _FLOAT32).matrix()

    def take(self, rows: np.ndarray) -> Batch:
        if self._cache is None:
            x, residuals = self._prepare(as_floats(self.table[rows]))
        else:
            x, residuals = self._cache[0].take(rows, axis=0), self._cache[1].take(rows)
        projected = self.scaling.basis is not None
        if self.given is not None:
            distances = (self.given[np.ix_(rows, rows)] / self._given_unit).astype(np.float32)
        elif projected and self.settings.metric == "manhattan":
            distances = self._distances(self.scaling.scale(as_floats(self.table[rows])))
        elif projected:
            distances = add_residuals(self._distances(x), residuals, self.settings.metric == "euclidean")
        else:
            return Batch(x, self._distances(x), 0.0)
        return Batch(x, read_only(distances), float(residuals.sum()) / x.size)

    def training(self, first_step: int) -> Iterator[Batch]:
        """Whole batches without end, from a new shuffle in each pass. A batch depends on its step alone."""
        size, rows = self.settings.batch_size, np.delete(np.arange(self.table.shape[0]), self.validation_rows)
        n_batches = len(rows) // size
        # Seeding takes longer than a small step, so small data is shuffled for many passes at once.
        n_passes = max(1, 64 // n_batches)
        number, skipped = divmod(first_step, n_passes * n_batches)
        while True:
            shuffled = self.settings.generator(Stream.SHUFFLE, number).permuted(
                np.tile(rows, (n_passes, 1)), axis=1
            )
            yield from map(self.take, shuffled[:, : n_batches * size].reshape(-1, size)[skipped:])
            number, skipped = number + 1, 0

    def validation(self) -> Iterator[Batch]:
        rows = self.validation_rows
        size = min(self.settings.batch_size, len(rows))
        return map(self.take, rows[: len(rows) // size * size].reshape(-1, size))
