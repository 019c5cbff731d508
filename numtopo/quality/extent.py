"""How large a space's distances are, which the measures must know before the sweep."""

from typing import NamedTuple

import numpy as np

from numtopo.geometry.arithmetic import power_of_two_below
from numtopo.geometry.space import Space

_LEAST_NORMAL = float(np.finfo(float).tiny)


class Extent(NamedTuple):
    diameter: float  # The largest distance.
    scale: float  # The power of two that brings the distances near 1, where they can be squared.

    @classmethod
    def of(cls, space: Space) -> "Extent":
        diameter = float(max(block.max() for _, block in space.row_blocks(upper=True)))
        return cls(diameter, 1 / power_of_two_below(max(diameter, _LEAST_NORMAL)))
