"""The search of several views for the one that shows the most significant loops."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numtopo.geometry.space import Space
from numtopo.homology.diagrams.significance import USUAL_LEVEL, loop_p_values
from numtopo.homology.loops.landmark_views import Pool, View
from numtopo.homology.rips.cycles import loop_cycle
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.pairing import Pairing, pair_loops

_CLOSER_LOOK = 4  # Times as many landmarks.
_PROMISING = 2.5  # A ratio of death to birth that evenly spread landmarks of noise seldom reach.
_CHECKED_CYCLES = 24
_CURVE_STEPS = 12
_CURVE_SHARE = 0.88  # About one in a hundred long holes of a sheet reaches this.


@dataclass(frozen=True)
class Survey:
    """The loops of one view. ``classes``, ``bars`` and ``p_values`` have an entry for each that lasts."""

    view: View
    filtration: Filtration
    pairing: Pairing
    classes: np.ndarray  # Places in the pairing.
    bars: np.ndarray  # In the unit of the view's space.
    p_values: np.ndarray  # Corrected for the number of views too.

    def significant(self, alpha: float) -> np.ndarray:
        """The places of the bars whose p-value is at most ``alpha``, the most significant first."""
        order = np.lexsort((self.bars[:, 0] / self.bars[:, 1], self.p_values))
        return order[self.p_values[order] <= alpha]

    def has_promising_bar(self, alpha: float) -> bool:
        """Whether a bar that is not significant might be so with more landmarks."""
        return bool(((self.bars[:, 1] > _PROMISING * self.bars[:, 0]) & (self.p_values > alpha)).any())


def best_survey(pools: Sequence[Pool], count: int, alpha: float) -> Survey:
    """The first of the views with the most significant loops. ``count`` is the number of landmarks."""
    even_views = [pool.even_view(count) for pool in pools]
    core_views = [view for pool in pools if (view := pool.core_view(count))]
    may_look_closer = pools[0].is_coarser_than_its_rows(count)
    # A closer look counts as a test whether it is taken or not, since the data decides that.
    n_tests = len(even_views) * (2 if may_look_closer else 1) + len(core_views)

    surveys = []
    for pool, view in zip(pools, even_views, strict=True):
        surveys.append(_survey(view, n_tests))
        if may_look_closer and surveys[-1].has_promising_bar(alpha):
            surveys.append(_survey(pool.even_view(_CLOSER_LOOK * count), n_tests))
    surveys += [_survey(view, n_tests) for view in core_views]
    return max(surveys, key=lambda survey: len(survey.significant(alpha)))


def _survey(view: View, n_tests: int) -> Survey:
    filtration = Filtration(view.space, math.inf, stop_after_loops=True)
    pairing = pair_loops(filtration)
    ends = np.column_stack([pairing.births, pairing.deaths])
    bars = filtration.lengths[ends].astype(float)
    classes = np.flatnonzero((bars[:, 0] > 0) & (bars[:, 0] < bars[:, 1]))
    bars = bars[classes]

    p_values = loop_p_values(bars)
    if_curves = loop_p_values(bars, of_curves=True)
    candidates = np.argsort(if_curves, kind="stable")[:_CHECKED_CYCLES]
    candidates = candidates[if_curves[candidates] <= USUAL_LEVEL]
    if (if_curves[candidates] < p_values[candidates]).any():
        cycles = [loop_cycle(filtration, pairing, classes[place]) for place in candidates]
        if np.mean([_is_thin_curve(view.space, cycle) for cycle in cycles]) > 0.5:
            p_values = if_curves
    return Survey(view, filtration, pairing, classes, bars, np.minimum(1, n_tests * p_values))


def _is_thin_curve(space: Space, cycle: np.ndarray) -> bool:
    """Whether a cycle is long, with little round it. From a hole in a sheet, a second step reaches new points."""
    from_cycle = space.distances_from(cycle[:, 0])
    lengths = from_cycle[np.arange(len(cycle)), cycle[:, 1]]
    step = lengths.max()
    if (lengths / step).sum() < _CURVE_STEPS:
        return False
    within_one = np.flatnonzero(from_cycle.min(axis=0) <= step)
    within_two = np.flatnonzero(space.distances_from(within_one).min(axis=0) <= step)
    return len(within_one) >= _CURVE_SHARE * len(within_two)
