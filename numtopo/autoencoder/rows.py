"""Reading a table of any size a block at a time."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from numtopo.validation import as_floats, check_finite

_BLOCK_ENTRIES = 1 << 20
_MAX_BLOCK_ROWS = 1536


def checked_blocks(
    table: Any, name: str = "X", columns: Sequence[str] | None = None, row_width: int = 0, first_row: int = 0
) -> Iterator[tuple[int, np.ndarray]]:
    """Each block of rows, dense and finite, with the number of its first row.

    ``row_width`` is the number of entries that the caller will make of each row. Messages count rows
    from ``first_row``.
    """
    height = min(_MAX_BLOCK_ROWS, max(64, _BLOCK_ENTRIES // max(row_width, table.shape[1])))
    for top in range(0, table.shape[0], height):
        block = as_floats(table[top : top + height])
        check_finite(block, name, first_row + top, columns)
        yield top, block


def draw_rows(table: Any, limit: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and the values of at most ``limit`` rows, drawn at random and kept in their order."""
    chosen = np.sort(rng.choice(table.shape[0], min(table.shape[0], limit), replace=False))
    return chosen, as_floats(table[chosen])


def fingerprint(*tables: Any) -> str:
    """The SHA-256 of the tables' shapes and values."""
    digest = hashlib.sha256()
    for table in tables:
        digest.update(str(tuple(table.shape)).encode())
        for _, block in checked_blocks(table):
            digest.update(block.data)
    return digest.hexdigest()
