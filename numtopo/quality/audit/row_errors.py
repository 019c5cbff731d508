"""How wrong each row's place is.

Each row is measured against the same *anchors*, so the time is linear in the rows. Its nearest anchors in one
space should be its nearest in the other. The error is the share of the anchors that come before most of them
there, as a mean over the two directions.
"""

import numpy as np

from numtopo.geometry.distances_cpu import distances
from numtopo.geometry.neighbors.exact import nearest_in_matrix
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import block_slices, blocks, subspace
from numtopo.quality.audit.spaces import Spaces

_NEIGHBORS = 9  # Their median is taken, so that one misplaced row does not taint those round it.
_BLOCK_ENTRIES = 1 << 20
_TIE = 1e-4  # Distances within this share of each other may be equal but for rounding.


def row_errors(spaces: Spaces, anchors: np.ndarray) -> np.ndarray:
    """From 0, for a row among its own neighbours, to 1. A place drawn at random gets about a half."""
    k = min(_NEIGHBORS, max(1, len(anchors) // 4))
    data_anchors = _held(spaces.data, anchors)
    map_anchors = _held(spaces.map, anchors)
    errors = np.empty(len(spaces.map.rows))
    for block in block_slices(spaces.data.rows, at_most=_BLOCK_ENTRIES // len(anchors)):
        in_data = _distances_to(data_anchors, anchors, spaces.data, block)
        in_map = _distances_to(map_anchors, anchors, spaces.map, block)
        is_itself = (in_data == 0) & (in_map == 0)  # Or a copy, which would vouch for any place.
        in_data[is_itself] = np.finfo(in_data.dtype).max
        in_map[is_itself] = np.finfo(in_map.dtype).max
        errors[block] = _n_intruders(in_data, in_map, k) + _n_intruders(in_map, in_data, k)
    return errors / (2 * len(anchors))


def _held(space: Space, anchors: np.ndarray) -> Space:
    """The anchors' coordinates. A matrix of distances needs none."""
    return space if space.is_precomputed else subspace(space, anchors)


def _distances_to(held: Space, anchors: np.ndarray, space: Space, block: slice) -> np.ndarray:
    """From a ``block`` of the rows to the ``anchors``."""
    if space.is_precomputed:
        return space.rows[block].take(anchors, axis=1)
    rows = space.rows[block]
    parts = []
    for _, some_anchors in blocks(held):
        parts.append(np.empty((len(rows), len(some_anchors.rows)), space.dtype))
        distances(rows, some_anchors.rows, parts[-1], space.metric, False, 1.0)
    return np.hstack(parts)


def _n_intruders(home: np.ndarray, away: np.ndarray, k: int) -> np.ndarray:
    """For each row, how many more anchors than should come before most of its ``k`` nearest at ``home``."""
    neighbours = nearest_in_matrix(home, k).rows
    middle = k // 2
    reach = np.sort(np.take_along_axis(away, neighbours, axis=1), axis=1)[:, [middle]]
    n_before = (away < reach * (1 - _TIE)).sum(axis=1, dtype=np.int32)
    return np.maximum(n_before - middle, 0)
