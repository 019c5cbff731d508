"""The data and the map side by side."""

from typing import NamedTuple

import numpy as np

from numtopo.geometry.precomputed import breaks_triangle_inequality
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import held_subspace

_PROBES = 80
_LONGEST = 1e50  # In median distances. Its fourth power, as in a triangle's squared area, is still a float.


class Spaces(NamedTuple):
    """The same rows in two spaces, of which the data's may be streamed."""

    data: Space
    map: Space
    power: int = 1  # 2 if the data's distances are squares, as cosine distances are.

    @classmethod
    def of(cls, data: Space, map: Space, rng: np.random.Generator) -> "Spaces":
        """Distances that break the triangle inequality are taken for squares."""
        n_rows = len(map.rows)
        probes = np.sort(rng.choice(n_rows, min(n_rows, _PROBES), replace=False))
        return cls(data, map, 2 if breaks_triangle_inequality(_relative_distances(data, probes)) else 1)

    @property
    def n_components(self) -> int:
        return int(self.map.rows.shape[1])

    def take(self, rows: np.ndarray) -> "Spaces":
        """Some of the rows, held in memory."""
        return Spaces(held_subspace(self.data, rows), self.map.take(rows), self.power)

    def distances(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The matrices of a few ``rows`` in the data and in the map, each in units of its median entry."""
        return _relative_distances(self.data, rows) ** (1 / self.power), _relative_distances(self.map, rows)


def typical(lengths: np.ndarray) -> float:
    """The median of the lengths above zero, or 1 if there are none."""
    positive = lengths[lengths > 0]
    return float(np.quantile(positive, 0.5, method="lower")) if len(positive) else 1.0


def median_distance(space: Space) -> float:
    """Among the first rows of a space that is in memory, and whose rows are in random order."""
    return typical(space.take(np.arange(min(len(space.rows), _PROBES))).matrix())


def in_units_of(unit: float, lengths: np.ndarray) -> np.ndarray:
    """In float64, and safe to raise to a small power."""
    with np.errstate(over="ignore"):
        return np.minimum(np.divide(lengths, unit, dtype=float), _LONGEST)


def _relative_distances(space: Space, rows: np.ndarray) -> np.ndarray:
    matrix = held_subspace(space, rows).matrix()
    return in_units_of(typical(matrix[:: 1 + len(matrix) // _PROBES]), matrix)
