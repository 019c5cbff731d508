"""The cheapest matching of two diagrams' bars, where any bar may be left alone at a cost of its own."""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.homology.diagrams.moves import PADDING
from numtopo.runtime.jit import borrowing, helper, inline, kernel
from numtopo.runtime.signals import check_signals
from numtopo.runtime.vectors import (
    bits,
    greater,
    lesser,
    load,
    lowest_bit,
    narrow,
    smallest,
    sqrt,
    store,
    where,
)

ALONE = -1  # The partner of a bar that goes to the diagonal.

_FIRST_STEP = 0.1  # Both relative to the greatest cost of being alone.
_LAST_STEP = 2.0**-49  # A smaller one might round away.
_SHRINKAGE = 4  # Of the step, from round to round.
_TOLERANCE = 1e-13  # Relative to the total cost.
_BIDS_PER_CHECK = 4096
_MATCH, _SKIP_ROW, _SKIP_COLUMN = range(3)


class Side(NamedTuple):
    """One of the two diagrams."""

    bars: ndarray  # A row of births and a row of deaths, padded.
    alone: ndarray  # The cost of leaving each bar alone.
    costs: ndarray  # A row for each bar, with its cost with each of the other side's. Empty if `Rule` gives them.


class Rule(NamedTuple):
    """A match costs ``(scale * move) ** order``, with the move measured in the ``ground``-norm."""

    scale: float
    order: float  # 1 or 2.
    ground: float  # 1, 2 or infinity.


@inline
def _costs(own: Side, i: int, other: Side, j: int, rule: Rule) -> Any:
    """The costs of matching bar i with a vector of the other side's bars, from j on."""
    zero = narrow(own.alone, 0)
    if len(own.costs):
        return load(zero, own.costs, (i, j), len(other.alone) - j)
    births = abs(load(zero, other.bars, (0, j)) - own.bars[0, i])
    deaths = abs(load(zero, other.bars, (1, j)) - own.bars[1, i])
    if rule.ground == 2:
        births = births * rule.scale
        deaths = deaths * rule.scale
        squares = births * births + deaths * deaths
        return squares if rule.order == 2 else sqrt(squares)
    moves = births + deaths if rule.ground == 1 else greater(births, deaths)
    moves = moves * rule.scale
    return moves * moves if rule.order == 2 else moves


@borrowing
def _two_cheapest(
    own: Side, i: int, other: Side, rule: Rule, prices: ndarray, lanes: ndarray
) -> tuple[int, float, float]:
    """The cheapest partner for bar i with ``prices`` added, its total, and the second cheapest total.

    ``lanes`` is scratch space, through which single lanes of a vector are read and written.
    """
    far = narrow(prices, np.inf)
    best = far  # Each lane keeps its two cheapest totals, and the start of the vector that held the best.
    second = far
    starts = far
    for j in range(0, len(other.alone), len(far)):
        totals = _costs(own, i, other, j, rule) + load(far, prices, j)
        second = lesser(greater(best, totals), second)
        starts = where(totals < best, j, starts)
        best = lesser(totals, best)
    cheapest = smallest(best)
    if cheapest == np.inf:
        return ALONE, cheapest, cheapest
    lane = lowest_bit(bits(best == cheapest))
    store(starts, lanes, 0)
    partner = int(lanes[lane]) + lane
    # The runner-up is the best of another lane, or the second of any.
    store(best, lanes, 0)
    lanes[lane] = np.inf
    return partner, cheapest, smallest(lesser(load(far, lanes, 0), second))


class _Market(NamedTuple):
    """The state of one side in the auction."""

    partners: ndarray  # For each bar, one of the other side's or ALONE.
    # What the other side pays on top of a match's cost: at least minus the cost of being alone. Padded.
    prices: ndarray


@helper
def _open_market(side: Side) -> _Market:
    prices = np.full(len(side.alone) + PADDING, np.inf)
    for i, cost in enumerate(side.alone):
        prices[i] = -cost
    return _Market(np.full(len(side.alone), ALONE), prices)


@helper
def _bid(own: Side, other: Side, rule: Rule, bidders: _Market, goods: _Market, step: float) -> None:
    """Let each unmatched bar whose price is above its least bid, until it has a partner or is best alone."""
    lanes = np.empty(PADDING)
    n_bids = 0
    for first in range(len(own.alone)):
        i = first  # And then each bar that the last bid displaced.
        while i != ALONE and bidders.partners[i] == ALONE and bidders.prices[i] > -own.alone[i]:
            if n_bids % _BIDS_PER_CHECK == 0:
                check_signals()
            n_bids += 1
            j, cheapest, second = _two_cheapest(own, i, other, rule, goods.prices, lanes)
            if cheapest + step >= own.alone[i]:
                bidders.prices[i] = -own.alone[i]
                break
            paid = min(second + step, own.alone[i])
            goods.prices[j] += paid - cheapest
            bidders.prices[i] = -paid
            outbid = goods.partners[j]
            bidders.partners[i] = j
            goods.partners[j] = i
            if outbid != ALONE:
                bidders.partners[outbid] = ALONE
                bidders.prices[outbid] = np.inf
            i = outbid


@kernel
def cheapest_matching(a: Side, b: Side, rule: Rule) -> ndarray:
    """The bar of ``b`` for each bar of ``a``, or ``ALONE``, by Bertsekas's auction. The arguments are only read.

    Each round ends with every bar within ``step`` of its best choice at the going prices, so the total is
    within that much a bar of the least. The step shrinks until this is a rounding error.
    """
    first = _open_market(a)
    second = _open_market(b)
    n = len(a.alone)
    m = len(b.alone)
    greatest = max(a.alone.max(), b.alone.max())
    step = _FIRST_STEP * greatest
    while True:
        first.partners.fill(ALONE)
        second.partners.fill(ALONE)
        first.prices.fill(np.inf)
        _bid(a, b, rule, first, second, step)
        # Bars that nobody wants at their price from the last round bid in turn, or lower it.
        _bid(b, a, rule, second, first, step)
        total = -first.prices[:n].sum() - second.prices[:m].sum()
        excess = step * min(n, m)  # At most so far above the least total.
        if step <= _LAST_STEP * greatest or excess <= _TOLERANCE * total:
            return first.partners
        step = max(step / _SHRINKAGE, _LAST_STEP * greatest)


@kernel
def ordered_matching(a: Side, b: Side, rule: Rule) -> ndarray:
    """``cheapest_matching`` for sorted bars with one birth or one death, whose matches need not cross.

    This is the dynamic programme of sequence alignment, with a bar of ``a`` for each row of the table.
    """
    n = len(a.alone)
    m = len(b.alone)
    last_steps = np.empty((n, m), np.uint8)
    costs = np.empty(m + PADDING)
    # best[j] is the least cost of the bars of `a` so far together with the first j of `b`.
    best = np.zeros(m + 1)
    for j in range(m):
        best[j + 1] = best[j] + b.alone[j]
    for i in range(n):
        check_signals()
        for j in range(0, m, len(narrow(costs, 0))):
            store(_costs(a, i, b, j, rule), costs, j)
        without_both = best[0]
        least = best[0] + a.alone[i]
        best[0] = least
        for j in range(m):
            matched = without_both + costs[j]
            without_both = best[j + 1]
            row_alone = without_both + a.alone[i]
            column_alone = least + b.alone[j]
            least = min(min(matched, row_alone), column_alone)
            best[j + 1] = least
            if least == matched:
                step = _MATCH
            elif least == row_alone:
                step = _SKIP_ROW
            else:
                step = _SKIP_COLUMN
            last_steps[i, j] = step
    partners = np.full(n, ALONE)
    i = n - 1
    j = m - 1
    while i >= 0 and j >= 0:  # Back along the steps that led to the least total.
        if last_steps[i, j] == _SKIP_ROW:
            i -= 1
        elif last_steps[i, j] == _SKIP_COLUMN:
            j -= 1
        else:
            partners[i] = j
            i -= 1
            j -= 1
    return partners
