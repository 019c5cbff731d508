"""The data's loops as rings: which of them a plane can show, and which rows form each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from numtopo.homology.loops.finder import Loop
from numtopo.layout.source import Source

N_ARCS = 16
_FADING = 0.3  # In a ring's radii: how fast its pull on the rows beside it falls off.
_CELLS = 6  # Along each phase.
_SURFACE_SHARE = 0.8  # Of the cells of two phases.


class Ring(NamedTuple):
    """A loop's rows. The arrays have an entry for each of ``rows``, which lie on the loop or beside it."""

    rows: np.ndarray
    phase: np.ndarray
    share: np.ndarray  # 1 for a member, which lies on the loop, and less with the distance from it.
    radius: float

    def arcs(self) -> np.ndarray:
        """The number of the arc that each row lies on."""
        return (self.phase * (N_ARCS / (2 * np.pi))).astype(int)

    def members(self) -> "Ring":
        on_loop = self.share == 1
        return Ring(self.rows[on_loop], self.phase[on_loop], self.share[on_loop], self.radius)


class _Nearness(NamedTuple):
    """The rows that have a phase in a loop, and their distances from its cycle."""

    rows: np.ndarray
    distances: np.ndarray
    step: float  # The cycle's longest.
    radius: float


def drawable_rings(loops: Sequence[Loop], source: Source) -> list[Ring]:
    """A ring for each loop, widest first. Of loops that cross on one surface, a plane can show only one."""
    kept: list[Loop] = []
    for loop in sorted(loops, key=lambda loop: -loop.death):
        if not any(_span_a_surface(loop, other) for other in kept):
            kept.append(loop)
    nearness = [_nearness(loop, source) for loop in kept]

    # A row that lies on one loop has no part in another that only passes by.
    limits = np.full(source.n_rows, np.inf)
    for near in nearness:
        own_limits = np.where(near.distances <= near.step, near.distances + near.step / 2, np.inf)
        limits[near.rows] = np.minimum(limits[near.rows], own_limits)
    return [_ring_of(loop, near, limits) for loop, near in zip(kept, nearness, strict=True)]


def _span_a_surface(first: Loop, second: Loop) -> bool:
    """Whether the two phases occur in nearly every combination, as on a torus."""
    in_both = ~np.isnan(first.phase + second.phase)
    whole_turn = (0, 2 * np.pi)
    counts, *_ = np.histogram2d(first.phase[in_both], second.phase[in_both], _CELLS, [whole_turn, whole_turn])
    return bool(np.mean(counts > 0) >= _SURFACE_SHARE)


def _nearness(loop: Loop, source: Source) -> _Nearness:
    rows = np.flatnonzero(~np.isnan(loop.phase))
    on_cycle = source.among(loop.rows)
    return _Nearness(
        rows=rows,
        distances=source.to(loop.rows)[rows].min(axis=1),
        step=float(np.roll(on_cycle, 1, axis=0).diagonal().max()),
        radius=float(np.sqrt(np.square(on_cycle).mean() / 2)),
    )


def _ring_of(loop: Loop, near: _Nearness, limits: np.ndarray) -> Ring:
    """``limits`` has, for each row of the data, the distance from a cycle within which it may count."""
    counts = near.distances <= limits[near.rows]
    beyond = np.maximum(near.distances[counts] - near.step, 0)
    rows = near.rows[counts]
    return Ring(rows, loop.phase[rows], np.exp(-beyond / (_FADING * near.radius)), near.radius)


def ring_factors(neighbors: np.ndarray, rings: Sequence[Ring], share: float, is_noisy: bool) -> np.ndarray:
    """A factor for the attraction of each row's ``neighbors``: at most ``share`` on a ring, and 0 across one.

    On a noisy ring it is less still where the rows are few, or they would gather into beads.
    """
    factors = np.ones(neighbors.shape, np.float32)
    for ring in map(Ring.members, rings):
        shares = np.full(len(ring.rows), share)
        if is_noisy:
            arcs = ring.arcs()
            shares *= np.minimum(1, np.bincount(arcs)[arcs] * N_ARCS / len(arcs))
        phase = np.full(len(neighbors), np.nan)
        phase[ring.rows] = ring.phase
        is_across = np.cos(phase[neighbors[ring.rows]] - ring.phase[:, None]) < 0
        factors[ring.rows] = np.where(is_across, 0, np.minimum(factors[ring.rows], shares[:, None]))
    return factors
