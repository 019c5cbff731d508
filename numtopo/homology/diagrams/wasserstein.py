"""The Wasserstein distances between two persistence diagrams."""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.arithmetic import power_of_two_below
from numtopo.homology.diagrams.bottleneck import bottleneck_distance
from numtopo.homology.diagrams.moves import (
    match_infinite_bars,
    moves_between,
    moves_to_diagonal,
    padded_coordinates,
)
from numtopo.homology.diagrams.wasserstein_cpu import ALONE, Rule, Side, cheapest_matching, ordered_matching
from numtopo.runtime.limits import check_memory

_LARGEST = float(np.finfo(float).max)
_LEAST_UNIT = 1e-300  # Its reciprocal is finite.
_NO_COSTS = np.empty((0, 0))
_BLOCK_ENTRIES = 1 << 18
_WELL_RESOLVED = 0.01  # A total above this share of the greatest cost has lost no digit that matters.


def wasserstein_distance(a: ArrayLike, b: ArrayLike, order: float = 1, ground: float = math.inf) -> float:
    """The least ``order``-norm of the moves of a matching, each measured in the ``ground``-norm.

    A bar is matched with one of the other diagram or with the diagonal. Infinite bars are matched among
    themselves, and if their numbers differ the distance is infinite.

    Parameters
    ----------
    a, b : array-like of shape (n_bars, 2)
        A row (birth, death) for each bar, as ``result.diagrams[1]`` has.
    order : float
        The norm that sums up the moves, at least 1. Infinity gives the bottleneck distance.
    ground : float
        The norm of one move in the plane, at least 1.

    Returns
    -------
    float
        The distance, exact to rounding.

    Examples
    --------
    >>> import numtopo as nt
    >>> nt.wasserstein_distance([[0, 10], [2, 3]], [[1, 12]])
    2.5
    """
    for name, value in (("order", order), ("ground", ground)):
        if not (isinstance(value, numbers.Real) and float(value) >= 1):
            raise ValueError(f"{name} must be a number of at least 1, not {value!r}.")
    if order == math.inf:
        if ground != math.inf:
            raise ValueError("An infinite order is the bottleneck distance, which takes ground=inf only.")
        return bottleneck_distance(a, b)
    first, second, infinite_moves = match_infinite_bars(a, b)
    if np.isinf(infinite_moves).any():
        return math.inf
    finite_part = _finite_distance(first, second, float(order), float(ground))
    distance = _norm(np.append(infinite_moves, finite_part), order)
    if distance == math.inf:
        raise ValueError(
            "The distance exceeds 1.8e308, the largest float64. Divide the diagrams by a constant."
        )
    return distance


def _finite_distance(a: np.ndarray, b: np.ndarray, order: float, ground: float) -> float:
    a = a[np.lexsort(a.T)]
    b = b[np.lexsort(b.T)]
    alone_a = moves_to_diagonal(a, ground)
    alone_b = moves_to_diagonal(b, ground)
    distance = _norm(np.concatenate([alone_a, alone_b]), order)  # That of the empty matching.
    if not len(a) or not len(b):
        return distance
    if np.array_equal(a, b):
        return 0.0
    is_ordered = _share_an_end(a, b)
    has_rule = order in (1, 2) and ground in (1, 2, math.inf)  # The kernels compute these costs themselves.
    _check_size(len(a), len(b), is_ordered, has_rule)
    match = ordered_matching if is_ordered else cheapest_matching
    # Beside the cost of leaving a huge bar alone, small costs round away. So that cost is capped above the
    # best distance so far, which no optimal matching reaches, until the cap is tight.
    while distance > 0:
        bound = min(distance, _LARGEST)
        if has_rule:
            unit = power_of_two_below(max(bound, _LEAST_UNIT))  # It changes no digit.
            costs = _NO_COSTS
        else:
            unit = bound  # A high power of the costs stays in range only beside 1.
            costs = _cost_matrix(a, b, unit, order, ground)
        cap = (bound / unit) * (1 + 1 / order)
        with np.errstate(over="ignore"):
            capped_a = np.minimum(alone_a / unit, cap) ** order
            capped_b = np.minimum(alone_b / unit, cap) ** order
        partners = match(
            Side(padded_coordinates(a), capped_a, costs),
            Side(padded_coordinates(b), capped_b, costs.T.copy()),
            Rule(1 / unit, order, ground),
        )
        rows = np.flatnonzero(partners != ALONE)
        columns = partners[rows]
        matched = moves_between(a[rows], b[columns], ground)
        moves = np.concatenate([matched, np.delete(alone_a, rows), np.delete(alone_b, columns)])
        distance = min(distance, _norm(moves, order))
        greatest_cost = max(capped_a.max(), capped_b.max())
        if distance >= bound or (distance / unit) ** order > _WELL_RESOLVED * greatest_cost:
            break
    return distance


def _share_an_end(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether all bars have one birth, as components do, or one death."""
    same_birth, same_death = (np.concatenate([a, b]) == a[0]).all(axis=0)
    return bool(same_birth or same_death)


def _check_size(n: int, m: int, is_ordered: bool, has_rule: bool) -> None:
    bytes_per_pair = 0
    if is_ordered:
        bytes_per_pair += 1  # The table of steps.
    if not has_rule:
        bytes_per_pair += 16  # The costs and their transpose.
    check_memory(bytes_per_pair * n * m, f"Matching {n:,} bars with {m:,}", "Drop the shortest bars.")


def _cost_matrix(a: np.ndarray, b: np.ndarray, unit: float, order: float, ground: float) -> np.ndarray:
    costs = np.empty((len(a), len(b)))
    height = 1 + _BLOCK_ENTRIES // len(b)
    with np.errstate(over="ignore"):  # No optimal matching has such a move.
        for top in range(0, len(a), height):
            block = slice(top, top + height)
            costs[block] = (moves_between(a[block, None], b, ground) / unit) ** order
    return costs


def _norm(values: np.ndarray, order: float) -> float:
    """The ``order``-norm, with no power that could overflow."""
    peak = float(values.max(initial=0))
    if not 0 < peak < math.inf:
        return peak
    total = float(((values / peak) ** order).sum())
    return peak * total ** (1 / order)
