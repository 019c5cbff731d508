"""The training data as batches: the network's input, and the rows' distances."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from numtopo.autoencoder.rulers import choose_ruler
from numtopo.autoencoder.scaling import Scaling
from numtopo.autoencoder.settings import Settings, Stream
from numtopo.runtime.blas import serial_blas
from numtopo.validation import as_floats
from numtopo.validation.row_blocks import checked_blocks, draw_numbers

_CACHED_ENTRIES = 1 << 25  # Up to 128 MB of input is prepared once, and more by the batch.
_SAMPLE_ROWS = 512
_BATCHES_PER_SHUFFLE = 64  # Seeding takes longer than a small step, so small data gets many passes at once.


@dataclass(slots=True)
class Batch:
    rows: np.ndarray  # Their numbers.
    x: np.ndarray  # The network's input.
    distances: np.ndarray  # Between the rows, in the ruler's unit.
    lost: float  # The mean square that the subspace leaves out.

    # What a `Guide` adds
    inputs: np.ndarray | None = None  # `x`, followed by further rows.
    places: np.ndarray | None = None  # Where the codes of all of those should be.
    tolerance: float = 0.0


class Feed(Protocol):
    """What the training loop takes its batches from."""

    def training(self, first_step: int) -> Iterator[Batch]:
        """Batches without end, of which each depends on its step alone."""

    def validation(self) -> Iterator[Batch]:
        """The held-out rows."""


class Batches:
    """The rows of a ``table``, with the user's own matrix of distances if one is ``given``.

    Attributes
    ----------
    sample
        One batch of up to 512 rows, which stands for the whole data.
    prepared
        What ``inputs`` gives for all rows, if it is worth holding.
    true_distances
        Those rows' distances in the user's units.
    """

    def __init__(self, table: Any, given: np.ndarray | None, scaling: Scaling, settings: Settings) -> None:
        self.table = table
        self.scaling = scaling
        self.settings = settings
        self.has_given_distances = given is not None
        n_rows = table.shape[0]
        split = settings.generator(Stream.SPLIT)
        self.validation_rows = split.choice(n_rows, settings.n_validation, replace=False)
        self.training_rows = np.delete(np.arange(n_rows), self.validation_rows)

        is_small = n_rows * scaling.n_inputs <= _CACHED_ENTRIES
        rows_repeat = settings.n_guided > 0 or n_rows < settings.n_steps * settings.batch_size
        self.prepared = prepare_all(table, scaling) if is_small and rows_repeat else None

        sample_rows = draw_numbers(n_rows, _SAMPLE_ROWS, settings.generator(Stream.SAMPLE))
        self._ruler = choose_ruler(table, given, scaling, sample_rows)
        self.sample = self.take(sample_rows)
        self.true_distances = self._ruler.true_distances(sample_rows)
        self._common_unit = self._find_common_unit()

    def take(self, rows: np.ndarray) -> Batch:
        """The batch of the rows with these numbers."""
        x, residuals = self.inputs(rows)
        lost = 0.0 if self.scaling.basis is None else float(residuals.sum()) / x.size
        return Batch(rows, x, self._ruler.measure(rows, x, residuals), lost)

    def inputs(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's input for the rows with these numbers, and their squared distances from its subspace."""
        if self.prepared is None:
            return _prepare(as_floats(self.table[rows]), self.scaling)
        all_x, all_residuals = self.prepared
        return all_x.take(rows, axis=0), all_residuals.take(rows)

    def training(self, first_step: int) -> Iterator[Batch]:
        """Whole batches without end, from a new shuffle in each pass. A batch depends on its step alone."""
        size = self.settings.batch_size
        rows = self.training_rows
        batches_per_pass = len(rows) // size
        n_passes = max(1, _BATCHES_PER_SHUFFLE // batches_per_pass)
        first_shuffle, n_done = divmod(first_step, n_passes * batches_per_pass)
        for shuffle in itertools.count(first_shuffle):
            rng = self.settings.generator(Stream.SHUFFLE, shuffle)
            passes = rng.permuted(np.tile(rows, (n_passes, 1)), axis=1)
            batches = passes[:, : batches_per_pass * size].reshape(-1, size)
            yield from map(self.take, batches[n_done:])
            n_done = 0

    def validation(self) -> Iterator[Batch]:
        """The held-out rows, as far as they fill batches of one size."""
        rows = self.validation_rows
        size = min(self.settings.batch_size, len(rows))
        n_batches = len(rows) // size
        return map(self.take, rows[: n_batches * size].reshape(n_batches, size))

    def unit_for(self, batch: Batch) -> float:
        """The distance in the ``batch`` that the loss matches with a distance of 1 between codes."""
        return self._common_unit or float(batch.distances.max()) or 1.0

    @functools.cached_property
    def left_out(self) -> float:
        """The share of the variance that lies outside the leading principal components."""
        x = self.sample.x - self.sample.x.mean(axis=0)
        n_rows, n_columns = x.shape
        with serial_blas():
            smaller_gram = x.T @ x if n_rows > n_columns else x @ x.T  # Both have the same spectrum.
            ascending = np.linalg.eigvalsh(smaller_gram)
        whole = float(ascending.sum()) + self.sample.lost * x.size
        leading = float(ascending[-self.settings.n_components :].sum())
        share = 1 - leading / (whole or 1)
        return max(0, round(share, 3))  # Rounded, since LAPACK's last digits differ between machines.

    def _find_common_unit(self) -> float | None:
        """The recipe's ``distance_unit``, or None where each batch has its own largest distance for that."""
        kind = self.settings.recipe.distance_unit
        n_inputs = self.scaling.n_inputs
        if kind == "radius":  # Codes learn best at a size near 1.
            if self._ruler.is_euclidean:
                return math.sqrt(n_inputs)
            mean_square = np.square(self.sample.distances, dtype=float).mean()
            return math.sqrt(mean_square / 2) or 1.0
        if kind == "cube" and self._ruler.is_euclidean:  # The diagonal of [−1, 1] bounds no other distance.
            return 2 * math.sqrt(n_inputs)
        return None


def _prepare(rows: np.ndarray, scaling: Scaling) -> tuple[np.ndarray, np.ndarray]:
    """The network's input, and each row's squared distance from the subspace, in the input's scale."""
    scaled = scaling.scale(rows)
    if scaling.basis is None:
        return scaled, np.zeros(len(rows), np.float32)
    x = scaling.project(scaled)
    whole = np.square(scaled).sum(axis=1) * (scaling.n_inputs / scaling.n_features)
    kept = np.square(x).sum(axis=1)
    return x, np.maximum(whole - kept, 0)


def prepare_all(table: Any, scaling: Scaling) -> tuple[np.ndarray, np.ndarray]:
    """As ``Batches.inputs``, for all rows of a ``table``."""
    n_rows = table.shape[0]
    x = np.empty((n_rows, scaling.n_inputs), np.float32)
    residuals = np.empty(n_rows, np.float32)
    for top, block in checked_blocks(table):
        part = slice(top, top + len(block))
        x[part], residuals[part] = _prepare(block, scaling)
    return x, residuals
