"""How far the diagrams of landmarks can lie from those of all rows. docs/theory.md has the proofs.

All lengths here are in the unit of the space.
"""

import math
from typing import NamedTuple

import numpy as np

from numtopo.geometry.formulas import RUN
from numtopo.geometry.metrics import Metric
from numtopo.geometry.space import Space


class Bound(NamedTuple):
    """A bound on the bottleneck distance, in every dimension, between two whole filtrations."""

    distance: float
    cone_scale: float  # From here on both complexes are cones, so nothing is born and nothing dies.

    def under(self, threshold: float) -> float:
        """The bound for filtrations that stop at a ``threshold``.

        A bar that dies just before it in one may never die in the other, and is then infinitely far away.
        """
        return self.distance if threshold >= self.cone_scale else math.inf


EXACT = Bound(0.0, 0.0)


def metric_bound(metric: Metric, n_features: int, landmarks: Space, radius: float) -> Bound:
    """The bound where every row lies within ``radius`` of a landmark. For a true metric it is twice that."""
    if radius == 0:  # The other rows are copies of landmarks.
        return EXACT
    power = 1 if metric.obeys_triangle_inequality else metric.euclidean_power
    if power is None:
        return Bound(math.inf, 0.0)

    # The triangle inequality holds for these roots of the distances, up to the rounding of their sums.
    n_roundings = min(n_features, RUN) + n_features / RUN + 4
    slack = 1 + 4 * n_roundings * float(np.finfo(landmarks.dtype).eps)
    root_radius = radius ** (1 / power)
    enclosing_radius = min(float(block.max(axis=1).min()) for _, block in landmarks.row_blocks())
    root_cone = slack * (enclosing_radius ** (1 / power) + root_radius)

    # Moving its ends to landmarks lengthens an edge most if that takes it just to the scale of the cones.
    root_before = max(0.0, root_cone / slack - 2 * root_radius)
    cone_scale = root_cone**power
    if cone_scale == math.inf:
        return Bound(math.inf, 0.0)
    return Bound(cone_scale - root_before**power, cone_scale)


def matrix_bound(space: Space, landmarks: np.ndarray) -> Bound:
    """The bound for any matrix: the most that an edge grows as one end or both move to their nearest landmark."""
    matrix = space.rows
    if len(landmarks) == len(matrix):
        return EXACT
    nearest = np.empty(len(matrix), np.int64)
    farthest = np.empty(len(matrix))
    for top, block in space.row_blocks():
        nearest[top : top + len(block)] = landmarks[block[:, landmarks].argmin(axis=1)]
        farthest[top : top + len(block)] = block.max(axis=1)
    nearest[landmarks] = landmarks  # Even if another lies at distance zero.
    growth = 0.0
    for top, block in space.row_blocks():
        one_end_moved = matrix[nearest[top : top + len(block)]]
        longest = np.maximum(one_end_moved, one_end_moved.take(nearest, axis=1))
        growth = max(growth, float(np.subtract(longest, block, dtype=float).max()))
    return EXACT if growth == 0 else Bound(growth, float(farthest[landmarks].min()))
