"""The rows to lay out, as far as their distances go."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numtopo.geometry.distances import pairwise_distances
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.validation import as_floats, read_only
from numtopo.validation.row_blocks import checked_blocks


@dataclass(frozen=True)
class Source:
    """A table of ``points`` with their ``metric``, or with "precomputed" the matrix of their distances.

    Euclidean points may be the projections of wider rows. Their ``residuals`` are then the squared lengths of
    what was left out, which is taken to be orthogonal from row to row.
    """

    points: Any
    metric: str
    residuals: np.ndarray | None = None
    unit: float = 1.0  # The methods give distances as multiples of this.

    @property
    def n_rows(self) -> int:
        return self.points.shape[0]

    def in_radii(self, sample: np.ndarray) -> "Source":
        """The same source, in the unit in which the ``sample`` rows lie at 1 from their centre."""
        bounded = replace(
            self, unit=float(self._raw_among(sample).max()) or 1.0
        )  # So that float32 holds them.
        radius = float(np.sqrt(np.square(bounded.among(sample), dtype=float).mean() / 2))
        return replace(self, unit=bounded.unit * (radius or 1.0))

    def take(self, rows: np.ndarray) -> "Source":
        """The source of the ``rows`` with these numbers."""
        points = self.points[np.ix_(rows, rows) if self.metric == PRECOMPUTED else rows]
        return Source(points, self.metric, None if self.residuals is None else self.residuals[rows])

    def among(self, rows: np.ndarray) -> np.ndarray:
        """The distances between the ``rows`` with these numbers, as a read-only matrix of float32."""
        return read_only(self._completed(self._raw_among(rows), rows, rows))

    def to(self, rows: np.ndarray) -> np.ndarray:
        """Every row's distances to the ``rows`` with these numbers, in float32."""
        if self.metric == PRECOMPUTED:
            return self._completed(self.points[:, rows], slice(None), rows)
        chosen = as_floats(self.points[rows])
        out = np.empty((self.n_rows, len(rows)), np.float32)
        for top, block in checked_blocks(self.points):
            part = slice(top, top + len(block))
            out[part] = self._completed(pairwise_distances(block, chosen, self.metric), part, rows)
        return out

    def _raw_among(self, rows: np.ndarray) -> np.ndarray:
        if self.metric == PRECOMPUTED:
            return self.points[np.ix_(rows, rows)]
        return pairwise_distances(as_floats(self.points[rows]), metric=self.metric)

    def _completed(self, distances: np.ndarray, down: np.ndarray | slice, across: np.ndarray) -> np.ndarray:
        """Add the residuals, and apply the unit. Rows with equal projections are taken to be equal."""
        if self.residuals is not None:
            outside = self.residuals[down, None] + self.residuals[across]
            outside *= distances > 0
            distances = np.sqrt(distances * distances + outside)
        return np.ascontiguousarray(distances / self.unit, np.float32)
