"""Rings in the map that the data lacks.

The map's own significant loops are the suspects. One is cleared if it runs round a loop of the data. It is also
cleared if its rows enclose a hole in the data, though one too faint to be significant there.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.homology.loops.finder import find_loops
from numtopo.quality.audit.results import FalseLoop
from numtopo.quality.audit.rings import Ring, lengths_of, sides, wrapped
from numtopo.quality.audit.spaces import Spaces, typical

_LANDMARKS = 500  # Enough for the rings that one sees in a picture.
_RING_ROWS = 300
_OTHER_ROWS = 500
_LEAST_SHARE_ON_LOOP = 0.75
_LONGEST_STEP = np.pi / 2  # Of the data's phase. A longer one cuts across the loop.
_OPEN = 1.3
_KEPT_OPENNESS = 0.7  # Of the map's. With as much, the data has the same hole, however faint.
_KEPT_WIDTH = 0.5  # Of the map's. With less, the map has blown up a chance hole between a few rows.


class _Hole(NamedTuple):
    """The scale at which a ring is filled in, measured in two ways."""

    openness: float  # Over the scale at which the ring closes, as a bar's death over its birth.
    width: float  # Over the median distance of the ring's rows.


def find_false_loops(
    spaces: Spaces, loops: Sequence[Any], sample: np.ndarray, alpha: float, rng: np.random.Generator
) -> list[FalseLoop]:
    """``loops`` are the data's, and ``sample`` holds the rows that may turn out to fill a ring."""
    if spaces.n_components < 2:
        return []
    seed = int(rng.integers(1 << 31))
    suspects = find_loops(spaces.map.rows, alpha=alpha, landmarks=_LANDMARKS, random_state=seed)
    return [
        FalseLoop(ring.rows, ring.phase, ring.p_value)
        for ring in suspects
        if not any(_runs_round(ring.rows, loop.phase) for loop in loops)
        and not _encloses_a_hole(spaces, Ring.of(ring.rows, ring.phase, _RING_ROWS, rng), sample, rng)
    ]


def _runs_round(cycle: np.ndarray, phase: np.ndarray) -> bool:
    angles = phase[cycle]
    angles = angles[~np.isnan(angles)]
    if len(angles) < _LEAST_SHARE_ON_LOOP * len(cycle):
        return False
    steps = wrapped(np.roll(angles, -1) - angles)
    return bool(abs(steps).max() <= _LONGEST_STEP and abs(steps.sum()) > np.pi)


def _encloses_a_hole(spaces: Spaces, ring: Ring, sample: np.ndarray, rng: np.random.Generator) -> bool:
    others = rng.permutation(np.setdiff1d(sample, ring.rows))[:_OTHER_ROWS]
    in_data, in_map = spaces.distances(np.concatenate([ring.rows, others]))
    real = _hole(ring, in_data)
    drawn = _hole(ring, in_map)
    is_open = real.openness >= min(_OPEN, _KEPT_OPENNESS * drawn.openness)
    return is_open and real.width >= _KEPT_WIDTH * drawn.width


def _hole(ring: Ring, distances: np.ndarray) -> _Hole:
    """The ``distances`` are of the ring's rows, and then of some others.

    The ring is not filled in before some triangle has a corner in each third of it. Other rows that lie within
    it count for the third that they are nearest to.
    """
    n = len(ring.rows)
    thirds = ring.arcs(count=3)
    way_round = ring.shortest_way_round(distances[:n, :n])
    if len(thirds) < 3 or not len(way_round):
        return _Hole(0.0, 0.0)
    birth = lengths_of(sides(way_round), distances).max()
    death = _least_triangle(distances, *thirds)

    to_thirds = np.column_stack([distances[n:, third].min(axis=1) for third in thirds])
    within = np.flatnonzero(to_thirds.max(axis=1) < death)
    nearest = to_thirds[within].argmin(axis=1)
    filled = [np.concatenate([third, n + within[nearest == number]]) for number, third in enumerate(thirds)]
    death = _least_triangle(distances, *filled)
    return _Hole(death / birth if birth > 0 else 0.0, death / typical(distances[:n, :n]))


def _least_triangle(distances: np.ndarray, first: np.ndarray, second: np.ndarray, third: np.ndarray) -> float:
    """The least longest side of a triangle with a corner in each set."""
    opposite = distances[np.ix_(second, third)]
    return min(
        float(np.maximum(opposite, np.maximum.outer(from_corner[second], from_corner[third])).min())
        for from_corner in distances[first]
    )
