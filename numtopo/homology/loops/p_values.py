"""The p-values of a view's holes, which draw on where each lies and on the look of its cycle.

A diagram alone cannot tell that some of its bars come from a flat cluster, whose holes outlast all those of a
cluster of many dimensions beside it. Nor can it tell many thin rings from the many holes of one sheet.
"""

from typing import NamedTuple

import numpy as np

from numtopo.homology.diagrams.significance import USUAL_LEVEL, NoiseLaw
from numtopo.homology.loops.holes import Holes

_CHECKED_CYCLES = 24


class PValues(NamedTuple):
    alone: np.ndarray  # By Bonferroni's correction.
    in_company: np.ndarray  # The same, but lower for thin rings of which there are several.


def hole_p_values(holes: Holes) -> PValues:
    """For each hole, the chance that noise has one as persistent, corrected for the number of holes."""
    p_values = np.ones(len(holes.bars))
    noise = NoiseLaw(holes.bars[:, 0], holes.bars[:, 1])
    hopeful = dict(noise.hopeful_bars())
    if not hopeful:
        return PValues(p_values, p_values)
    places = np.array(list(hopeful))
    curve_chances = np.array(list(hopeful.values()))
    n_rivals = np.array([noise.n_rivals(place) for place in places])
    n_near_rivals = np.array([noise.n_rivals(place, holes.near(place)) for place in places])

    def in_company(chances: np.ndarray, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Company makes no loop more significant than it would be if its surroundings were all the data."""
        return np.maximum(_step_up(chances[chosen], n_rivals[chosen]), (chances * n_near_rivals)[chosen])

    if _are_mostly_curves(holes, places, curve_chances * n_rivals):
        chances = np.array([noise.curve_chance(place, holes.near(place)) for place in places])
        chances = np.maximum(chances, curve_chances)
        for k in np.flatnonzero(in_company(curve_chances) <= USUAL_LEVEL):
            if holes.cycle(places[k]).is_long_and_thin:  # No flat cluster's, so all holes are its peers.
                chances[k] = curve_chances[k]
    else:
        chances = np.array(
            [max(noise.chance(place), noise.chance(place, holes.near(place))) for place in places]
        )
    p_values[places] = np.minimum(1, chances * n_rivals)

    candidates = np.flatnonzero(in_company(chances) <= USUAL_LEVEL)
    thin = candidates[[holes.cycle(place).is_thin for place in places[candidates]]]
    supported = p_values.copy()
    supported[places[thin]] = np.minimum(1, in_company(chances, thin))
    return PValues(p_values, supported)


def _are_mostly_curves(holes: Holes, places: np.ndarray, p_values: np.ndarray) -> bool:
    """Whether most of the holes at ``places`` that have the best ``p_values`` are long, thin curves."""
    best = np.argsort(p_values, kind="stable")[:_CHECKED_CYCLES]
    checked = places[best[p_values[best] <= USUAL_LEVEL]]
    n_curves = sum(holes.cycle(place).is_long_and_thin for place in checked)
    return n_curves > len(checked) / 2


def _step_up(chances: np.ndarray, n_rivals: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's correction, in which a loop's betters are no rivals of it, as in Holm's.

    The k-th best is held to 1/k of its rivals, and none comes out worse than one that ranks below it.
    """
    order = np.argsort(chances * n_rivals, kind="stable")
    n_better = np.arange(len(order))
    in_order = chances[order] * np.maximum(n_rivals[order] - n_better, 1) / (n_better + 1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum.accumulate(in_order[::-1])[::-1]
    return corrected
