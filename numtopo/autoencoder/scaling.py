"""From the user's rows to what the network sees, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.autoencoder.rows import checked_blocks
from numtopo.autoencoder.scaling_cpu import add_moments, standardize
from numtopo.geometry.space import directions
from numtopo.nn.products_cpu import TRANSPOSE_A, TRANSPOSE_B, matmul
from numtopo.runtime.blas import serial_blas
from numtopo.validation import read_only

_POWER_ITERATIONS = 3


@dataclass
class Scaling:
    """The network sees ``(x - centre) * factor @ basis``, and its codes times ``unit`` are the embedding.

    With ``spherical``, for the cosine metric, x is first scaled to length 1. The ``basis``, if there is
    one, has orthogonal columns of length √(columns / rows), which keeps the entries' size near 1.
    """

    centre: np.ndarray
    factor: np.ndarray
    basis: np.ndarray | None = None
    unit: float = 1.0
    spherical: bool = False

    @classmethod
    def fit(cls, table: Any, columns: Sequence[str] | None, spherical: bool, by_column: bool) -> "Scaling":
        """Centre the data and divide it by one number, which keeps its distances' ratios, or ``by_column``."""
        origin, sums = np.empty(0), np.zeros((2, table.shape[1]))
        for top, block in checked_blocks(table, "X", columns):
            rows = directions(block, "X", top) if spherical else block
            if top == 0:  # Sums about a row of the data keep their digits.
                origin = rows[0].astype(np.float64)
            add_moments(read_only(rows), origin, sums)
        shift, squares = sums / table.shape[0]
        if not np.isfinite(squares).all():
            raise ValueError("The values of X are too large to square in float64. Rescale them.")
        variances = np.maximum(squares - shift * shift, 0)
        if variances.mean() <= 1e-28 * spherical:
            raise ValueError(
                f"All rows of X are {'parallel' if spherical else 'equal'}: there is nothing to embed."
            )
        variances = (
            np.where(variances > 0, variances, 1) if by_column else np.full_like(origin, variances.mean())
        )
        return cls(origin + shift, variances**-0.5, spherical=spherical)

    def fit_basis(self, scaled: np.ndarray, size: int, rng: np.random.Generator) -> None:
        """Span the leading principal components of some scaled rows, by subspace iteration."""
        basis = rng.standard_normal((scaled.shape[1], size), np.float32)
        with serial_blas():
            for _ in range(_POWER_ITERATIONS):
                spanning = product(scaled, product(scaled, basis), TRANSPOSE_A)
                basis = np.ascontiguousarray(np.linalg.qr(spanning).Q)
        self.basis = basis * np.float32(np.sqrt(size / len(basis)))

    def scale(self, rows: np.ndarray, first_row: int = 0) -> np.ndarray:
        out = np.empty(rows.shape, np.float32)
        rows = directions(rows, "X", first_row) if self.spherical else rows
        standardize(read_only(rows), self.centre, self.factor, out)
        return out

    def project(self, scaled: np.ndarray) -> np.ndarray:
        return scaled if self.basis is None else product(scaled, self.basis)

    def undo(self, output: np.ndarray) -> np.ndarray:
        if self.basis is not None:
            stretched = np.ascontiguousarray(output * (len(self.basis) / self.basis.shape[1]), np.float32)
            output = product(stretched, self.basis, TRANSPOSE_B)
        return output / self.factor + self.centre

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


def product(a: np.ndarray, b: np.ndarray, flags: int = 0) -> np.ndarray:
    out = np.empty((a.shape[bool(flags & TRANSPOSE_A)], b.shape[not flags & TRANSPOSE_B]), a.dtype)
    matmul(a, b, out, flags)
    return out
