"""From the user's rows to what the network sees, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.autoencoder.scaling_cpu import add_moments, standardize
from numtopo.autoencoder.spreads import medians_and_deviations, sample_for_spreads, spreads_of_deviating
from numtopo.geometry.metrics import Metric
from numtopo.nn.products_cpu import TRANSPOSE_A, TRANSPOSE_B, matmul
from numtopo.runtime.blas import serial_blas
from numtopo.validation import read_only
from numtopo.validation.row_blocks import checked_blocks

_POWER_ITERATIONS = 3
_ROUNDING_VARIANCE = 1e-28  # What a metric's preparation can leave between rows that it makes equal.
_LABEL_REACH = 8  # In a column's typical deviations.


@dataclass
class Scaling:
    """The network sees ``(x - centre) * factor @ basis``, and its codes times ``unit`` are the embedding.

    Here x is a row as its ``metric`` prepares it, held within the ``bounds`` if there are any.
    """

    metric: Metric
    centre: np.ndarray
    factor: np.ndarray
    by_column: bool = False  # Whether the user asked for distances in each column's standard deviations.
    bounds: np.ndarray | None = None  # Each column's lowest value in one row, and its highest in a second.
    basis: np.ndarray | None = None  # Orthogonal columns, of a length that keeps the entries' size near 1.
    unit: float = 1.0

    @classmethod
    def fit(cls, table: Any, columns: Sequence[str] | None, metric: Metric, by_column: bool) -> "Scaling":
        """Centre the data and divide it by one number, which keeps its distances' ratios, or ``by_column``."""
        bounds = None
        weights = np.ones(table.shape[1])
        if _takes_values_as_labels(metric):
            bounds, weights = _level_labels(table)

        means, variances = _moments(table, columns, metric, bounds)
        mean_variance = (variances * weights**2).mean()
        if metric.keeps_rows and mean_variance == 0:
            raise ValueError("All rows of X are equal: there is nothing to embed.")
        if not metric.keeps_rows and mean_variance <= _ROUNDING_VARIANCE:
            raise ValueError(f"All rows of X are at {metric.name} distance 0: there is nothing to embed.")

        if by_column:
            variances[variances == 0] = 1
        else:
            variances[:] = mean_variance
        return cls(metric, means, weights * variances**-0.5, by_column, bounds)

    @property
    def n_features(self) -> int:
        return len(self.centre)

    @property
    def n_inputs(self) -> int:
        """The number of columns that the network sees."""
        return self.n_features if self.basis is None else self.basis.shape[-1]

    def leave_as_given(self) -> None:
        """Let the network see the prepared rows themselves."""
        self.centre[:] = 0
        self.factor[:] = 1
        self.bounds = None

    def fit_basis(self, scaled: np.ndarray, size: int, rng: np.random.Generator, spare: int) -> None:
        """Span the leading principal components of some scaled rows, by subspace iteration.

        With ``spare`` columns the iteration converges sooner, and the basis is then the components themselves,
        on which Adam learns faster than on mixtures of them.
        """
        basis = rng.standard_normal((self.n_features, min(size + spare, self.n_features)), np.float32)
        with serial_blas():
            for _ in range(_POWER_ITERATIONS):
                spanning = product(scaled, product(scaled, basis), TRANSPOSE_A)
                basis = np.ascontiguousarray(np.linalg.qr(spanning).Q)
            if spare:
                within = product(scaled, basis)
                ascending = np.linalg.eigh(product(within, within, TRANSPOSE_A)).eigenvectors
                basis = product(basis, np.ascontiguousarray(ascending[:, ::-1][:, :size]))
        self.basis = basis * np.float32(np.sqrt(size / self.n_features))

    def scale(self, rows: np.ndarray, first_row: int = 0) -> np.ndarray:
        """The user's ``rows`` in float32, all but projected. Messages count from ``first_row``."""
        prepared = _prepare(rows, first_row, self.metric, self.bounds)
        scaled = np.empty(rows.shape, np.float32)
        standardize(prepared, self.centre, self.factor, scaled)
        return scaled

    def project(self, scaled: np.ndarray) -> np.ndarray:
        return scaled if self.basis is None else product(scaled, self.basis)

    def undo(self, output: np.ndarray) -> np.ndarray:
        """The decoder's ``output`` as prepared rows."""
        if self.basis is not None:
            # The basis shortens rows on the way in, and its transpose does so again.
            stretched = np.ascontiguousarray(output * (self.n_features / self.n_inputs), np.float32)
            output = product(stretched, self.basis, TRANSPOSE_B)
        return output / self.factor + self.centre

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


def product(a: np.ndarray, b: np.ndarray, flags: int = 0) -> np.ndarray:
    """``a @ b`` without BLAS, so that a row's result depends on neither the other rows nor the threads."""
    height = a.shape[1] if flags & TRANSPOSE_A else a.shape[0]
    width = b.shape[0] if flags & TRANSPOSE_B else b.shape[1]
    out = np.empty((height, width), a.dtype)
    matmul(a, b, out, flags)
    return out


def _prepare(rows: np.ndarray, first_row: int, metric: Metric, bounds: np.ndarray | None) -> np.ndarray:
    prepared = metric.prepare(rows, "X", first_row)
    if bounds is not None:
        lowest, highest = bounds
        prepared = prepared.clip(lowest, highest)
    return read_only(prepared)


def _moments(
    table: Any, columns: Sequence[str] | None, metric: Metric, bounds: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The prepared columns' means and variances, in one pass that also checks every row."""
    origin = np.empty(0)
    sums = np.zeros((2, table.shape[1]))
    for top, block in checked_blocks(table, "X", columns):
        rows = _prepare(block, top, metric, bounds)
        if top == 0:  # Sums about a row of the data keep their digits.
            origin = rows[0].astype(np.float64)
        add_moments(rows, origin, sums)
    shifts, squares = sums / table.shape[0]
    if not np.isfinite(squares).all():
        raise ValueError("The values of X are too large to square in float64. Rescale them.")
    return origin + shifts, np.maximum(squares - shifts * shifts, 0)


def _takes_values_as_labels(metric: Metric) -> bool:
    """Whether it asks only if two of the user's values are equal, as Hamming's does."""
    return metric.keeps_rows and metric.prepared_degree is None


def _level_labels(table: Any) -> tuple[np.ndarray, np.ndarray]:
    """Bounds and weights for columns of labels, with which no label hides the others from the network.

    To the metric, a code such as −9999 is a label like any other, and so is a postcode beside a 0 or 1.
    """
    medians, deviations = medians_and_deviations(sample_for_spreads(table))
    spreads = spreads_of_deviating(deviations, 0.5)
    is_known = spreads > 0
    spreads[~is_known] = np.median(spreads[is_known]) if is_known.any() else 1
    with np.errstate(all="ignore"):  # The pass over all rows names a value that is not finite.
        reach = _LABEL_REACH * spreads
        return np.array([medians - reach, medians + reach]), 1 / spreads
