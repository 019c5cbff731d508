"""The steps of each formula on the CPU. The table at the end puts them together.

Totals and ``y`` are vectors, with a lane for each pair of rows. Every kernel takes the same steps in the same
order, so a distance has the same bits whether a tile or a k-d tree found it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.geometry import formulas
from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cpu import STRIP_ROWS, add, strip_function
from numtopo.runtime.jit import borrowing, inline
from numtopo.runtime.variants import by_class
from numtopo.runtime.vectors import fma, greater, lane_sum, load, narrow, smallest, sqrt, store, where
from numtopo.runtime.views import stack_vectors

# For RescaledEuclidean: a sum of squares below LEAST_SUM is taken again with the differences multiplied by
# RESCALING, and an infinite one with them divided by it.
LEAST_SUM = 2.0**-900
RESCALING = 2.0**600


@inline
def _add_square(total: Any, x: float, y: Any) -> Any:
    difference = y - x
    return fma(difference, difference, total)


@inline
def _add_magnitude(total: Any, x: float, y: Any) -> Any:
    return total + abs(y - x)


@inline
def _keep_largest_magnitude(total: Any, x: float, y: Any) -> Any:
    return greater(abs(y - x), total)


@inline
def _count_unequal(total: Any, x: float, y: Any) -> Any:
    return where(y != x, total + 1, total)


@inline
def _keep_greater(total: Any, other: Any) -> Any:
    return greater(total, other)


@inline
def _root_if_asked(total: Any, metric: formulas.SumOfSquares) -> Any:
    return sqrt(total) if metric.take_root else total


@inline
def _as_it_is(total: Any, metric: Formula) -> Any:
    return total


@inline
def _leave_block(x: ndarray, y: ndarray, block: ndarray) -> None:
    """The totals are the distances already."""


@borrowing
def rescaled_root(total: float, x: ndarray, i: int, y: ndarray, j: int) -> float:
    """The distance from ``x[i]`` to ``y[j]``, whose squared differences sum to ``total`` if that is in range."""
    if LEAST_SUM <= total < np.inf:
        return np.sqrt(total)
    factor = RESCALING if total < LEAST_SUM else 1 / RESCALING
    zero = narrow(x, 0)  # As a vector it rounds as the other sums do.
    rescaled = zero
    for feature in range(x.shape[1]):
        difference = (zero + x[i, feature] - y[j, feature]) * factor
        rescaled = fma(difference, difference, rescaled)
    return np.sqrt(smallest(rescaled)) / factor


@borrowing
def _take_rescaled_roots(x: ndarray, y: ndarray, block: ndarray) -> None:
    for i in range(len(x)):
        for j in range(len(y)):
            block[i, j] = rescaled_root(block[i, j], x, i, y, j)


@borrowing
def _divide_by_features(x: ndarray, y: ndarray, block: ndarray) -> None:
    zero = narrow(block, 0)
    for i in range(len(x)):
        for left in range(0, len(y), len(zero)):
            unequal = load(zero, block, (i, left), len(y) - left)
            store(unequal / x.shape[1], block, (i, left), len(y) - left)


@inline
def _count_ones(rows: ndarray, i: int) -> float:
    zero = narrow(rows, 0)
    ones = zero
    for start in range(0, rows.shape[1], len(zero)):
        ones = ones + load(zero, rows, (i, start), rows.shape[1] - start)
    return lane_sum(ones)


@borrowing
def _divide_by_unions(x: ndarray, y: ndarray, block: ndarray) -> None:
    """The ones of both rows and their unequal features together count each feature of the union twice."""
    zero = narrow(block, 0)
    ones_of_x = stack_vectors(zero, STRIP_ROWS)
    ones_of_y = stack_vectors(zero, 1)
    for i in range(len(x)):
        store(zero + _count_ones(x, i), ones_of_x, (i, 0))
    for left in range(0, len(y), len(zero)):
        width = min(len(zero), len(y) - left)
        for lane in range(width):
            ones_of_y[0, lane] = _count_ones(y, left + lane)
        for i in range(len(x)):
            unequal = load(zero, block, (i, left), width)
            ones = load(zero, ones_of_x, (i, 0)) + load(zero, ones_of_y, (0, 0), width)
            union = (ones + unequal) / 2
            store(unequal / greater(union, 1), block, (i, left), width)  # Two empty rows give 0 / 1.


class _Terms(NamedTuple):
    add_term: Any  # add_term(total, x, y) takes one feature into a total that starts at zero.
    strip: Any  # The register tile, with `add_term` in its inner loop.


def _terms(add_term: Any, merge: Any = add) -> _Terms:
    """``merge(total, other)`` joins the totals of two runs of features."""
    return _Terms(add_term, strip_function(add_term, merge))


class _Steps(NamedTuple):
    terms: _Terms

    # finish_total(total, metric) is the last step while a total is in a register.
    finish_total: Any = _as_it_is

    # finish_block(x, y, block) is a last step that needs the rows. It turns the stored totals of at most
    # STRIP_ROWS rows of x and all rows of y into distances. A k-d tree cannot take such a step.
    finish_block: Any = _leave_block


_SQUARES = _terms(_add_square)
_MAGNITUDES = _terms(_add_magnitude)

_STEPS: dict[type, _Steps] = {
    formulas.SumOfSquares: _Steps(_SQUARES, finish_total=_root_if_asked),
    formulas.RescaledEuclidean: _Steps(_SQUARES, finish_block=_take_rescaled_roots),
    formulas.SumOfMagnitudes: _Steps(_MAGNITUDES),
    formulas.LargestMagnitude: _Steps(_terms(_keep_largest_magnitude, merge=_keep_greater)),
    formulas.ShareOfUnequal: _Steps(_terms(_count_unequal), finish_block=_divide_by_features),
    formulas.UnequalOverUnion: _Steps(_SQUARES, finish_block=_divide_by_unions),
}

# In a kernel, `add_term_of(metric)` is the function `add_term` of that formula, and so on.
add_term_of = by_class({formula: steps.terms.add_term for formula, steps in _STEPS.items()})
strip_of = by_class({formula: steps.terms.strip for formula, steps in _STEPS.items()})
finish_total_of = by_class({formula: steps.finish_total for formula, steps in _STEPS.items()})
finish_block_of = by_class({formula: steps.finish_block for formula, steps in _STEPS.items()})
