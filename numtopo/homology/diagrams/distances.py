"""Exact distances between persistence diagrams."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.arithmetic import power_of_two_below
from numtopo.homology.diagrams.bars import as_diagram
from numtopo.homology.diagrams.bottleneck_cpu import covering_radius
from numtopo.homology.diagrams.matchings_cpu import (
    ALONE,
    PADDING,
    Rule,
    Side,
    cheapest_matching,
    ordered_matching,
)
from numtopo.runtime.limits import check_memory

_LARGEST = float(np.finfo(float).max)
_LEAST_UNIT = 1e-300  # Its reciprocal is finite.
_NO_COSTS = np.empty((0, 0))
_BLOCK_ENTRIES = 1 << 18


def bottleneck_distance(a: ArrayLike, b: ArrayLike) -> float:
    """The least, over all matchings of two diagrams, of the greatest move in the maximum norm.

    Each of ``a`` and ``b`` has a row (birth, death) for each bar, as ``result.diagrams[1]`` has.
    Infinite bars are matched among themselves, and if their numbers differ the distance is infinite.
    """
    first, second, moves = _split(a, b)
    radius = float(moves.max(initial=0))
    if radius == math.inf:
        return radius
    axis = _wider_axis(first, second)
    first, second = (bars[bars[:, axis].argsort()] for bars in (first, second))
    axes = [axis, 1 - axis]
    # If each side's long bars can be matched, then both sides' can at once (Mendelsohn and Dulmage).
    for own, other in ((first, second), (second, first)):
        rows = own[:, axes].T.copy()
        radius = covering_radius(rows, _padded(other[:, axes]), _to_diagonal(own, math.inf), radius)
    return radius


def wasserstein_distance(a: ArrayLike, b: ArrayLike, order: float = 1, ground: float = math.inf) -> float:
    """The least ``order``-norm of the moves of a matching, each measured in the ``ground``-norm.

    Each of ``a`` and ``b`` has a row (birth, death) for each bar, as ``result.diagrams[1]`` has.
    Infinite bars are matched among themselves, and if their numbers differ the distance is infinite.
    """
    for name, value in (("order", order), ("ground", ground)):
        if not (isinstance(value, numbers.Real) and float(value) >= 1):
            raise ValueError(f"{name} must be a number of at least 1, not {value!r}.")
    if order == math.inf:
        if ground != math.inf:
            raise ValueError("An infinite order is the bottleneck distance, which takes ground=inf only.")
        return bottleneck_distance(a, b)
    first, second, moves = _split(a, b)
    if np.isinf(moves).any():
        return math.inf
    distance = _norm(np.append(moves, _finite_wasserstein(first, second, float(order), float(ground))), order)
    if distance == math.inf:
        raise ValueError(
            "The distance exceeds 1.8e308, the largest float64. Divide the diagrams by a constant."
        )
    return distance


def _finite_wasserstein(a: np.ndarray, b: np.ndarray, order: float, ground: float) -> float:
    a, b = (bars[np.lexsort(bars.T)] for bars in (a, b))
    alone_a = _to_diagonal(a, ground)
    alone_b = _to_diagonal(b, ground)
    distance = _norm(np.concatenate([alone_a, alone_b]), order)
    if not len(a) or not len(b):
        return distance
    if np.array_equal(a, b):
        return 0.0
    is_ordered = (np.concatenate([a, b]) == a[0]).all(axis=0).any()
    match = ordered_matching if is_ordered else cheapest_matching
    has_rule = order in (1, 2) and ground in (1, 2, math.inf)
    bytes_per_pair = (1 if is_ordered else 0) + (0 if has_rule else 16)
    check_memory(
        bytes_per_pair * len(a) * len(b),
        f"Matching {len(a):,} bars with {len(b):,}",
        "Drop the shortest bars.",
    )
    # Beside the cost of leaving a huge bar alone, small costs round away. So that cost is capped above the
    # best distance so far, which no optimal matching reaches, until the cap is tight.
    while distance > 0:
        bound = min(distance, _LARGEST)
        # A power of two changes no digit, but a high power of the costs stays in range only beside 1.
        unit = power_of_two_below(max(bound, _LEAST_UNIT)) if has_rule else bound
        cap = (bound / unit) * (1 + 1 / order)
        with np.errstate(over="ignore"):
            capped_a, capped_b = (np.minimum(alone / unit, cap) ** order for alone in (alone_a, alone_b))
        costs = _NO_COSTS if has_rule else _cost_matrix(a, b, unit, order, ground)
        partners = match(
            Side(_padded(a), capped_a, costs),
            Side(_padded(b), capped_b, costs.T.copy()),
            Rule(1 / unit, order, ground),
        )
        rows = np.flatnonzero(partners != ALONE)
        columns = partners[rows]
        moves = [_moves(a[rows], b[columns], ground), np.delete(alone_a, rows), np.delete(alone_b, columns)]
        distance = min(distance, _norm(np.concatenate(moves), order))
        if distance >= bound or (distance / unit) ** order > 0.01 * max(capped_a.max(), capped_b.max()):
            break
    return distance


def _cost_matrix(a: np.ndarray, b: np.ndarray, unit: float, order: float, ground: float) -> np.ndarray:
    costs = np.empty((len(a), len(b)))
    height = 1 + _BLOCK_ENTRIES // len(b)
    with np.errstate(over="ignore"):  # No optimal matching has such a move.
        for top in range(0, len(a), height):
            costs[top : top + height] = (_moves(a[top : top + height, None], b, ground) / unit) ** order
    return costs


def _moves(a: np.ndarray, b: np.ndarray, ground: float) -> np.ndarray:
    """The ``ground``-norms of the differences of bars, with no power that could overflow or vanish."""
    with np.errstate(over="ignore"):
        births = abs(a[..., 0] - b[..., 0])
        deaths = abs(a[..., 1] - b[..., 1])
        larger = np.maximum(births, deaths)
        if ground == math.inf:
            return larger
        if ground == 1:
            return births + deaths
        ratios = np.divide(
            np.minimum(births, deaths), larger, out=np.ones_like(larger), where=births != deaths
        )
        return larger * (1 + ratios**ground) ** (1 / ground)


def _to_diagonal(bars: np.ndarray, ground: float) -> np.ndarray:
    """Each bar's distance from the diagonal, also where its length overflows."""
    births, deaths = bars.T
    factor = 2 ** (1 / ground - 1)
    with np.errstate(over="ignore"):
        lengths = deaths - births
        return np.where(np.isinf(lengths), deaths * factor - births * factor, lengths * factor)


def _padded(bars: np.ndarray) -> np.ndarray:
    """A row for each coordinate, with the spare entries that the kernels read."""
    rows = np.zeros((2, len(bars) + PADDING))
    rows[:, : len(bars)] = bars.T
    return rows


def _wider_axis(a: np.ndarray, b: np.ndarray) -> int:
    """0 if the middle half of the births is more spread than that of the deaths, and otherwise 1."""
    ends = np.sort(np.concatenate([a, b]), axis=0)
    if not len(ends):
        return 1
    births, deaths = ends[3 * len(ends) // 4] / 2 - ends[len(ends) // 4] / 2
    return 0 if births > deaths else 1


def _norm(values: np.ndarray, order: float) -> float:
    peak = float(values.max(initial=0))
    return peak * float(((values / peak) ** order).sum()) ** (1 / order) if 0 < peak < math.inf else peak


def _split(a: Any, b: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both diagrams' finite bars of positive length, and the moves that match their infinite ones."""
    diagrams, moves = (as_diagram(a, "a"), as_diagram(b, "b")), [np.empty(0)]
    for kind in ((False, True), (True, False), (True, True)):
        first, second = (
            np.sort(np.nan_to_num(d[(np.isinf(d) == kind).all(axis=1)], posinf=0, neginf=0).sum(axis=1))
            for d in diagrams
        )
        moves.append(abs(first - second) if len(first) == len(second) else np.array([math.inf]))
    first, second = (d[np.isfinite(d).all(axis=1) & (d[:, 0] < d[:, 1])] for d in diagrams)
    return first, second, np.concatenate(moves)
