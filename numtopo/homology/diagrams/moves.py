"""How far a matching of two diagrams moves a bar: onto a bar of the other, or onto the diagonal."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from numtopo.homology.diagrams.bars import as_diagram

PADDING = 32  # Spare entries, so that a kernel's vector may start at the last bar.


class FiniteBars(NamedTuple):
    """What is left to match of two diagrams, once their infinite bars are matched among themselves."""

    first: np.ndarray  # The finite bars of positive length.
    second: np.ndarray
    infinite_moves: np.ndarray  # The moves of the infinite bars. Infinite if one has no partner.


def match_infinite_bars(a: ArrayLike, b: ArrayLike) -> FiniteBars:
    """Check two diagrams, and match their infinite bars."""
    first, first_ends = _split(as_diagram(a, "a"))
    second, second_ends = _split(as_diagram(b, "b"))
    moves = []
    for own, other in zip(first_ends, second_ends, strict=True):
        if len(own) == len(other):
            moves.append(abs(own - other))  # On a line, the best matching keeps the order.
        else:
            moves.append(np.array([math.inf]))
    return FiniteBars(first, second, np.concatenate(moves))


def _split(diagram: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The finite bars of positive length, and for each of the three kinds of infinite bar their sorted ends."""
    births, deaths = diagram.T
    is_born = np.isfinite(births)
    dies = np.isfinite(deaths)
    ends = [
        np.sort(births[is_born & ~dies]),
        np.sort(deaths[dies & ~is_born]),
        np.zeros(np.count_nonzero(~is_born & ~dies)),  # Whole lines, which are all alike.
    ]
    return diagram.compress(is_born & dies & (births < deaths), axis=0), ends


def moves_between(a: np.ndarray, b: np.ndarray, ground: float) -> np.ndarray:
    """The ``ground``-norms of the differences of bars, with no power that could overflow or vanish."""
    with np.errstate(over="ignore"):
        births = abs(a[..., 0] - b[..., 0])
        deaths = abs(a[..., 1] - b[..., 1])
        if ground == 1:
            return births + deaths
        larger = np.maximum(births, deaths)
        if ground == math.inf:
            return larger
        smaller = np.minimum(births, deaths)
        ratios = np.divide(smaller, larger, out=np.ones_like(larger), where=smaller != larger)
        return larger * (1 + ratios**ground) ** (1 / ground)


def moves_to_diagonal(bars: np.ndarray, ground: float) -> np.ndarray:
    """Each bar's distance from the diagonal in the ``ground``-norm, also where its length overflows."""
    births, deaths = bars.T
    factor = 2 ** (1 / ground - 1)
    with np.errstate(over="ignore"):
        lengths = deaths - births
        return np.where(np.isinf(lengths), deaths * factor - births * factor, lengths * factor)


def padded_coordinates(bars: np.ndarray) -> np.ndarray:
    """A row for each coordinate, with the spare entries that the kernels read."""
    rows = np.zeros((2, len(bars) + PADDING))
    rows[:, : len(bars)] = bars.T
    return rows
