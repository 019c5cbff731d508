"""The data as training sees it: read a block at a time, centred and scaled."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.kernels.cpu.elementwise import add_moments, standardize
from numtopo.topology.space import directions
from numtopo.validation import as_floats, check_finite, read_only

_BLOCK_ENTRIES = 1 << 20
_MAX_BLOCK_ROWS = 1536


def checked_blocks(
    table: Any, name: str = "X", columns: Sequence[str] | None = None, row_width: int = 0
) -> Iterator[tuple[int, np.ndarray]]:
    """Each block of rows, dense and finite, with the number of its first row.

    ``row_width`` is the number of entries that the caller will make of each row.
    """
    height = min(_MAX_BLOCK_ROWS, max(64, _BLOCK_ENTRIES // max(row_width, table.shape[1])))
    for top in range(0, table.shape[0], height):
        block = as_floats(table[top : top + height])
        check_finite(block, name, top, columns)
        yield top, block


class Scaling(NamedTuple):
    """The network sees ``(x - centre) * factor``, and its codes times ``unit`` are the embedding.

    With ``spherical``, for the cosine metric, x is first scaled to length 1.
    """

    centre: np.ndarray
    factor: np.ndarray
    unit: float = 1.0
    spherical: bool = False

    @classmethod
    def fit(cls, table: Any, columns: Sequence[str] | None, spherical: bool) -> "Scaling":
        """Centre the data and divide it by one number, which keeps the ratios of its distances."""
        origin, sums = np.empty(0), np.zeros((2, table.shape[1]))
        for top, block in checked_blocks(table, "X", columns):
            rows = directions(block, "X", top) if spherical else block
            if top == 0:  # Sums about a row of the data keep their digits.
                origin = rows[0].astype(np.float64)
            add_moments(read_only(rows), origin, sums)
        shift, squares = sums / table.shape[0]
        if not np.isfinite(squares).all():
            raise ValueError("The values of X are too large to square in float64. Rescale them.")
        variance = np.maximum(squares - shift * shift, 0).mean()
        if variance <= 1e-28 * spherical:
            raise ValueError(
                f"All rows of X are {'parallel' if spherical else 'equal'}: there is nothing to embed."
            )
        return cls(origin + shift, np.full_like(origin, variance**-0.5), 1.0, spherical)

    def apply(self, rows: np.ndarray, first_row: int = 0) -> np.ndarray:
        out = np.empty(rows.shape, np.float32)
        rows = directions(rows, "X", first_row) if self.spherical else rows
        standardize(read_only(rows), self.centre, self.factor, out)
        return out

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return scaled / self.factor + self.centre
