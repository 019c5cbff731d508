"""The bottleneck distance between two persistence diagrams."""

import math

import numpy as np
from numpy.typing import ArrayLike

from numtopo.homology.diagrams.bisection_cpu import bisect_radius
from numtopo.homology.diagrams.longest_first_cpu import grow_radius
from numtopo.homology.diagrams.moves import match_infinite_bars, moves_to_diagonal, padded_coordinates

_MAX_PAIRS = 1 << 22  # Past so many moves, about a millisecond's worth, diagrams count as crowded.


def bottleneck_distance(a: ArrayLike, b: ArrayLike) -> float:
    """The least, over all matchings of two diagrams, of the greatest move in the maximum norm.

    A bar is matched with one of the other diagram or with the diagonal. Infinite bars are matched among
    themselves, and if their numbers differ the distance is infinite.

    Parameters
    ----------
    a, b : array-like of shape (n_bars, 2)
        A row (birth, death) for each bar, as ``result.diagrams[1]`` has.

    Returns
    -------
    float
        The exact distance.

    Examples
    --------
    >>> import numtopo as nt
    >>> nt.bottleneck_distance([[0, 10], [2, 3]], [[1, 12]])
    2.0
    """
    first, second, infinite_moves = match_infinite_bars(a, b)
    radius = float(infinite_moves.max(initial=0))
    if radius == math.inf:
        return radius
    # If each side's long bars can be matched, then both sides' can at once (Mendelsohn and Dulmage).
    crowded = []
    for own, other in ((first, second), (second, first)):
        radius, is_final = _longest_first(own, other, radius)
        if not is_final:
            crowded.append((own, other))
    for own, other in crowded:
        radius = _by_bisection(own, other, radius)
    return radius


def _longest_first(own: np.ndarray, other: np.ndarray, at_least: float) -> tuple[float, bool]:
    to_diagonal = moves_to_diagonal(own, math.inf)
    order = np.argsort(-to_diagonal)
    rows = own.T.take(order, axis=1)
    return grow_radius(rows, padded_coordinates(other), to_diagonal[order], at_least, _MAX_PAIRS)


def _by_bisection(own: np.ndarray, other: np.ndarray, at_least: float) -> float:
    # The search narrows its windows by the first coordinate, so that should be the more spread.
    axes = [1, 0] if _are_deaths_more_spread(own, other) else [0, 1]
    own = own[own[:, axes[0]].argsort()]
    other = other[other[:, axes[0]].argsort()]
    rows = own[:, axes].T.copy()
    return bisect_radius(rows, padded_coordinates(other[:, axes]), moves_to_diagonal(own, math.inf), at_least)


def _are_deaths_more_spread(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether the middle half of the deaths is at least as wide as that of the births."""
    ends = np.sort(np.concatenate([a, b]), axis=0)
    lower_quartiles = ends[len(ends) // 4]
    upper_quartiles = ends[3 * len(ends) // 4]
    births, deaths = upper_quartiles / 2 - lower_quartiles / 2  # Halves cannot overflow.
    return bool(deaths >= births)
