"""The coordinates in which loops are sought: the rows' own, or those of the subspace that holds their signal."""

from dataclasses import dataclass, replace

import numpy as np

from numtopo.geometry.metrics import Metric
from numtopo.runtime.blas import serial_blas

_SPECTRUM_ROWS = 2000
_SPECTRUM_SIDE = 1000  # With more columns, this many rows: the cost is the cube of the smaller side.
_WILD = 3  # A row this many times further out than nine in ten would take a component for itself.


@dataclass(frozen=True)
class Frame:
    """A map from rows to points, whose distances by ``point_metric`` stand for the rows' by ``metric``."""

    metric: Metric
    centre: np.ndarray | None = None
    basis: np.ndarray | None = None  # Orthonormal columns.

    @property
    def is_euclidean(self) -> bool:
        """Whether means and projections of the points make sense."""
        return self.metric.euclidean_power is not None

    @property
    def point_metric(self) -> str:
        """A squared distance, such as the cosine's, is taken by its root, for which the law of noise holds."""
        return "euclidean" if self.is_euclidean else self.metric.name

    def points(self, rows: np.ndarray, name: str = "X", first_row: int = 0) -> np.ndarray:
        """The points of dense, finite ``rows``."""
        if not self.is_euclidean:
            return rows
        return self.project(self.metric.prepare(rows, name, first_row))

    def project(self, prepared: np.ndarray) -> np.ndarray:
        if self.basis is None:
            return prepared
        with serial_blas(), np.errstate(over="ignore", invalid="ignore"):
            projected = (prepared - self.centre) @ self.basis
        if not np.isfinite(projected).all():  # A row of fill values is far from all loops either way.
            largest = np.finfo(projected.dtype).max
            projected = np.nan_to_num(projected, nan=largest)
        return projected

    def true_length(self, length: float) -> float:
        """A distance between points, in the units of the user's metric."""
        if self.metric.euclidean_power is None:
            return length
        return self.metric.unit * length**self.metric.euclidean_power

    def denoised(self, points: np.ndarray) -> "Frame | None":
        """The frame of the components that stand out from the noise, if that leaves out at least half.

        Noise in many dimensions adds nearly the same amount to every distance, which hides a loop. The
        threshold is that of Gavish and Donoho (2014) for an unknown level of noise. ``points`` are in
        random order.
        """
        if not self.is_euclidean:
            return None
        n_features = points.shape[1]
        sample = _tame_sample(points[: _SPECTRUM_ROWS if n_features <= _SPECTRUM_SIDE else _SPECTRUM_SIDE])
        centre = sample.mean(axis=0)
        sample -= centre
        sample /= abs(sample).max() or 1
        with serial_blas():
            basis = _signal_basis(sample)
        if not 2 <= basis.shape[1] <= n_features / 2:
            return None
        return replace(self, centre=centre.astype(points.dtype), basis=basis.astype(points.dtype))


def _tame_sample(points: np.ndarray) -> np.ndarray:
    """A copy in float64, without the rows that lie far out."""
    with np.errstate(over="ignore"):
        reach = abs(points - np.median(points[:100], axis=0)).max(axis=1)
        limit = _WILD * np.quantile(reach, 0.9, method="lower")
    return points[reach <= limit].astype(float)


def _signal_basis(centred: np.ndarray) -> np.ndarray:
    is_tall = len(centred) >= centred.shape[1]
    squares, vectors = np.linalg.eigh(centred.T @ centred if is_tall else centred @ centred.T)
    # Below this floor a singular value is rounding, as in data that spans only a subspace.
    singular_values = np.sqrt(np.maximum(squares, 1e-12 * squares[-1]))
    aspect = min(centred.shape) / max(centred.shape)
    factor = 0.56 * aspect**3 - 0.95 * aspect**2 + 1.82 * aspect + 1.43
    is_signal = singular_values > factor * np.median(singular_values)
    if is_tall:
        return vectors[:, is_signal]
    return centred.T @ (vectors[:, is_signal] / singular_values[is_signal])
