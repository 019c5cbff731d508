"""Each row's nearest other rows, by the method that suits the data."""

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.metrics import METRICS
from numtopo.geometry.neighbors.by_clusters import nearest_by_clusters
from numtopo.geometry.neighbors.by_tree import nearest_by_tree
from numtopo.geometry.neighbors.exact import (
    nearest_among,
    nearest_by_sorting,
    nearest_in_matrix,
    pair_cost,
    without_self,
)
from numtopo.geometry.neighbors.lists_cpu import Neighbors
from numtopo.geometry.neighbors.recall import sample_size
from numtopo.geometry.neighbors.sparse_rows import kept_sparse
from numtopo.geometry.space import Space, as_space
from numtopo.geometry.streaming import streamed_space
from numtopo.runtime.limits import check_memory
from numtopo.validation import check_integer, check_number, is_sparse

_EXACT_UP_TO_ROWS = 10_000
_EXACT_UP_TO_TERMS = 6e10  # All pairs of 30,000 rows with 50 features.
_TREE_BEATS_CLUSTERS_UP_TO_FEATURES = 6
_TREE_FROM_ROWS_PER_NEIGHBOR = 20
_SORTING_COST = 200  # For each distance, in the unit in which filling a list of k rows costs k².


def nearest_neighbors(
    X: ArrayLike,
    k: int = 15,
    metric: str = "euclidean",
    *,
    recall: float = 0.95,
    random_state: int | None = 0,
) -> Neighbors:
    """Each row's ``k`` nearest other rows: exact where that is fast, and otherwise at a checked recall.

    The result is exact for up to 10,000 rows, for up to 30,000 rows with at most 50 columns, and for a
    precomputed matrix. So it is for up to 6 columns, except in the Hamming and Jaccard metrics.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        A row for each point, or the matrix of their distances. A large memory-mapped or sparse table is
        never made dense as a whole.
    k : int, default 15
        The number of neighbours, from 1 to n − 1.
    metric : str, default "euclidean"
        Any metric of ``pairwise_distances``, or "precomputed".
    recall : float, default 0.95
        The least share of the true neighbours to find, on average over the rows. The search is made as
        wide as it takes for a random sample of rows to exceed this by three standard errors. 1 means exact.
    random_state : int or None, default 0
        Seeds an approximate search. One seed gives one result, on any number of threads.

    Returns
    -------
    rows : ndarray of shape (n, k)
        The neighbours' row numbers, nearest first, and ties by row number. A row never lists itself.
    distances : ndarray of shape (n, k)
        The true distances to those rows.

    Examples
    --------
    >>> import numtopo as nt
    >>> rows, distances = nt.nearest_neighbors([[0.0], [1.0], [3.0], [7.0]], k=2)
    >>> rows.tolist()
    [[1, 2], [0, 2], [1, 0], [2, 1]]
    >>> distances[3].tolist()
    [4.0, 6.0]
    """
    k = check_integer("k", k, 1)
    if check_number("recall", recall, positive=True) > 1:
        raise ValueError(f"recall is a share, so it must be at most 1, not {recall!r}.")
    rng = np.random.default_rng(random_state)
    is_in_memory = isinstance(X, np.ndarray) and not isinstance(X, np.memmap)  # Then it is prepared once.
    space = as_space(X, metric) if is_in_memory else kept_sparse(streamed_space(X, metric))
    n = space.rows.shape[0]
    if k >= n:
        raise ValueError(f"k must be below the number of rows, which is {n}, not {k}. Lower k.")
    check_memory(
        2 * n * (k + 1) * (8 + space.dtype.itemsize), f"Listing {k} neighbours of {n} rows", "Lower k."
    )
    rows, distances = without_self(_search(space, k + 1, metric, float(recall), rng), np.arange(n))
    return Neighbors(rows, space.in_true_units(distances))


def _search(space: Space, k: int, metric: str, recall: float, rng: np.random.Generator) -> Neighbors:
    """Each row's ``k`` nearest rows, among which it counts itself."""
    n, n_features = space.rows.shape
    if k * k > _SORTING_COST * n and not is_sparse(space.rows):
        return nearest_by_sorting(space, k)
    if space.is_precomputed:
        return nearest_in_matrix(space.rows, k)
    is_small = n <= _EXACT_UP_TO_ROWS or n * n * pair_cost(space) <= _EXACT_UP_TO_TERMS
    has_few_features = space.has_kd_tree and n_features <= _TREE_BEATS_CLUSTERS_UP_TO_FEATURES
    if recall < 1 and not is_small and not has_few_features and sample_size(n, recall) < n / 4:
        can_average = METRICS[metric].prepared_degree is not None
        return nearest_by_clusters(space, k, recall, can_average, rng)
    if space.suits_kd_tree and not is_sparse(space.rows) and n >= _TREE_FROM_ROWS_PER_NEIGHBOR * k:
        return nearest_by_tree(space, k)
    return nearest_among(space, space, k)
