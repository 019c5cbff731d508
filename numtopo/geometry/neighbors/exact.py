"""Exact nearest neighbours, from the distances of all pairs."""

import numpy as np

from numtopo.geometry.neighbors.lists_cpu import NOBODY, Neighbors, offer
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import blocks
from numtopo.geometry.tiles_cpu import STRIP_ROWS

_TERMS_PER_CALL = 1 << 34  # A fraction of a second, after which Ctrl-C is seen.
_LEAST_QUERIES_PER_CALL = 32 * STRIP_ROWS  # A strip or more for each thread.
_PAIR_COST = 16  # A root, a store and a comparison, in terms.


def nearest_among(queries: Space, references: Space, k: int) -> Neighbors:
    """Each query's ``k`` nearest references, nearest first and ties by row number.

    The two spaces of points share their float type and unit, as those of one call of ``point_spaces`` or
    two parts of one space do. The distances are in that unit. ``k`` is at most the number of references.
    """
    lists = empty_lists(len(queries.rows), k, queries.dtype)
    for block, some_queries in blocks(queries):
        asking = np.arange(len(some_queries.rows))
        their_lists = Neighbors(lists.rows[block], lists.distances[block])
        for names, some_references in blocks(references):
            offer_rows(some_queries, asking, some_references, np.arange(names.start, names.stop), their_lists)
    return lists


def empty_lists(n_queries: int, k: int, dtype: np.dtype) -> Neighbors:
    return Neighbors(np.full((n_queries, k), NOBODY), np.full((n_queries, k), np.inf, dtype))


def offer_rows(
    queries: Space, asking: np.ndarray, references: Space, names: np.ndarray, lists: Neighbors
) -> None:
    """Offer the ``references``, whose row numbers are the ascending ``names``, to the queries ``asking``."""
    if len(names) == 0:
        return
    pairs_per_call = _TERMS_PER_CALL // (queries.rows.shape[1] + _PAIR_COST)
    height = max(_LEAST_QUERIES_PER_CALL, pairs_per_call // len(names))
    for top in range(0, len(asking), height):
        some = asking[top : top + height]
        width = max(1, pairs_per_call // len(some))
        for left in range(0, len(names), width):
            columns = slice(left, left + width)
            offer(queries.rows, some, references.rows[columns], names[columns], queries.metric, lists)
