"""Sets of vertices as rows of one matrix of 64-bit words, each a whole number of registers long."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import helper, inline
from numtopo.runtime.vectors import REGISTER_BYTES, bits, count_bits, load, lowest_bit, narrow, store
from numtopo.runtime.views import item

_LANES = REGISTER_BYTES // 8
NONE = -1


@helper
def empty_sets(n_sets: int, n_vertices: int) -> ndarray:
    width = -(-n_vertices // (64 * _LANES)) * _LANES
    spare = np.zeros(n_sets * width + _LANES, np.int64)
    start = -np.int64(spare.ctypes.data // 8) % _LANES
    return spare[start : start + n_sets * width].reshape(n_sets, width)


@inline
def has(sets: ndarray, row: int, vertex: int) -> bool:
    return item(sets, (row, vertex >> 6)) >> (vertex & 63) & 1 != 0


@inline
def flip(sets: ndarray, row: int, vertex: int) -> None:
    sets[np.uint64(row), np.uint64(vertex >> 6)] ^= 1 << (vertex & 63)


@inline
def _combine(sets: ndarray, out: int, a: int, b: int, inversion: int) -> int:
    zero, word = narrow(sets, 0), NONE
    for j in range(sets.shape[1] - _LANES, -1, -_LANES):
        result = load(zero, sets, (a, j)) & (load(zero, sets, (b, j)) ^ inversion)
        store(result, sets, (out, j))
        used = bits(result != 0)
        word = j + lowest_bit(used) if used else word
    return NONE if word == NONE else 64 * word + lowest_bit(item(sets, (out, word)))


@inline
def intersect(sets: ndarray, out: int, a: int, b: int) -> int:
    """``out = a ∩ b``. Returns its first vertex, or ``NONE``."""
    return _combine(sets, out, a, b, np.int64(0))


@inline
def subtract(sets: ndarray, out: int, a: int, b: int) -> int:
    """``out = a − b``. Returns its first vertex, or ``NONE``."""
    return _combine(sets, out, a, b, np.int64(-1))


@inline
def meets(sets: ndarray, a: int, b: int, without: int) -> bool:
    """Whether ``a ∩ b − without`` has a vertex."""
    zero = common = narrow(sets, 0)
    for j in range(0, sets.shape[1], _LANES):
        both = load(zero, sets, (a, j)) & load(zero, sets, (b, j))
        common = common | (both & (load(zero, sets, (without, j)) ^ -1))
    return bits(common != 0) != 0


@inline
def following(sets: ndarray, row: int, vertex: int) -> int:
    """The set's next vertex after ``vertex``, or ``NONE``."""
    word = vertex >> 6
    rest = item(sets, (row, word)) & (-2 << (vertex & 63))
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
