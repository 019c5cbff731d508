"""The forms in which a symmetric matrix is written, and the square that each stands for."""

import math
from dataclasses import replace

import numpy as np

from numtopo.io.columns import Roles, Table
from numtopo.runtime.limits import check_memory
from numtopo.validation import is_sparse

_ROUNDING = 1e-6  # A computed diagonal is often not quite zero.


def from_rows(rows: list[np.ndarray], lower: bool) -> np.ndarray | None:
    """The matrix whose square or triangle has these rows, or None if their lengths fit neither."""
    lengths = [len(row) for row in rows]
    if not any(lengths):
        return None
    if lengths == [len(rows)] * len(rows) and len(rows) > 1:
        square = np.array(rows)
        is_wrapped_run = lower and has_diagonal(square) and not _is_symmetric(square)
        return None if is_wrapped_run else _from_square(square, lower)
    rising = list(range(1, max(lengths) + 1))
    if lengths in (rising, [0, *rising]):
        return _from_triangle(np.concatenate(rows), lower=True)
    if lengths[::-1] in (rising, [0, *rising]):
        return _from_triangle(np.concatenate(rows), lower=False)
    return None


def from_run(entries: np.ndarray, lower: bool) -> np.ndarray:
    """The matrix whose lower or upper triangle, or whose square, is listed row by row in one run."""
    side = math.isqrt(len(entries))
    if side > 1 and side * side == len(entries) and entries.any():
        square = entries.reshape(side, side)
        if not has_diagonal(square) and _is_symmetric(square):
            return square
    return _from_triangle(entries, lower)


def from_table(table: Table, roles: Roles, lower: bool) -> Table:
    """A table of distances as a square. A single row or column is one run."""
    matrix = table.features
    if is_sparse(matrix):
        return table
    if 1 not in matrix.shape:
        return replace(table, features=_from_square(matrix, lower))
    if len(table.carried) > 1 and roles.features is None:
        raise ValueError("it lists pairs with their distances. Pivot it into a square matrix.")
    return Table(from_run(np.ravel(matrix), lower))


def has_diagonal(square: np.ndarray) -> bool:
    """Whether the diagonal holds more than rounding."""
    scale = min(1, square.max())  # A huge entry may stand for a missing edge.
    return not abs(square.diagonal()).max() <= _ROUNDING * scale


def _is_symmetric(square: np.ndarray) -> bool:
    return np.allclose(square, square.T, atol=0)


def _from_square(matrix: np.ndarray, lower: bool) -> np.ndarray:
    """A triangle may be padded to a square with zeros."""
    if lower and matrix.shape[0] == matrix.shape[1] and not (np.triu(matrix).any() and np.tril(matrix).any()):
        return matrix + matrix.T
    return matrix


def _from_triangle(entries: np.ndarray, lower: bool) -> np.ndarray:
    n = math.isqrt(2 * len(entries)) + 1
    if n * (n - 1) != 2 * len(entries):
        raise ValueError(f"a triangle of distances has n(n − 1)/2 numbers, and it has {len(entries):,}.")
    check_memory(17 * n * n, "The matrix of all distances", "Use fewer points.")
    half = np.zeros((n, n), entries.dtype)
    below = np.tri(n, k=-1, dtype=bool)
    half[below if lower else below.T] = entries
    half = half if lower else half.T
    # If each point were at distance 0 from the next, all would be equal. So those zeros are the diagonal.
    if entries.any() and not has_diagonal(half[1:, :-1]):
        half = half[1:, :-1]
        np.fill_diagonal(half, 0)
    return half + half.T
