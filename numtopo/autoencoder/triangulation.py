"""Coordinates for rows of which only the distances to the training rows are known."""

from dataclasses import dataclass

import numpy as np

from numtopo.autoencoder.scaling import product
from numtopo.geometry.classical_scaling import landmark_axes

_N_LANDMARKS = 768
_MAX_AXES = 127
_REMOTE = 6  # Times the typical distance. Such a landmark would take an axis, and the others' digits.
_ROUNDING = 1e-4  # Of the typical distance.


@dataclass(frozen=True)
class Triangulation:
    """Some training rows serve as landmarks. Of those only the numbers are kept, and their mean distances."""

    n_columns: int
    unit: float  # A typical distance. Squares are taken in this unit, so that none overflows.
    landmarks: np.ndarray
    mean_squares: np.ndarray  # Each landmark's mean squared distance from the others.
    axes: np.ndarray  # (landmarks, axes)

    @classmethod
    def fit(cls, matrix: np.ndarray) -> "Triangulation":
        """``matrix`` is a checked matrix of distances."""
        landmarks = np.sort(np.random.default_rng(0).permutation(len(matrix))[:_N_LANDMARKS])
        among = matrix[np.ix_(landmarks, landmarks)].astype(float)
        if not among.any():
            raise ValueError("All distances in X are 0: there is nothing to embed.")
        unit = float(np.median(among[among > 0]))
        is_near = np.median(among, axis=1) / _REMOTE <= unit
        squares = np.square(among[np.ix_(is_near, is_near)] / unit)
        axes = np.ascontiguousarray(landmark_axes(squares)[:, :_MAX_AXES])
        return cls(len(matrix), unit, landmarks[is_near], squares.mean(axis=0), axes)

    def coordinates(self, rows: np.ndarray, first_row: int = 0) -> np.ndarray:
        """Each row's place along the axes, and last its distance from their span, in the distances' units."""
        if (is_negative := rows < -_ROUNDING * self.unit).any():
            row, column = np.argwhere(is_negative)[0]
            raise ValueError(f"The distance at [{first_row + row}, {column}] of X is negative.")
        squares = np.square(rows.take(self.landmarks, axis=1) / np.float64(self.unit))
        along = product(squares - self.mean_squares, self.axes)
        from_centre = squares.mean(axis=1) - self.mean_squares.mean() / 2
        across = np.sqrt(np.maximum(from_centre - np.square(along).sum(axis=1), 0))
        return np.column_stack([along, across]) * self.unit
