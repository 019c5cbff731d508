"""From the landmarks' angles to a phase for any row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.homology.loops.landmark_views import Landmarks
from numtopo.validation.row_blocks import checked_blocks

_N_NEAREST = 6


class Chart(NamedTuple):
    """One loop on the landmarks. A row has a part in it if its nearest landmark has, and lies within ``reach``."""

    angles: np.ndarray  # NaN for a landmark with no part in the loop.
    is_stray: np.ndarray  # A landmark that is joined to no other, which rows look past.
    reach: float


def row_phases(table: Any, landmarks: Landmarks, charts: Sequence[Chart]) -> list[np.ndarray]:
    """For each chart, the phase of every row of ``table``, which is read once and in blocks."""
    phases = [np.full(table.shape[0], np.nan) for _ in charts]
    k = min(_N_NEAREST, len(charts[0].angles))
    for top, rows in checked_blocks(table):
        places, distances = landmarks.nearest(rows, k, top)
        for chart, out in zip(charts, phases, strict=True):
            members = _members(chart, places, distances)
            out[top + members] = _interpolate(chart.angles, places[members], distances[members])
    return phases


def _members(chart: Chart, places: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The rows that have a part in the loop, given their nearest landmarks."""
    deciding = np.arange(len(places)), chart.is_stray[places].argmin(axis=1)
    return np.flatnonzero(~np.isnan(chart.angles[places[deciding]]) & (distances[deciding] <= chart.reach))


def _interpolate(angles: np.ndarray, places: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The circular mean of the nearest landmarks' angles, with Franke and Little's weights.

    These fall to zero at the last neighbour, so that the phase is continuous. A row that is a landmark gets
    that landmark's angle.
    """
    has_angle = ~np.isnan(angles)[places]
    first = np.arange(len(places)), has_angle.argmax(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        closeness = np.fmin(distances[first][:, None] / distances, 1)
    weights = np.square(closeness - closeness[:, -1:])
    weights[first] += 1e-12  # For neighbours that are all equally far.
    pointers = np.nan_to_num(np.exp(1j * angles))
    return _angle_of(np.einsum("ij,ij->i", weights, pointers[places]))


def _angle_of(pointers: np.ndarray) -> np.ndarray:
    """In [0, 2π). The remainder of a tiny negative angle would round up to 2π."""
    angles = np.angle(pointers) % (2 * np.pi)
    angles[angles == 2 * np.pi] = 0
    return angles
