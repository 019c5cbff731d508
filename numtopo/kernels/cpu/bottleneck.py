"""One side of the bottleneck distance, by augmenting paths and without a matrix of costs."""

import numpy as np
from numpy import ndarray

from numtopo.kernels.cpu.signals import check_signals
from numtopo.kernels.jit import kernel


@kernel
def covering_radius(a: ndarray, b: ndarray, radius: float) -> float:
    """The least radius, from ``radius`` up, within which each bar of ``a`` has a bar of ``b`` or the diagonal.

    Both have a row of births and a row of deaths, and ``a`` goes from its longest bar down.
    """
    m = b.shape[1]
    partner, via, slack = np.full(m, -1), np.empty(m, np.int64), np.empty(m)
    held = np.full(a.shape[1], -1)  # The bar of b that each bar of a has.
    for root in range(a.shape[1]):
        if (a[1, root] - a[0, root]) / 2 <= radius:
            break
        check_signals()
        for j in range(m):
            slack[j] = np.inf
        i = shortest = root
        while True:
            if a[1, i] - a[0, i] < a[1, shortest] - a[0, shortest]:
                shortest = i
            # The next bar of b: a free one within the radius, or else the nearest. NaN marks those seen.
            for j in range(m):
                cost = max(abs(a[0, i] - b[0, j]), abs(a[1, i] - b[1, j]))
                via[j], slack[j] = (i, cost) if cost < slack[j] else (via[j], slack[j])
            nearest, cost = -1, np.inf
            for j in range(m):
                if slack[j] < cost:
                    nearest, cost = j, slack[j]
                if slack[j] <= radius and partner[j] < 0:
                    nearest, cost = j, slack[j]
                    break
            to_diagonal = (a[1, shortest] - a[0, shortest]) / 2
            radius = max(radius, min(cost, to_diagonal))
            if to_diagonal <= radius:
                nearest, held[shortest] = held[shortest], -1
                break
            if partner[nearest] < 0:
                break
            i, slack[nearest] = partner[nearest], np.nan
        while nearest >= 0:
            partner[nearest] = i = via[nearest]
            held[i], nearest = nearest, held[i]
    return radius
