"""The root mean square error of the distances, and their correlation."""

import math

import numpy as np

from numtopo.geometry.space import Space
from numtopo.quality.extent import Extent
from numtopo.quality.moments_cpu import N_SUMS, SQUARED_ERRORS, XX, XZ, ZZ, X, Z, sum_moments

# Between these, a sum of squares has neither lost terms nor overflowed.
_LEAST_SAFE_SUM = 1e-250
_GREATEST_SAFE_SUM = 1e250
_ROUNDING = 1e-14  # A variance below this share of the squared mean is none.


class Moments:
    """Collects sums over all pairs of points. x stands for a distance in the data, and z for one in the map."""

    def __init__(self, data: Space, latent: Space, data_extent: Extent, latent_extent: Extent) -> None:
        self.n = len(data.rows)
        self.coarser = data if data.unit >= latent.unit else latent  # Errors are summed in its unit.
        self.units = np.array([data.unit, latent.unit]) / self.coarser.unit
        self.scales = np.array([data_extent.scale, latent_extent.scale])
        # Moments about a typical distance do not cancel when all distances are alike.
        self.centres = np.array(
            [_typical_distance(data, self.scales[0]), _typical_distance(latent, self.scales[1])]
        )
        self.sums = np.zeros(N_SUMS)
        self.rescaled_rmse = 0.0  # The part of the blocks whose errors cannot be squared as they are.

    def add(self, data_block: np.ndarray, latent_block: np.ndarray) -> None:
        """Take in the same rows of the two distance matrices."""
        by_row = np.empty((len(data_block), N_SUMS))
        sum_moments(data_block, latent_block, self.units, self.scales, self.centres, by_row)
        with np.errstate(over="ignore"):
            sums = by_row.sum(axis=0)
        if not _LEAST_SAFE_SUM < sums[SQUARED_ERRORS] < _GREATEST_SAFE_SUM:
            sums[SQUARED_ERRORS] = 0
            self._add_extreme_errors(data_block, latent_block)
        self.sums += sums

    def scores(self) -> dict[str, float]:
        return {"rmse": self._rmse(), "distance_correlation": self._correlation()}

    def _add_extreme_errors(self, data_block: np.ndarray, latent_block: np.ndarray) -> None:
        """Square a block's errors as shares of their largest."""
        errors = abs(data_block * self.units[0] - latent_block * self.units[1])
        peak = errors.max()
        if peak > 0:
            root_of_sum = math.sqrt(np.square(errors / peak).sum())
            self.rescaled_rmse = math.hypot(self.rescaled_rmse, peak * (root_of_sum / self.n))

    def _rmse(self) -> float:
        plain_rmse = math.sqrt(self.sums[SQUARED_ERRORS]) / self.n
        rmse = math.hypot(plain_rmse, self.rescaled_rmse)
        return float(self.coarser.in_true_units(np.array(rmse)))

    def _correlation(self) -> float:
        own_x, own_z = -self.centres  # A point's distance from itself, which is no pair.
        mean_x = self._mean_over_pairs(X, own_x)
        mean_z = self._mean_over_pairs(Z, own_z)
        variance_x = self._mean_over_pairs(XX, own_x * own_x) - mean_x * mean_x
        variance_z = self._mean_over_pairs(ZZ, own_z * own_z) - mean_z * mean_z
        covariance = self._mean_over_pairs(XZ, own_x * own_z) - mean_x * mean_z
        is_x_constant, is_z_constant = np.array([variance_x, variance_z]) <= _ROUNDING * self.centres**2
        # The correlation of a constant is undefined. Two constants agree, and one tells nothing of the other.
        if is_x_constant and is_z_constant:
            return 1.0
        if is_x_constant or is_z_constant:
            return 0.0
        return np.clip(covariance / (math.sqrt(variance_x) * math.sqrt(variance_z)), -1, 1)

    def _mean_over_pairs(self, column: int, on_diagonal: float) -> float:
        return (self.sums[column] - self.n * on_diagonal) / (self.n * (self.n - 1))


def _typical_distance(space: Space, scale: np.float64) -> float:
    """The mean scaled distance from the first point to the others."""
    first_row = space.fill(np.empty((1, len(space.rows)), space.dtype), 0)[0]
    return (first_row[1:] * scale).mean()
