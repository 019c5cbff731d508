"""Following a loop's rows round their phase."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.geometry.space import Space
from numtopo.geometry.trees.spanning_tree import spanning_tree
from numtopo.validation import read_only

TURN = 2 * np.pi
N_ARCS = 24
_N_BINS = 72


class Ring(NamedTuple):
    """Rows that stand for a loop, in the order of their phase."""

    rows: np.ndarray
    phase: np.ndarray
    cycle: np.ndarray  # Those of the rows that form the loop's cycle, in its order.

    @classmethod
    def of(cls, cycle: np.ndarray, phase: np.ndarray, limit: int, rng: np.random.Generator) -> "Ring":
        """The ``cycle``, and up to ``limit`` more rows spread over the phase, so that sparse stretches keep all."""
        members = rng.permutation(np.flatnonzero(~np.isnan(phase)))
        bins = (phase[members] % TURN * (_N_BINS / TURN)).astype(np.uint8)
        by_bin = np.argsort(bins, kind="stable")
        sorted_bins = bins[by_bin]
        place_in_bin = np.arange(len(bins)) - sorted_bins.searchsorted(sorted_bins)
        drawn = members[by_bin[np.argsort(place_in_bin, kind="stable")[:limit]]]
        cycle = cycle[~np.isnan(phase[cycle])]
        rows = np.union1d(drawn, cycle)
        angles = phase[rows] % TURN
        order = np.argsort(angles, kind="stable")
        return cls(rows[order], angles[order], cycle)

    def arcs(self, shift: float = 0.0, count: int = N_ARCS) -> list[np.ndarray]:
        """The places in each of ``count`` equal arcs that has any. The cuts move on by ``shift`` of an arc."""
        numbers = np.floor(self.phase * (count / TURN) - shift) % count
        return [np.flatnonzero(numbers == number) for number in np.unique(numbers)]

    def empty_angle(self, one: int, other: int) -> float:
        """The widest angle with no row in it, on the short way between two places."""
        first, last = sorted((one, other))
        if self.phase[last] - self.phase[first] <= np.pi:
            between = self.phase[first : last + 1]
        else:
            between = np.concatenate([self.phase[last:], self.phase[: first + 1] + TURN])
        return float(np.diff(between).max())

    def shortest_way_round(self, distances: np.ndarray) -> np.ndarray:
        """The places along the closed path round the phase whose longest step is shortest.

        A step leads to the next row by phase or on the cycle, or to any whose phase is within an arc. The path
        closes with the shortest step that winds round, together with the spanning tree of the steps. If none
        does, it is empty.
        """
        n = len(self.rows)
        turning = wrapped(self.phase[None, :] - self.phase[:, None])
        is_step = abs(turning) <= TURN / N_ARCS
        by_row = np.argsort(self.rows)
        on_cycle = by_row[self.rows.searchsorted(self.cycle, sorter=by_row)]
        before, after = np.concatenate([sides(np.arange(n)), sides(on_cycle)]).T
        is_step[before, after] = True
        is_step[after, before] = True
        lengths = np.where(is_step, distances, np.finfo(float).max)
        edges, _ = spanning_tree(Space(read_only(lengths), PRECOMPUTED, lengths.dtype))
        tree = csr_array((np.ones(n - 1), tuple(edges.T)), (n, n))

        order, parents = breadth_first_order(tree, 0, directed=False)
        unwrapped = np.zeros(n)
        for place in order[1:].tolist():
            unwrapped[place] = unwrapped[parents[place]] + turning[parents[place], place]
        starts, ends = np.nonzero(is_step)
        winds = abs(unwrapped[starts] + turning[starts, ends] - unwrapped[ends]) > np.pi
        if not winds.any():
            return np.empty(0, int)
        closing = np.where(winds, distances[starts, ends], np.inf).argmin()
        return _path(tree, starts[closing], ends[closing])


def wrapped(angles: np.ndarray) -> np.ndarray:
    """In [−π, π]."""
    return angles - TURN * np.round(angles / TURN)


def sides(path: np.ndarray) -> np.ndarray:
    """The pairs of consecutive entries of a closed path."""
    return np.column_stack([path, np.roll(path, -1)])


def lengths_of(pairs: np.ndarray, distances: np.ndarray) -> np.ndarray:
    return distances[pairs[:, 0], pairs[:, 1]]


def _path(tree: csr_array, start: int, end: int) -> np.ndarray:
    _, parents = breadth_first_order(tree, end, directed=False)
    path = [start]
    while path[-1] != end:
        path.append(parents[path[-1]])
    return np.array(path)
