"""Exact nearest neighbours, from the distances of all pairs."""

import numpy as np

from numtopo.geometry.neighbors.lists_cpu import NOBODY, Neighbors, offer, offer_matrix
from numtopo.geometry.neighbors.sparse_rows import offer_sparse
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import block_slices, blocks, entries_per_row
from numtopo.geometry.tiles_cpu import STRIP_ROWS
from numtopo.runtime.threads import get_threads
from numtopo.validation import is_sparse

_TERMS_PER_CALL = 1 << 33  # A fraction of a second, after which Ctrl-C is seen.
_PAIR_COST = 16  # A root, a store and a comparison, in terms.


def nearest_among(queries: Space, references: Space, k: int) -> Neighbors:
    """Each query's ``k`` nearest references, nearest first and ties by row number.

    The two spaces of points share their float type and unit, as those of one call of ``point_spaces`` or
    two parts of one space do. The distances are in that unit. ``k`` is at most the number of references.
    """
    lists = empty_lists(queries.rows.shape[0], k, queries.dtype)
    names = np.arange(references.rows.shape[0])
    for block, some_queries in blocks(queries):
        asking = np.arange(block.stop - block.start)
        offer_rows(some_queries, asking, references, names, _part(lists, block))
    return lists


def nearest_in_matrix(matrix: np.ndarray, k: int) -> Neighbors:
    """The columns of each row's ``k`` least entries, and those entries."""
    lists = empty_lists(len(matrix), k, matrix.dtype)
    names = np.arange(matrix.shape[1])
    for block in block_slices(matrix):
        offer_matrix(matrix[block], names, _part(lists, block))
    return lists


def nearest_by_sorting(space: Space, k: int) -> Neighbors:
    """As ``nearest_among(space, space, k)``, for lists so long that sorting all distances beats inserting."""
    n = len(space.rows)
    lists = empty_lists(n, k, space.dtype)
    for block in block_slices(space.rows, at_most=STRIP_ROWS):
        distances = np.empty((block.stop - block.start, n), space.dtype)
        for columns in block_slices(space.rows):
            distances[:, columns] = space.fill(
                np.empty_like(distances[:, columns]), block.start, columns.start
            )
        lists.rows[block] = distances.argsort(kind="stable")[:, :k]
        lists.distances[block] = np.take_along_axis(distances, lists.rows[block], axis=1)
    return lists


def empty_lists(n_queries: int, k: int, dtype: np.dtype) -> Neighbors:
    """Lists that any ``k`` rows will fill."""
    return Neighbors(np.full((n_queries, k), NOBODY), np.full((n_queries, k), np.inf, dtype))


def _part(lists: Neighbors, block: slice) -> Neighbors:
    return Neighbors(lists.rows[block], lists.distances[block])


def pair_cost(space: Space) -> int:
    """The work of offering one row to another, in terms of the tile."""
    return entries_per_row(space.rows) + _PAIR_COST


def offer_rows(
    queries: Space, asking: np.ndarray, references: Space, names: np.ndarray, lists: Neighbors
) -> None:
    """Offer the ``references``, whose row numbers are the ascending ``names``, to the queries ``asking``.

    ``queries`` are in memory, and have one of the ``lists`` each.
    """
    offer_block = offer_sparse if is_sparse(queries.rows) else offer
    pairs_per_call = _TERMS_PER_CALL // (pair_cost(queries) + lists.rows.shape[1])
    for block, part in blocks(references):
        their_names = names[block]
        height = max(2 * get_threads() * STRIP_ROWS, pairs_per_call // len(their_names))
        for top in range(0, len(asking), height):
            offer_block(
                queries.rows, asking[top : top + height], part.rows, their_names, queries.metric, lists
            )


def without_self(lists: Neighbors, own_rows: np.ndarray) -> Neighbors:
    """Shorten each list by its query's own row or, where copies of the query crowded that out, by its last."""
    rows = lists.rows[:, 1:].copy()
    distances = lists.distances[:, 1:].copy()
    tied = np.flatnonzero(lists.rows[:, 0] != own_rows)  # An earlier row is at distance zero too.
    is_other = lists.rows[tied] != own_rows[tied, None]
    is_other[is_other.all(axis=1), -1] = False
    rows[tied] = lists.rows[tied][is_other].reshape(-1, rows.shape[1])
    distances[tied] = lists.distances[tied][is_other].reshape(-1, rows.shape[1])
    return Neighbors(rows, distances)
