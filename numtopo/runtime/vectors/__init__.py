"""A SIMD vector type, for kernels whose loops LLVM does not vectorise by itself.

A vector is a fixed number of *lanes* of one dtype, and exists only in kernels. A *mask* is a vector of booleans.
A scalar operand is spread over the lanes. This doubles an array of any length::

    zero = narrow(values, 0)
    for start in range(0, len(values), len(zero)):
        n_left = len(values) - start
        store(2 * load(zero, values, start, n_left), values, start, n_left)

=============  ==========================================================================================
Making         ``narrow``, ``half_wide``, ``wide``, ``sixteen``; ``len`` counts the lanes
Memory         ``load``, ``store``
Floats         ``+ - * /``, ``abs``, ``fma``, ``sqrt``, ``lesser``, ``greater``
Masks          ``< <= == != >= >`` make them, ``& | ^`` combine them (and integers), ``where`` applies them
To a scalar    ``lane_sum``, ``smallest``, ``largest``; ``bits`` for a mask
On those bits  ``lowest_bit``, ``highest_bit``, ``count_bits``
=============  ==========================================================================================
"""

from numtopo.runtime.vectors.bitmasks import bits, count_bits, highest_bit, lowest_bit
from numtopo.runtime.vectors.loads import load, store
from numtopo.runtime.vectors.operations import fma, greater, lane_sum, largest, lesser, smallest, sqrt, where
from numtopo.runtime.vectors.vector_type import REGISTER_BYTES, WIDE_BYTES, half_wide, narrow, sixteen, wide

__all__ = [
    "REGISTER_BYTES",
    "WIDE_BYTES",
    "bits",
    "count_bits",
    "fma",
    "greater",
    "half_wide",
    "highest_bit",
    "lane_sum",
    "largest",
    "lesser",
    "load",
    "lowest_bit",
    "narrow",
    "sixteen",
    "smallest",
    "sqrt",
    "store",
    "where",
    "wide",
]
