"""Exact distances between persistence diagrams."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.kernels.cpu.matchings import cheapest_matching, covering_radius, ordered_matching
from numtopo.limits import check_memory


def bottleneck_distance(a: ArrayLike, b: ArrayLike) -> float:
    """The least, over all matchings of two diagrams, of the greatest move in the maximum norm.

    Infinite bars are matched among themselves, and if their numbers differ the distance is infinite.
    """
    first, second, moves = _split(a, b)
    radius = float(moves.max(initial=0))
    # If each side's long bars can be matched, then both sides' can at once (Mendelsohn and Dulmage).
    for own, other in ((first, second), (second, first)):
        radius = covering_radius(own.T.copy(), other.T.copy(), radius)
    return radius


def wasserstein_distance(a: ArrayLike, b: ArrayLike, order: float = 1, ground: float = math.inf) -> float:
    """The least ``order``-norm of the moves of a matching, each measured in the ``ground``-norm.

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
    return _norm(np.append(moves, _finite_wasserstein(first, second, order, ground)), order)


def _finite_wasserstein(a: np.ndarray, b: np.ndarray, order: float, ground: float) -> float:
    from scipy.spatial.distance import cdist

    check_memory(32 * len(a) * len(b), f"Matching {len(a):,} bars with {len(b):,}", "Drop the shortest bars.")
    alone_a, alone_b = ((bars[:, 1] - bars[:, 0]) * 2 ** (1 / ground - 1) for bars in (a, b))
    distance = _norm(np.concatenate([alone_a, alone_b]), order)
    if distance == 0:
        return distance
    unit = math.ldexp(0.5, math.frexp(distance)[1])  # A power of two, against overflow in the ground norm.
    costs = unit * cdist(a / unit, b / unit, "minkowski", p=ground)
    match = ordered_matching if len({*a[:, 0], *b[:, 0]}) == 1 else cheapest_matching
    # The solver compares what matches save, and beside huge bars small savings round away. So costs are
    # capped above the best distance so far, which no optimal matching reaches, until that is tight.
    while (bound := distance) > 0:
        capped, capped_a, capped_b = (
            np.minimum(c / bound, 1 + 1 / order) ** order for c in (costs, alone_a, alone_b)
        )
        capped -= capped_a[:, None]
        capped -= capped_b
        held = match(capped)
        rows, columns = np.flatnonzero(held >= 0), held[held >= 0]
        distance = _norm(
            np.concatenate([costs[rows, columns], np.delete(alone_a, rows), np.delete(alone_b, columns)]),
            order,
        )
        if (distance / bound) ** order > 1e-3:
            break
    return distance


def _norm(values: np.ndarray, order: float) -> float:
    peak = float(values.max(initial=0))
    return peak * float(((values / peak) ** order).sum()) ** (1 / order) if 0 < peak < math.inf else peak


def _split(a: Any, b: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both diagrams' finite bars from the longest down, and the moves that match their infinite ones."""
    diagrams, moves = (_as_diagram(a, "a"), _as_diagram(b, "b")), [np.empty(0)]
    for kind in ((False, True), (True, False), (True, True)):
        first, second = (
            np.sort(np.nan_to_num(d[(np.isinf(d) == kind).all(axis=1)], posinf=0, neginf=0).sum(axis=1))
            for d in diagrams
        )
        moves.append(abs(first - second) if len(first) == len(second) else np.array([math.inf]))
    first, second = (d[np.isfinite(d).all(axis=1) & (d[:, 0] < d[:, 1])] for d in diagrams)
    first, second = (bars[np.lexsort((-bars[:, 1], bars[:, 0] - bars[:, 1]))] for bars in (first, second))
    return first, second, np.concatenate(moves)


def _as_diagram(bars: Any, name: str) -> np.ndarray:
    diagram = np.asarray(bars, float)
    if diagram.size and (diagram.ndim != 2 or diagram.shape[1] != 2):
        raise ValueError(
            f"{name} must have a row (birth, death) for each bar, not the shape {diagram.shape}."
        )
    diagram = diagram.reshape(-1, 2)
    if (
        wrong := ~(diagram[:, 0] <= diagram[:, 1]) | (diagram[:, 0] == np.inf) | (diagram[:, 1] == -np.inf)
    ).any():
        raise ValueError(
            f"Bar {wrong.argmax()} of {name}, {diagram[wrong.argmax()]}, is not born before it dies."
        )
    return diagram
