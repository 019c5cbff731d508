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


def hole_p_values(holes: Holes, level: float) -> PValues:
    """For each hole, the chance that noise has one as persistent, corrected for the number of holes.

    A value above ``level`` may be given as 1, which saves tracing that hole's cycle.
    """
    noise = NoiseLaw(holes.bars[:, 0], holes.bars[:, 1])
    places, chances = _chances(holes, noise, level)
    n_rivals = _counts_of_rivals(noise, places)
    alone = np.ones(len(holes.bars))
    alone[places] = np.minimum(1, chances * n_rivals)

    is_thin = np.array([holes.cycle(place).is_thin for place in places], bool)
    rings = places[is_thin]
    n_nearby = np.array([noise.n_rivals(ring, holes.cycle(ring).is_nearby) for ring in rings])
    # Company makes no ring more significant than it would be if its surroundings were all the data.
    supported = np.maximum(_step_up(chances[is_thin], n_rivals[is_thin]), chances[is_thin] * n_nearby)
    in_company = alone.copy()
    in_company[rings] = np.minimum(1, supported)
    return PValues(alone, in_company)


def _chances(holes: Holes, noise: NoiseLaw, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The holes that might be significant at ``level``, and the chance that one of noise lasts as long.

    That is the larger of the chances by the law of all holes, and by that of the holes near its cycle.
    """
    hopeful = dict(noise.hopeful_bars())
    places = np.array(list(hopeful), int)
    n_rivals = _counts_of_rivals(noise, places)
    curve_chances = np.array(list(hopeful.values()))
    if not _might_pass(curve_chances, n_rivals, level).any():
        return places[:0], curve_chances[:0]
    among_curves = holes.are_mostly_curves(_best(places, curve_chances * n_rivals))
    chance_of = noise.curve_chance if among_curves else noise.chance
    chances = np.array([chance_of(place) for place in places])

    stands_out = _might_pass(chances, n_rivals, level)
    places = places[stands_out]
    chances = chances[stands_out]
    for k, place in enumerate(places):
        cycle = holes.cycle(place)
        if not (among_curves and cycle.is_curve):  # A curve has few holes near it, and is no flat cluster's.
            chances[k] = max(chances[k], chance_of(place, cycle.is_nearby))
    return places, chances


def _might_pass(chances: np.ndarray, n_rivals: np.ndarray, level: float) -> np.ndarray:
    """Which holes would be significant if all were thin rings."""
    return np.maximum(_step_up(chances, n_rivals), chances) <= level


def _counts_of_rivals(noise: NoiseLaw, places: np.ndarray) -> np.ndarray:
    return np.array([noise.n_rivals(place) for place in places], int)


def _best(places: np.ndarray, p_values: np.ndarray) -> np.ndarray:
    """Some of the ``places`` whose p-values are significant, the lowest first."""
    order = np.argsort(p_values, kind="stable")[:_CHECKED_CYCLES]
    return places[order[p_values[order] <= USUAL_LEVEL]]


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
