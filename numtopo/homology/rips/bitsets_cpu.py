"""Sets of vertices, as the rows of one matrix ``sets`` of 64-bit words. A set is named by its row."""

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.complex_cpu import NONE
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import helper, inline
from numtopo.runtime.vectors import REGISTER_BYTES, bits, count_bits, load, lowest_bit, narrow, store
from numtopo.runtime.views import item

_LANES = REGISTER_BYTES // 8
_ALL_BITS = -1


@helper
def empty_sets(n_sets: int, n_vertices: int) -> ndarray:
    """Each row is a whole number of registers long, and is aligned as a register is."""
    width = ceil_divide(n_vertices, 64 * _LANES) * _LANES
    words = np.zeros(n_sets * width + _LANES, np.int64)
    misalignment = np.int64(words.ctypes.data // 8) % _LANES
    start = _LANES - misalignment
    return words[start : start + n_sets * width].reshape(n_sets, width)


@inline
def has(sets: ndarray, row: int, vertex: int) -> bool:
    word = item(sets, (row, vertex >> 6))
    return (word >> (vertex & 63)) & 1 != 0


@inline
def flip(sets: ndarray, row: int, vertex: int) -> None:
    """Add a vertex that the set lacks, or remove one that it has."""
    sets[np.uint64(row), np.uint64(vertex >> 6)] ^= 1 << (vertex & 63)


@inline
def _combine(sets: ndarray, out: int, a: int, b: int, inversion: int) -> int:
    """``out = a & (b ^ inversion)``, from the back so that the last word seen in use is the first."""
    zero = narrow(sets, 0)
    first_word = NONE
    for j in range(sets.shape[1] - _LANES, -1, -_LANES):
        result = load(zero, sets, (a, j)) & (load(zero, sets, (b, j)) ^ inversion)
        store(result, sets, (out, j))
        used = bits(result != 0)
        first_word = j + lowest_bit(used) if used else first_word
    if first_word == NONE:
        return NONE
    return 64 * first_word + lowest_bit(item(sets, (out, first_word)))


@inline
def intersect(sets: ndarray, out: int, a: int, b: int) -> int:
    """``out = a ∩ b``. Returns its first vertex, or ``NONE``."""
    return _combine(sets, out, a, b, np.int64(0))


@inline
def subtract(sets: ndarray, out: int, a: int, b: int) -> int:
    """``out = a − b``. Returns its first vertex, or ``NONE``."""
    return _combine(sets, out, a, b, np.int64(_ALL_BITS))


@inline
def meets(sets: ndarray, a: int, b: int, without: int) -> bool:
    """Whether ``a ∩ b − without`` has a vertex."""
    zero = narrow(sets, 0)
    common = zero
    for j in range(0, sets.shape[1], _LANES):
        both = load(zero, sets, (a, j)) & load(zero, sets, (b, j))
        allowed = load(zero, sets, (without, j)) ^ _ALL_BITS
        common = common | (both & allowed)
    return bits(common != 0) != 0


@inline
def following(sets: ndarray, row: int, vertex: int) -> int:
    """The set's next vertex after ``vertex``, or ``NONE``."""
    word = vertex >> 6
    higher_bits = (_ALL_BITS << 1) << (vertex & 63)
    rest = item(sets, (row, word)) & higher_bits
    while rest == 0:
        word += 1
        if word == sets.shape[1]:
            return NONE
        rest = item(sets, (row, word))
    return 64 * word + lowest_bit(rest)


@inline
def size(sets: ndarray, row: int) -> int:
    total = 0
    for j in range(sets.shape[1]):
        total += count_bits(item(sets, (row, j)))
    return total
