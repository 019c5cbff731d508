"""Strands that meet in the map, and not in the data."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from numtopo.quality.audit.polygons import SidePairs
from numtopo.quality.audit.rings import sides
from numtopo.quality.audit.spaces import Spaces

# In lengths of the longer of two sides.
_TOUCHING = 0.02  # In the map. With three dimensions or more, strands never quite meet.
_APART = 0.5  # In the data, for a centre line.
_CYCLES_APART = 2.0  # For cycles, whose rows zigzag across the strands that they share.

_CYCLE_CORNERS = 48


def self_crossings(in_data: np.ndarray, in_map: np.ndarray) -> np.ndarray:
    """Where a polygon crosses itself, as pairs of corners. The matrices hold its corners' distances."""
    all_sides = sides(np.arange(len(in_map)))
    first, second = np.triu_indices(len(in_map), 2)
    return _crossings(all_sides[first], all_sides[second], in_data, in_map, _APART)


def mutual_crossings(
    spaces: Spaces, cycles: Mapping[int, np.ndarray]
) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each two of the numbered ``cycles`` that cross, with a row of the one and of the other for each place."""
    corners = {number: rows[:: 1 + len(rows) // _CYCLE_CORNERS] for number, rows in cycles.items()}
    lows = {number: spaces.map.rows[rows].min(axis=0) for number, rows in corners.items()}
    highs = {number: spaces.map.rows[rows].max(axis=0) for number, rows in corners.items()}
    for one, other in itertools.combinations(corners, 2):
        if (lows[one] > highs[other]).any() or (lows[other] > highs[one]).any():
            continue
        rows = np.concatenate([corners[one], corners[other]])
        own_sides, other_sides = map(sides, np.split(np.arange(len(rows)), [len(corners[one])]))
        first = np.repeat(own_sides, len(other_sides), axis=0)
        second = np.tile(other_sides, (len(own_sides), 1))
        places = _crossings(first, second, *spaces.distances(rows), _CYCLES_APART)
        if len(places):
            yield one, other, rows[places]


def _crossings(
    first: np.ndarray, second: np.ndarray, in_data: np.ndarray, in_map: np.ndarray, apart: float
) -> np.ndarray:
    """For each pair of sides that touch in the map and lie ``apart`` in the data, their corners nearest to that."""
    drawn = SidePairs.of(first, second, in_map)
    s, t = drawn.closest_approach()
    touch = drawn.gaps(s, t) <= _TOUCHING * drawn.longer_sides()
    corners = np.column_stack(
        [np.where(s < 0.5, first[:, 0], first[:, 1]), np.where(t < 0.5, second[:, 0], second[:, 1])]
    )
    real = SidePairs.of(first[touch], second[touch], in_data)
    are_apart = real.gaps(s[touch], t[touch]) > apart * real.longer_sides()
    return np.unique(corners[touch][are_apart], axis=0)
