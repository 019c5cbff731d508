"""The table of metrics. Code outside it asks a ``Metric`` for its properties, and never compares its name.

A distance is ``unit`` times the ``formula`` of two prepared rows. The command's parser reads this table, so
NumPy loads only when rows are prepared.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from numtopo.geometry import formulas

if TYPE_CHECKING:
    from numpy import ndarray

PRECOMPUTED = "precomputed"  # Stands in place of a metric where the data is a matrix of distances.


class Metric(NamedTuple):
    """All that the package knows of a way to measure the distance between two rows."""

    name: str
    formula: formulas.Formula  # What the kernels compute from two prepared rows.

    # Multiplying the data by c > 0 multiplies the distances by c ** degree. It is 1 or 0.
    degree: int

    # Shifting the prepared rows changes no distance, and multiplying them by c multiplies the distances by
    # c ** prepared_degree. None means that their exact values count: they must not be centred or rescaled.
    prepared_degree: int | None

    has_kd_tree: (
        bool  # Whether the formula grows with each |x − y|, so that a box bounds its points' distances.
    )
    runs_on_gpu: bool  # Whether `tiles_cuda` has the formula.
    obeys_triangle_inequality: bool

    # `preparation(rows, name, first_row)` gives new rows of the same shape. See `prepare`.
    preparation: Callable[[ndarray, str, int], ndarray] | None = None
    unit: float = 1.0  # A power of two, so that applying it changes no digit.

    # 1 if the formula is the Euclidean distance of the prepared rows, and 2 if it is the square of that.
    # Only then do projections and means of prepared rows make sense.
    euclidean_power: int | None = None

    # A metric of degree 1 is this p-norm of the rows' difference, and has no preparation.
    norm_order: float | None = None
    extreme_formula: formulas.Formula | None = None  # For the ends of float64, if `formula` fails there.

    @property
    def keeps_rows(self) -> bool:
        """Whether the prepared rows are the data's own."""
        return self.preparation is None

    def prepare(self, rows: ndarray, name: str = "X", first_row: int = 0) -> ndarray:
        """Finite float ``rows`` as the formula takes them. Each row is prepared by itself.

        A row that has no distance is refused. The message counts from ``first_row`` of the array ``name``.
        """
        if self.preparation is None:
            return rows
        return self.preparation(rows, name, first_row)


def _directions(rows: ndarray, name: str, first_row: int) -> ndarray:
    """Rows of length 1."""
    peaks = _peaks(rows)
    if not peaks.all():
        row = first_row + peaks.argmin()
        raise ValueError(f"Row {row} of {name} is all zeros, so it has no cosine distance. Drop such rows.")
    return _to_length_one(rows, peaks)


def _centred_directions(rows: ndarray, name: str, first_row: int) -> ndarray:
    """Rows of mean 0 and length 1."""
    import numpy as np

    # A power of two brings each row near 1, where no sum overflows, and changes no digit.
    _, exponents = np.frexp(_peaks(rows))
    centred = np.ldexp(rows, -exponents[:, None], dtype=np.float64)
    # Without its first entry, a row keeps its digits beside a large offset, and a constant one is exactly zero.
    centred -= centred[:, :1].copy()
    centred -= centred.mean(axis=1, keepdims=True)
    peaks = _peaks(centred)
    if not peaks.all():
        row = first_row + peaks.argmin()
        raise ValueError(
            f"Row {row} of {name} is constant, so it has no correlation distance. Drop such rows."
        )
    return _to_length_one(centred, peaks)


def _presence(rows: ndarray, name: str, first_row: int) -> ndarray:
    """1 where an entry is not zero, and 0 where it is."""
    return (rows != 0).astype("float32")


def _peaks(rows: ndarray) -> ndarray:
    """Each row's greatest magnitude."""
    import numpy as np

    return np.maximum(rows.max(axis=1), -rows.min(axis=1))


def _to_length_one(rows: ndarray, peaks: ndarray) -> ndarray:
    """The result is float64, because float32 would round small angles away."""
    import numpy as np

    scaled = np.divide(rows, peaks[:, None], dtype=np.float64)  # So that no square overflows.
    scaled /= np.sqrt(np.einsum("ij,ij->i", scaled, scaled))[:, None]
    return scaled


_EUCLIDEAN = Metric(
    "euclidean",
    formulas.SumOfSquares(take_root=True),
    degree=1,
    prepared_degree=1,
    has_kd_tree=True,
    runs_on_gpu=True,
    obeys_triangle_inequality=True,
    euclidean_power=1,
    norm_order=2,
    extreme_formula=formulas.RescaledEuclidean(),
)

# For rows of length 1, 1 − x·y is half the squared distance, in which nothing cancels for small angles.
_COSINE = Metric(
    "cosine",
    formulas.SumOfSquares(take_root=False),
    degree=0,
    prepared_degree=2,
    has_kd_tree=True,
    runs_on_gpu=True,
    obeys_triangle_inequality=False,
    preparation=_directions,
    unit=0.5,
    euclidean_power=2,
)

_CORRELATION = _COSINE._replace(name="correlation", preparation=_centred_directions)

_MANHATTAN = Metric(
    "manhattan",
    formulas.SumOfMagnitudes(),
    degree=1,
    prepared_degree=1,
    has_kd_tree=True,
    runs_on_gpu=True,
    obeys_triangle_inequality=True,
    norm_order=1,
)

_CHEBYSHEV = Metric(
    "chebyshev",
    formulas.LargestMagnitude(),
    degree=1,
    prepared_degree=1,
    has_kd_tree=True,
    runs_on_gpu=False,
    obeys_triangle_inequality=True,
    norm_order=math.inf,
)

_HAMMING = Metric(
    "hamming",
    formulas.ShareOfUnequal(),
    degree=0,
    prepared_degree=None,
    has_kd_tree=False,
    runs_on_gpu=False,
    obeys_triangle_inequality=True,
)

_JACCARD = Metric(
    "jaccard",
    formulas.UnequalOverUnion(),
    degree=0,
    prepared_degree=None,
    has_kd_tree=False,
    runs_on_gpu=False,
    obeys_triangle_inequality=True,
    preparation=_presence,
)

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (_EUCLIDEAN, _COSINE, _MANHATTAN, _CORRELATION, _CHEBYSHEV, _HAMMING, _JACCARD)
}
METRIC_CHOICES = (*METRICS, PRECOMPUTED)  # Where the data may also be a matrix of distances.


def metric_named(name: str) -> Metric:
    """The table's entry for ``name``. Any other name is a ValueError that lists the choices."""
    if not isinstance(name, str) or name not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(map(repr, METRICS))}, not {name!r}.")
    return METRICS[name]
