"""The search of several views for the one that shows the most significant loops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from numtopo.homology.loops.holes import Holes
from numtopo.homology.loops.landmark_views import Pool, View
from numtopo.homology.loops.p_values import hole_p_values

_CLOSER_LOOK = 4  # Times as many landmarks.
_PROMISING = 2.5  # A ratio of death to birth that evenly spread landmarks of noise seldom reach.


@dataclass(frozen=True)
class Survey:
    """The holes of one view, with p-values that are corrected for the number of views too."""

    view: View
    holes: Holes
    p_values: np.ndarray
    lone_p_values: np.ndarray  # Without the support that thin rings give each other.

    @classmethod
    def of(cls, view: View, n_tests: int, alpha: float) -> "Survey":
        holes = Holes(view.space)
        alone, in_company = np.minimum(1, n_tests * np.array(hole_p_values(holes, alpha / n_tests)))
        return cls(view, holes, in_company, alone)

    def significant(self, alpha: float) -> np.ndarray:
        """The places of the bars whose p-value is at most ``alpha``, the most significant first."""
        births, deaths = self.holes.bars.T
        order = np.lexsort((births / deaths, self.p_values))
        return order[self.p_values[order] <= alpha]

    def has_promising_bar(self, alpha: float) -> bool:
        """Whether a bar that is not significant by itself might be so with more landmarks."""
        births, deaths = self.holes.bars.T
        return bool(((deaths > _PROMISING * births) & (self.lone_p_values > alpha)).any())


def best_survey(pools: Sequence[Pool], count: int, alpha: float) -> Survey:
    """The first of the views with the most significant loops. ``count`` is the number of landmarks."""
    return max(_surveys(pools, count, alpha), key=lambda survey: len(survey.significant(alpha)))


def _surveys(pools: Sequence[Pool], count: int, alpha: float) -> Iterator[Survey]:
    """One at a time, since each holds its filtration."""
    core_views = [view for pool in pools if (view := pool.core_view(count))]
    may_look_closer = pools[0].is_coarser_than_its_rows(count)
    # A closer look counts as a test whether it is taken or not, since the data decides that.
    n_tests = len(pools) * (2 if may_look_closer else 1) + len(core_views)

    for pool in pools:
        survey = Survey.of(pool.even_view(count), n_tests, alpha)
        yield survey
        if may_look_closer and survey.has_promising_bar(alpha):
            yield Survey.of(pool.even_view(_CLOSER_LOOK * count), n_tests, alpha)
    for view in core_views:
        yield Survey.of(view, n_tests, alpha)
