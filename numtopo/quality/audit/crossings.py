"""Strands that meet in the map, and not in the data."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from numtopo.quality.audit.polygons import SidePairs
from numtopo.quality.audit.rings import lengths_of, sides
from numtopo.quality.audit.spaces import Spaces

# In lengths of the longer of two sides.
_TOUCHING_IN_PLANE = 0.02
_TOUCHING_IN_SPACE = 0.2  # With three dimensions or more, the middles of two strands never quite meet.
_APART = 0.5  # In the data, for a centre line.
_CYCLES_APART = 2.0  # For cycles, whose rows zigzag across the strands that they share.

_LEAST_DETOUR = 4.0  # The way along a line between two points that touch, over the gap between them.
_KINK = 0.05  # Of the line. A shorter way is a few rows out of order, and no twist.
_CYCLE_CORNERS = 48


class _Contacts(NamedTuple):
    """Pairs of sides that touch in the map. Each row has an entry for each of the two sides."""

    starts: np.ndarray  # The sides' first corners.
    shares: np.ndarray  # How far along the sides they touch.
    corners: np.ndarray  # Those nearest to that.
    gaps: np.ndarray  # One for the pair.


def self_crossings(in_data: np.ndarray, in_map: np.ndarray, n_components: int) -> np.ndarray:
    """Where a polygon crosses itself, as pairs of corners. The matrices hold its corners' distances."""
    all_sides = sides(np.arange(len(in_map)))
    first, second = np.triu_indices(len(in_map), 2)
    contacts = _contacts(all_sides[first], all_sides[second], in_data, in_map, n_components, _APART)

    # Where a stretch of the line is merely squeezed, the sides before and after it touch too.
    lengths = lengths_of(all_sides, in_map)
    along = (lengths.cumsum() - lengths)[contacts.starts] + contacts.shares * lengths[contacts.starts]
    one_way = along[:, 1] - along[:, 0]
    detours = np.minimum(one_way, lengths.sum() - one_way)
    least_detours = np.maximum(_LEAST_DETOUR * contacts.gaps, _KINK * lengths.sum())
    return np.unique(contacts.corners[detours > least_detours], axis=0)


def mutual_crossings(
    spaces: Spaces, cycles: Mapping[int, np.ndarray]
) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each two of the numbered ``cycles`` that cross, with a row of the one and of the other for each place."""
    corners = {number: rows[:: 1 + len(rows) // _CYCLE_CORNERS] for number, rows in cycles.items()}
    for one, other in itertools.combinations(corners, 2):
        rows = np.concatenate([corners[one], corners[other]])
        own_sides, other_sides = map(sides, np.split(np.arange(len(rows)), [len(corners[one])]))
        if not _may_meet(spaces.map.take(rows).matrix(), own_sides, other_sides):
            continue
        first = np.repeat(own_sides, len(other_sides), axis=0)
        second = np.tile(other_sides, (len(own_sides), 1))
        contacts = _contacts(first, second, *spaces.distances(rows), spaces.n_components, _CYCLES_APART)
        if len(contacts.corners):
            yield one, other, rows[np.unique(contacts.corners, axis=0)]


def _may_meet(in_map: np.ndarray, own_sides: np.ndarray, other_sides: np.ndarray) -> bool:
    """Sides that touch have corners within the longer one's length of each other."""
    longest = lengths_of(np.concatenate([own_sides, other_sides]), in_map).max()
    return bool(in_map[: len(own_sides), len(own_sides) :].min() <= longest)


def _contacts(
    first: np.ndarray,
    second: np.ndarray,
    in_data: np.ndarray,
    in_map: np.ndarray,
    n_components: int,
    apart: float,
) -> _Contacts:
    """Of some pairs of sides, those that touch in the map and lie ``apart`` in the data."""
    drawn = SidePairs.of(first, second, in_map)
    s, t = drawn.closest_approach()
    gaps = drawn.gaps(s, t)
    tolerance = _TOUCHING_IN_PLANE if n_components <= 2 else _TOUCHING_IN_SPACE
    touching = np.flatnonzero(gaps <= tolerance * drawn.longer_sides())
    real = SidePairs.of(first[touching], second[touching], in_data)
    found = touching[real.gaps(s[touching], t[touching]) > apart * real.longer_sides()]

    starts = np.column_stack([first[found, 0], second[found, 0]])
    ends = np.column_stack([first[found, 1], second[found, 1]])
    shares = np.column_stack([s[found], t[found]])
    return _Contacts(starts, shares, np.where(shares < 0.5, starts, ends), gaps[found])
