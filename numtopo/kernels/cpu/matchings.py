"""Matchings of two diagrams' bars by shortest augmenting paths. Any bar may take the diagonal instead.

A search keeps, for each bar of the second diagram, its ``slack`` and the bar that it is reached from.
NaN marks the bars that it has been to, and the padding.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from numtopo.kernels.cpu.signals import check_signals
from numtopo.kernels.cpu.simd import bits, greater, lesser, load, lowest_bit, narrow, smallest, store, where
from numtopo.kernels.jit import inline, kernel

_SLACK, _VIA, _TAKEN = range(3)
_PADDING = 8


@inline
def _restart(search: ndarray, m: int) -> None:
    for j in range(search.shape[1]):
        search[_SLACK, j] = np.inf if j < m else np.nan


@inline
def _offer(search: ndarray, j: int, costs: Any, i: int, least: Any) -> Any:
    slack = load(costs, search, (_SLACK, j))
    store(where(costs < slack, i, load(costs, search, (_VIA, j))), search, (_VIA, j))
    return lesser(store(lesser(costs, slack), search, (_SLACK, j)), least)


@inline
def _next_bar(search: ndarray, m: int, bound: float) -> int:
    """A bar whose slack is within ``bound``, and a free one if there is such."""
    zero, found = narrow(search, 0), -1
    for j in range(0, m, len(zero)):
        within = bits(load(zero, search, (_SLACK, j)) <= bound)
        free = within & bits(load(zero, search, (_TAKEN, j)) == 0)
        if free:
            return j + lowest_bit(free)
        found = j + lowest_bit(within) if within and found < 0 else found
    return found


@inline
def _augment(search: ndarray, j: int, held: ndarray, partner: ndarray) -> None:
    while j >= 0:
        partner[j] = i = int(search[_VIA, j])
        search[_TAKEN, j] = 1
        held[i], j = j, held[i]


@kernel
def covering_radius(a: ndarray, b: ndarray, radius: float) -> float:
    """The least radius, from ``radius`` up, within which each bar of ``a`` has a bar of ``b`` or the diagonal.

    Both have a row of births and a row of deaths, and ``a`` goes from its longest bar down.
    """
    m, far = b.shape[1], narrow(b, np.inf)
    search, partner, held = np.zeros((3, m + _PADDING)), np.full(m, -1), np.full(a.shape[1], -1)
    for root in range(a.shape[1]):
        if (a[1, root] - a[0, root]) / 2 <= radius:
            break
        check_signals()
        _restart(search, m)
        i = root
        while True:
            least = far
            for j in range(0, m, len(far)):
                costs = greater(
                    abs(load(far, b, (0, j), m - j) - a[0, i]), abs(load(far, b, (1, j), m - j) - a[1, i])
                )
                least = _offer(search, j, costs, i, least)
            to_diagonal = (a[1, root] - a[0, root]) / 2  # No bar on the way is shorter.
            radius = max(radius, min(smallest(least), to_diagonal))
            if to_diagonal <= radius:
                break
            j = _next_bar(search, m, radius)
            if partner[j] < 0:
                _augment(search, j, held, partner)
                break
            i, search[_SLACK, j] = partner[j], np.nan
    return radius


@kernel
def cheapest_matching(costs: ndarray) -> ndarray:
    """The column for each row, or −1 at no cost, with the least sum of ``costs`` and no column twice."""
    (n, m), far = costs.shape, narrow(costs, np.inf)
    search, partner, held = np.zeros((3, m + _PADDING)), np.full(m, -1), np.full(n, -1)
    prices, seen, seen_at = np.zeros(m + _PADDING), np.empty(m, np.int64), np.empty(m)
    for root in range(n):
        check_signals()
        _restart(search, m)
        # `offset` is the length of the path to row i, less what that row pays now.
        i, offset, n_seen, j = root, 0.0, 0, -1
        leaver, length = root, 0.0  # The best path that ends with a row left alone.
        while True:
            least = far
            for j in range(0, m, len(far)):
                least = _offer(
                    search, j, load(far, costs, (i, j), m - j) + load(far, prices, j) + offset, i, least
                )
            if length <= smallest(least):
                j, held[leaver] = held[leaver], -1
                break
            j = _next_bar(search, m, smallest(least))
            if partner[j] < 0:
                length = smallest(least)
                break
            seen[n_seen], seen_at[n_seen], n_seen = j, smallest(least), n_seen + 1
            i, search[_SLACK, j] = partner[j], np.nan
            offset = smallest(least) - costs[i, j] - prices[j]
            leaver, length = (i, offset) if offset < length else (leaver, length)
        for k in range(n_seen):
            prices[seen[k]] += max(0.0, length - seen_at[k])
        _augment(search, j, held, partner)
    return held


@kernel
def ordered_matching(costs: ndarray) -> ndarray:
    """``cheapest_matching`` for sorted bars that are all born together, whose matches need not cross."""
    n, m = costs.shape
    best, held = np.zeros((n + 1, m + 1)), np.full(n, -1)
    for i in range(n):
        for j in range(m):
            best[i + 1, j + 1] = min(best[i, j + 1], best[i, j] + costs[i, j], best[i + 1, j])
    while n and m:
        if best[n, m] == best[n - 1, m]:
            n -= 1
        elif best[n, m] == best[n, m - 1]:
            m -= 1
        else:
            n, m = n - 1, m - 1
            held[n] = m
    return held
