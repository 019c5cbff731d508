"""Landmarks by the farthest-point traversal (Gonzalez, 1985).

A row's gap is its distance to the nearest landmark, and the row with the largest gap is the next landmark.
Gaps only shrink. So the traversal can go on among the rows with the largest gaps alone, for as long as its
choice beats the best row left out: the rival. Only then must the other rows be read, and they meet all the
new landmarks in one pass of the tile. The same holds within that shortlist, down to a few rows whose
distances are tabled. Nothing here needs the triangle inequality.
"""

from typing import NamedTuple

import numpy as np

from numtopo.geometry.landmarks_cpu import cover, traverse
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import blocks, held_subspace, subspace

_TABLED_ROWS = 256
_SHRINKAGE = 6  # A shortlist has one in so many rows.
_LANDMARKS_PER_CALL = 2048  # With a block of rows a fraction of a second, after which Ctrl-C is seen.


class Landmarks(NamedTuple):
    rows: np.ndarray  # In the order chosen.
    radius: float  # The greatest distance from a row to its nearest landmark, in the space's unit.


class _Rival(NamedTuple):
    """A row beats it with a larger gap, or with an equal gap and an earlier place."""

    gap: float
    place: int


def farthest_points(space: Space, count: int) -> Landmarks:
    """Up to ``count`` landmarks: row 0, and then each time the first row farthest from those before.

    There are fewer if they already cover every row at distance zero.

    To copy no large table, whether mapped, sparse or in need of preparing, ``rips_persistence`` calls::

        space = streamed_space(X, metric)  # In place of as_space. From geometry.streaming, as is the last.
        rows, radius = farthest_points(space, count)
        landmarks = held_subspace(space, rows)  # An ordinary Space, in the same unit.
    """
    gaps = np.full(len(space.rows), np.inf, space.dtype)
    # The gap of the landmark that would come next is the covering radius.
    rows, last_gap = _extend(space, gaps, _Rival(0.0, 0), min(count, len(gaps)) + 1)
    if len(rows) <= count:
        return Landmarks(rows, 0.0)
    return Landmarks(rows[:count], last_gap)


def _extend(space: Space, gaps: np.ndarray, rival: _Rival, count: int) -> tuple[np.ndarray, float]:
    """Choose up to ``count`` more landmarks, while they beat ``rival``. This uses up ``gaps``.

    Returns their rows and the gap that the last one had.
    """
    if space.is_precomputed or len(gaps) <= _TABLED_ROWS:
        matrix = space.matrix() if space.is_precomputed else _table(space)
        rows = np.empty(min(count, len(gaps)), np.int64)
        n_chosen, last_gap = traverse(matrix, gaps, rival.gap, rival.place, rows)
        return rows[:n_chosen], last_gap
    batches = []
    while True:
        shortlist, shortlist_rival = _shortlist(gaps, rival)
        places, last_gap = _extend(subspace(space, shortlist), gaps[shortlist], shortlist_rival, count)
        batches.append(shortlist[places])
        count -= len(places)
        if count > 0:
            _cover(space, batches[-1], gaps)
        if count == 0 or not _beats(gaps, rival):
            return np.concatenate(batches), last_gap


def _table(space: Space) -> np.ndarray:
    return held_subspace(space, np.arange(len(space.rows))).matrix()


def _beats(gaps: np.ndarray, rival: _Rival) -> bool:
    best = int(gaps.argmax())
    return bool(gaps[best] > rival.gap or (gaps[best] == rival.gap and best < rival.place))


def _shortlist(gaps: np.ndarray, rival: _Rival) -> tuple[np.ndarray, _Rival]:
    """The best rows that beat ``rival``, ascending, and the rival that a choice among them must beat."""
    size = max(_TABLED_ROWS, len(gaps) // _SHRINKAGE)
    cut = np.partition(gaps, -size - 1)[-size - 1]
    n_above = np.count_nonzero(gaps > cut)
    best_left_out = _Rival(float(cut), int(np.flatnonzero(gaps == cut)[size - n_above]))
    rival = max(rival, best_left_out, key=lambda row: (row.gap, -row.place))
    is_listed = gaps > rival.gap
    is_listed[: rival.place] |= gaps[: rival.place] == rival.gap
    shortlist = np.flatnonzero(is_listed)
    return shortlist, _Rival(rival.gap, int(shortlist.searchsorted(rival.place)))


def _cover(space: Space, new_rows: np.ndarray, gaps: np.ndarray) -> None:
    for first in range(0, len(new_rows), _LANDMARKS_PER_CALL):
        for _, landmarks in blocks(subspace(space, new_rows[first : first + _LANDMARKS_PER_CALL])):
            for block, part in blocks(space):
                cover(part.rows, landmarks.rows, space.metric, gaps[block])
