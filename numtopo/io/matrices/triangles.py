"""The forms in which a symmetric matrix is written, and the square that each stands for."""

import math
from dataclasses import replace

import numpy as np

from numtopo.io.columns import Roles, Table
from numtopo.runtime.limits import check_memory
from numtopo.validation import is_sparse

_ROUNDING = 1e-6  # A computed diagonal is often not quite zero.
_BYTES_PER_ENTRY = 17  # Half the matrix and the whole in float64, and a mask.


def from_rows(rows: list[np.ndarray], lower: bool) -> np.ndarray | None:
    """The matrix whose square or triangle has these rows. None if they fit neither, or are not all finite.

    With ``lower``, rows of one length may be a wrapped run, and give None too.
    """
    lengths = [len(row) for row in rows]
    if not any(lengths) or not all(np.isfinite(row).all() for row in rows):
        return None
    if len(rows) > 1 and set(lengths) == {len(rows)}:
        square = np.array(rows)
        is_wrapped_run = lower and has_diagonal(square) and not _is_symmetric(square)
        return None if is_wrapped_run else _from_square(square, lower)
    if _rise_by_one(lengths):
        return _from_triangle(np.concatenate(rows), lower=True)
    if _rise_by_one(lengths[::-1]):
        return _from_triangle(np.concatenate(rows), lower=False)
    return None


def _rise_by_one(lengths: list[int]) -> bool:
    """Whether they are 1, 2, 3, … or 0, 1, 2, …"""
    first = lengths[0]
    return first in (0, 1) and lengths == list(range(first, first + len(lengths)))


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
    is_one_run = 1 in matrix.shape
    if not is_one_run:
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
    """With ``lower``, a triangle may be padded to a square with zeros."""
    n_rows, n_columns = matrix.shape
    if not lower or n_rows != n_columns:
        return matrix
    has_both_halves = np.triu(matrix).any() and np.tril(matrix).any()
    return matrix if has_both_halves else matrix + matrix.T


def _from_triangle(entries: np.ndarray, lower: bool) -> np.ndarray:
    """The matrix whose lower or upper triangle is listed row by row, with or without its diagonal."""
    n = math.isqrt(2 * len(entries)) + 1
    if n * (n - 1) != 2 * len(entries):
        raise ValueError(f"a triangle of distances has n(n − 1)/2 numbers, and it has {len(entries):,}.")
    check_memory(_BYTES_PER_ENTRY * n * n, "The matrix of all distances", "Use fewer points.")
    lower_half = np.zeros((n, n), entries.dtype)
    is_below_diagonal = np.tri(n, k=-1, dtype=bool)
    if lower:
        lower_half[is_below_diagonal] = entries
    else:
        lower_half.T[is_below_diagonal.T] = entries
    # If each point were at distance 0 from the next, all would be equal. So those zeros are the diagonal.
    smaller = lower_half[1:, :-1]
    if entries.any() and not has_diagonal(smaller):
        lower_half = smaller
        np.fill_diagonal(lower_half, 0)
    return lower_half + lower_half.T
