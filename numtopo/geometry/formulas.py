"""The arithmetic that a kernel can run on two prepared rows, x and y.

Kernels take one of these records as their argument ``metric``, and are compiled for its class. So a program
compiles only the formulas that it uses. ``formulas_cpu`` holds the steps of each.
"""

from typing import NamedTuple

# Every back end sums an entry's terms in order, in runs of this many, and then adds up the runs.
RUN = 128


class SumOfSquares(NamedTuple):
    """The sum of (x − y)², or its square root."""

    take_root: bool


class RescaledEuclidean(NamedTuple):
    """The Euclidean distance in float64. A sum whose squares overflow or vanish is taken again in another unit."""


class SumOfMagnitudes(NamedTuple):
    """The sum of |x − y|."""


class LargestMagnitude(NamedTuple):
    """The greatest |x − y|."""


class ShareOfUnequal(NamedTuple):
    """The number of features in which x ≠ y, over the number of features."""


class UnequalOverUnion(NamedTuple):
    """For rows of 0 and 1: the number of features in which x ≠ y, over the number in which either is 1."""


Formula = (
    SumOfSquares | RescaledEuclidean | SumOfMagnitudes | LargestMagnitude | ShareOfUnequal | UnequalOverUnion
)
