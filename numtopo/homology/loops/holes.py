"""The bars of dimension 1 of a set of landmarks, with where each lies and what its cycle looks like."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from numtopo.geometry.space import Space
from numtopo.homology.rips.cycles import loop_cycle
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.pairing import pair_loops

_THIN_STEPS = 7  # A shorter cycle may be all there is of a few stray points.
_LONG_STEPS = 12
_THIN_SHARE = 0.88  # About one in a hundred long holes of a sheet reaches this.
_VERY_LONG_STEPS = 24
_VERY_LONG_SHARE = 0.75  # So long a curve may pass close by other things.
_NEARBY_IF_FLAT = (
    0.3  # Of a hole's death. In many dimensions no other point is so near, and all of it is taken.
)
_DEEP_FROM = 3  # Dimensions.
_WIDENING = 1.4


class Cycle(NamedTuple):
    """A hole's short representative. A *step* is the length of its longest edge."""

    edges: np.ndarray  # As `loop_cycle` gives them.
    n_steps: float
    share: float  # Of the landmarks within two steps of it, those within one. In a sheet a second step finds more.
    is_nearby: np.ndarray  # Which holes are born near it.

    @property
    def path(self) -> np.ndarray:
        """The landmarks in order round it. If it is several closed paths, the others are older loops."""
        starts, ends = self.edges.T
        closing_edge = int(np.argmax(ends == starts[0]))
        return starts[: closing_edge + 1]

    @property
    def is_thin(self) -> bool:
        return self.n_steps >= _THIN_STEPS and self.share >= _THIN_SHARE

    @property
    def is_long_and_thin(self) -> bool:
        return self.n_steps >= _LONG_STEPS and self.is_thin

    @property
    def is_curve(self) -> bool:
        """A milder test than ``is_long_and_thin``, for where most holes pass that."""
        return self.is_long_and_thin or (self.n_steps >= _VERY_LONG_STEPS and self.share >= _VERY_LONG_SHARE)


class Holes:
    """The loops of a space that last for some time, significant or not. A hole's *place* is its row in ``bars``.

    Attributes
    ----------
    bars : ndarray of shape (k, 2)
        Births and deaths, in the unit of the space.
    classes : ndarray of shape (k,)
        Their places in the ``pairing`` of the ``filtration``.
    """

    def __init__(self, space: Space) -> None:
        self.filtration = Filtration(space, math.inf, stop_after_loops=True)
        self.pairing = pair_loops(self.filtration)
        ends = np.column_stack([self.pairing.births, self.pairing.deaths])
        bars = self.filtration.lengths[ends].astype(float)
        self.classes = np.flatnonzero((bars[:, 0] > 0) & (bars[:, 0] < bars[:, 1]))
        self.bars = bars[self.classes]
        self._birthplaces = self.filtration.edges[self.pairing.births[self.classes], 0]
        self._cycles: dict[int, Cycle] = {}

    def cycle(self, place: int) -> Cycle:
        """It is traced when first asked for."""
        if place not in self._cycles:
            self._cycles[place] = self._traced(place)
        return self._cycles[place]

    def are_mostly_curves(self, places: Iterable[int]) -> bool:
        """Whether over half of these holes are long and thin, as few of a sheet are."""
        verdicts = [self.cycle(place).is_long_and_thin for place in places]
        return sum(verdicts) > len(verdicts) / 2

    def _traced(self, place: int) -> Cycle:
        edges = loop_cycle(self.filtration, self.pairing, self.classes[place])
        distances = self.filtration.matrix
        lengths = distances[edges[:, 0], edges[:, 1]]
        step = lengths.max()
        from_vertices = distances[edges[:, 0]]
        from_cycle = from_vertices.min(axis=0)
        is_within_one = from_cycle <= step
        is_within_two = distances[is_within_one].min(axis=0) <= step
        is_deep = _dimension(from_vertices, step) >= _DEEP_FROM
        reach = self.bars[place, 1] * (1 if is_deep else _NEARBY_IF_FLAT)
        return Cycle(
            edges,
            n_steps=float((lengths / step).sum()),
            share=is_within_one.sum() / is_within_two.sum(),
            is_nearby=from_cycle[self._birthplaces] <= reach,
        )


def _dimension(from_vertices: np.ndarray, step: float) -> float:
    """The power of the radius by which neighbours grow in number, at three in four of a cycle's vertices or more.

    ``from_vertices`` has a row of distances for each vertex, in which it finds itself too.
    """
    n_close = np.count_nonzero(from_vertices <= step, axis=1) - 1
    n_further = np.count_nonzero(from_vertices / _WIDENING <= step, axis=1) - 1
    return math.log(np.quantile(n_further / n_close, 0.25), _WIDENING)
