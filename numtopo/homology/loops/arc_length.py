"""Spacing a loop's angles by the length along its centre line.

The smoothest angle is like a voltage: it falls slowly where the loop is thick, and fast where it is thin.
"""

import numpy as np

from numtopo.geometry.space import Space

_TURN = 2 * np.pi
_N_ARCS = 12
_LEAST_PER_ARC = 4
_MOST_PER_ARC = 100
_STRENGTH = 0.75  # Below 1, so that the angle still moves where the centre line stands still.


def evened_out(angles: np.ndarray, space: Space) -> np.ndarray:
    """The ``angles`` of the points of ``space`` in the same order round the loop, with 0 kept. NaN stays."""
    members = np.flatnonzero(~np.isnan(angles))
    if len(members) < _N_ARCS * _LEAST_PER_ARC:
        return angles
    in_order = members[np.argsort(angles[members], kind="stable")]
    in_order = in_order[:: 1 + len(in_order) // (_N_ARCS * _MOST_PER_ARC)]
    arcs = np.array_split(np.arange(len(in_order)), _N_ARCS)
    steps = _steps_between_centres(space.take(in_order).matrix(), arcs)
    if not steps.any():
        return angles
    middles = np.array([angles[in_order[arc]].mean() for arc in arcs])
    by_length = _TURN * (steps.cumsum() - steps) / steps.sum()

    def shift(at: np.ndarray) -> np.ndarray:
        return _STRENGTH * np.interp(at, middles, by_length - middles, period=_TURN)

    return (angles + shift(angles) - shift(np.zeros(1))) % _TURN


def _steps_between_centres(distances: np.ndarray, arcs: list[np.ndarray]) -> np.ndarray:
    """From each arc's centre to the next one's, in some unit.

    The mean square between two sets, less half of that within each, is the square between their centres.
    """
    squares = np.square(distances / distances.max(), dtype=float)
    following = [*arcs[1:], arcs[0]]
    between = np.array([squares[np.ix_(a, b)].mean() for a, b in zip(arcs, following, strict=True)])
    within = np.array([squares[np.ix_(arc, arc)].sum() / (len(arc) * (len(arc) - 1)) for arc in arcs])
    return np.sqrt(np.maximum(between - (within + np.roll(within, -1)) / 2, 0))
