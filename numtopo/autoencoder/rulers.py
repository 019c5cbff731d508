"""The ways to measure a batch's distances. ``choose_ruler`` takes the cheapest that suits the metric."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from numtopo.autoencoder.scaling import Scaling
from numtopo.autoencoder.scaling_cpu import add_residuals
from numtopo.geometry.distances import pairwise_distances
from numtopo.geometry.metrics import Metric
from numtopo.geometry.space import Space
from numtopo.validation import as_floats, read_only

_FLOAT32 = np.dtype(np.float32)


class Ruler(ABC):
    """Its methods take the numbers of some rows of the training data."""

    # Whether `measure` gives Euclidean distances in the scale of the network's input.
    is_euclidean = False

    @abstractmethod
    def measure(self, rows: np.ndarray, x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """The distances as a read-only matrix of float32, in one unit for all batches.

        ``x`` is the rows' input to the network, and ``residuals`` their squared distances from its subspace.
        """

    @abstractmethod
    def true_distances(self, rows: np.ndarray) -> np.ndarray:
        """The distances in the user's units."""


class GivenMatrix(Ruler):
    """The user's own distances, in units of the largest among the ``sample`` rows."""

    def __init__(self, matrix: np.ndarray, sample: np.ndarray) -> None:
        self.matrix = matrix
        self.unit = float(self.true_distances(sample).max()) or 1.0

    def measure(self, rows: np.ndarray, x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        return read_only((self.true_distances(rows) / self.unit).astype(np.float32))

    def true_distances(self, rows: np.ndarray) -> np.ndarray:
        return self.matrix[np.ix_(rows, rows)]


class RowsAsGiven(Ruler):
    """For a metric that centring or scaling would change."""

    def __init__(self, table: Any, metric: Metric) -> None:
        self.table = table
        self.metric = metric

    def measure(self, rows: np.ndarray, x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        return read_only(self.true_distances(rows).astype(np.float32, copy=False))

    def true_distances(self, rows: np.ndarray) -> np.ndarray:
        return pairwise_distances(self.table[rows], metric=self.metric.name)


class ScaledRows(Ruler):
    """For a metric that scaling changes by a factor only, but a projection by more. It reads the rows again."""

    def __init__(self, table: Any, scaling: Scaling) -> None:
        self.table = table
        self.scaling = scaling
        self.metric = scaling.metric
        self.is_euclidean = self.metric.euclidean_power == 1

    def measure(self, rows: np.ndarray, x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        return self._between(self._scaled(rows))

    def true_distances(self, rows: np.ndarray) -> np.ndarray:
        gain = 1.0 if self.scaling.by_column else self.scaling.factor[0]
        assert self.metric.prepared_degree is not None
        divisor = gain**self.metric.prepared_degree / self.metric.unit
        return self._between(self._scaled(rows)).astype(float) / divisor

    def _scaled(self, rows: np.ndarray) -> np.ndarray:
        return self.scaling.scale(as_floats(self.table[rows]))

    def _between(self, points: np.ndarray) -> np.ndarray:
        return Space(read_only(points), self.metric.formula, _FLOAT32).matrix()


class Inputs(ScaledRows):
    """Without a subspace, the network's input is the scaled rows."""

    def measure(self, rows: np.ndarray, x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        return self._between(x)


class InputsAndResiduals(ScaledRows):
    """A subspace keeps most of a Euclidean distance. The rest is estimated, which saves reading wide rows."""

    def measure(self, rows: np.ndarray, x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        return read_only(add_residuals(self._between(x), residuals, self.is_euclidean))


def choose_ruler(table: Any, given: np.ndarray | None, scaling: Scaling, sample: np.ndarray) -> Ruler:
    """``given`` is the user's own matrix, if there is one, and ``sample`` holds the numbers of some rows."""
    metric = scaling.metric
    if given is not None:
        return GivenMatrix(given, sample)
    if metric.prepared_degree is None:
        return RowsAsGiven(table, metric)
    if scaling.basis is None:
        return Inputs(table, scaling)
    if metric.euclidean_power is not None:
        return InputsAndResiduals(table, scaling)
    return ScaledRows(table, scaling)
