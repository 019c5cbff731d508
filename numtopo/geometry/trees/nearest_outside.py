"""Borůvka's rounds on points, for any search for the nearest point in another component."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from numtopo.geometry.trees.forest import Forest
from numtopo.geometry.trees.rounds_cpu import known_edges, stale_vertices

Search = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]


def span_by_searches(n: int, dtype: DTypeLike, search: Search, names: np.ndarray | None = None) -> Forest:
    """``search(component, queries, lengths, others)`` updates the last two at the vertices ``queries``.

    An answer holds until its two points are joined, and then still bounds the next from below, so
    few vertices have to search again. A search may leave just a bound, where it finds a shorter edge
    for the same component.
    """
    forest = Forest(n, dtype, names)
    # Each vertex starts as its own answer, which is stale, so that all search in the first round.
    nearest = np.zeros(n, dtype)
    others = np.arange(n)

    def find_edges(component: np.ndarray, edges: np.ndarray, lengths: np.ndarray) -> None:
        queries, largest = stale_vertices(component, nearest, others)
        search(component, queries, nearest, others)
        known_edges(component, largest, nearest, others, edges, lengths)

    forest.complete(find_edges)
    return forest
