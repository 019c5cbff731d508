"""Reading a table of any size a block at a time."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from numtopo.validation.finite import check_finite
from numtopo.validation.point_tables import as_floats

_BLOCK_ENTRIES = 1 << 20
_MIN_BLOCK_ROWS = 64
_MAX_BLOCK_ROWS = 1536


def checked_blocks(
    table: Any, name: str = "X", columns: Sequence[str] | None = None, row_width: int = 0, first_row: int = 0
) -> Iterator[tuple[int, np.ndarray]]:
    """Each block of rows, dense and finite, with the number of its first row.

    ``row_width`` is the number of entries that the caller will make of each row. Messages count rows
    from ``first_row``.
    """
    width = max(row_width, table.shape[1])
    height = min(max(_BLOCK_ENTRIES // width, _MIN_BLOCK_ROWS), _MAX_BLOCK_ROWS)
    for top in range(0, table.shape[0], height):
        block = as_floats(table[top : top + height])
        check_finite(block, name, first_row + top, columns)
        yield top, block


def draw_numbers(n_rows: int, limit: int, rng: np.random.Generator) -> np.ndarray:
    """The numbers of at most ``limit`` rows, drawn at random and kept in their order."""
    return np.sort(rng.choice(n_rows, min(n_rows, limit), replace=False))


def draw_rows(table: Any, limit: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and the values of the rows that ``draw_numbers`` picks."""
    chosen = draw_numbers(table.shape[0], limit, rng)
    return chosen, as_floats(table[chosen])


def fingerprint(*tables: Any) -> str:
    """The SHA-256 of the tables' shapes and values."""
    digest = hashlib.sha256()
    for table in tables:
        digest.update(str(tuple(table.shape)).encode())
        for _, block in checked_blocks(table):
            digest.update(block.data)
    return digest.hexdigest()
