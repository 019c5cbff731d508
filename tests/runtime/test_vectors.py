"""Each operation on vectors against NumPy. Few kernels do many things, because each takes time to compile."""

import numpy as np
import pytest

from numtopo.runtime import vectors
from numtopo.runtime.jit import kernel
from numtopo.runtime.vectors import (
    bits,
    count_bits,
    fma,
    greater,
    half_wide,
    highest_bit,
    lane_sum,
    largest,
    lesser,
    load,
    lowest_bit,
    narrow,
    sixteen,
    smallest,
    sqrt,
    store,
    where,
    wide,
)

both_floats = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def n_lanes(dtype):
    return vectors.REGISTER_BYTES // np.dtype(dtype).itemsize


def as_integer(mask):
    return sum(1 << int(lane) for lane in np.flatnonzero(mask))


def awkward_pairs(rng, dtype):
    """Rows of one vector each, in which every pair of some special values meets."""
    special = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 1, -1.5, np.finfo(dtype).smallest_subnormal], dtype)
    ordinary = rng.normal(size=(2, 64)).astype(dtype)
    x = np.concatenate([np.repeat(special, 8), ordinary[0]])
    y = np.concatenate([np.tile(special, 8), ordinary[1]])
    return x.reshape(-1, n_lanes(dtype)), y.reshape(-1, n_lanes(dtype))


@kernel
def lanes_of_each_width(array):
    return len(narrow(array, 0)), len(half_wide(array, 0)), len(wide(array, 0)), len(sixteen(array, 0))


@both_floats
def test_widths(dtype):
    n_bytes = [vectors.REGISTER_BYTES, vectors.WIDE_BYTES // 2, vectors.WIDE_BYTES]
    expected = [n // np.dtype(dtype).itemsize for n in n_bytes]
    assert lanes_of_each_width(np.zeros(1, dtype)) == (*expected, 16)


@kernel
def arithmetic(xs, ys, out):
    zero = narrow(xs, 0)
    x = load(zero, xs, 0)
    y = load(zero, ys, 0)
    results = (x + y, x - y, x * y, x / y, abs(x), sqrt(x), lesser(x, y), greater(x, y))
    with_scalars = (x - 0.1, 3 / x, where(x < y, x, 7), where(x < y, 7, y), narrow(xs, 0.1))
    for row, result in enumerate(results + with_scalars):
        store(result, out, (row, 0))


@both_floats
@np.errstate(all="ignore")
def test_arithmetic(rng, dtype):
    for x, y in zip(*awkward_pairs(rng, dtype), strict=True):
        results = [
            x + y,
            x - y,
            x * y,
            x / y,
            abs(x),
            np.sqrt(x),
            np.where(x < y, x, y),
            np.where(x > y, x, y),
        ]
        with_scalars = [x - 0.1, 3 / x, np.where(x < y, x, 7), np.where(x < y, 7, y), np.full_like(x, 0.1)]
        expected = np.array(results + with_scalars)
        found = np.empty_like(expected)
        arithmetic(x, y, found)
        np.testing.assert_array_equal(found, expected)


@kernel
def sums(xs, ys, out):
    zero = narrow(xs, 0)
    x = load(zero, xs, 0)
    y = load(zero, ys, 0)
    store(fma(x, y, x), out, (0, 0))
    store(fma(2, y, 3), out, (1, 0))
    return lane_sum(x), smallest(x), largest(x)


@both_floats
def test_multiply_add_and_reductions(rng, dtype):
    """On whole numbers neither the order of a sum nor a fused rounding matters."""
    for x, y in rng.integers(-1000, 1000, (50, 2, n_lanes(dtype))).astype(dtype):
        found = np.empty((2, len(x)), dtype)
        assert sums(x, y, found) == (x.sum(), x.min(), x.max())
        np.testing.assert_array_equal(found, [x * y + x, 2 * y + 3])


@kernel
def masks(xs, ys):
    zero = sixteen(xs, 0)
    x = load(zero, xs, 0)
    y = load(zero, ys, 0)
    compared = (bits(x < y), bits(x <= y), bits(x == y), bits(x != y), bits(x >= y), bits(x > y))
    combined = (bits((x < y) & (x > 0)), bits((x < y) | (x > 0)), bits((x < y) ^ (x > 0)))
    return compared + combined


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_masks(rng, dtype):
    if dtype is np.int32:
        xs, ys = rng.integers(-2, 3, (2, 8, 16), dtype)
    else:
        xs, ys = np.reshape(awkward_pairs(rng, dtype), (2, 8, 16))
    for x, y in zip(xs, ys, strict=True):
        differ = (x < y) | (x > y)  # Unlike NumPy's !=, it is false for NaN.
        compared = [x < y, x <= y, x == y, differ, x >= y, x > y]
        combined = [(x < y) & (x > 0), (x < y) | (x > 0), (x < y) ^ (x > 0)]
        assert list(masks(x, y)) == [as_integer(mask) for mask in compared + combined]


@kernel
def bitwise(xs, ys, out):
    zero = sixteen(xs, 0)
    x = load(zero, xs, 0)
    y = load(zero, ys, 0)
    for row, result in enumerate((x & y, x | y, x ^ y, x ^ 5)):
        store(result, out, (row, 0))


def test_bitwise_operations_on_integers(rng):
    x, y = rng.integers(-(2**31), 2**31, (2, 16), np.int32)
    found = np.empty((4, 16), np.int32)
    bitwise(x, y, found)
    np.testing.assert_array_equal(found, [x & y, x | y, x ^ y, x ^ 5])


@kernel
def describe_bits(integer):
    return lowest_bit(integer), highest_bit(integer), count_bits(integer)


@pytest.mark.parametrize("integer", [1, 2, 0b101100, 2**32, 2**63 - 1, -1, -(2**63)])
def test_bits_of_an_integer(integer):
    positions = [position for position in range(64) if integer >> position & 1]
    assert describe_bits(integer) == (positions[0], positions[-1], len(positions))


@kernel
def move(like, source, loaded, target, count):
    """Through a wide vector of the dtype of ``like``, at places that are not aligned."""
    vector = load(wide(like, -1), source, (1, 3), count)
    store(vector, loaded, 0)
    store(vector, target, 1, count)


@pytest.mark.parametrize("array_dtype", [np.float32, np.float64])
@both_floats
def test_counted_loads_and_stores(rng, dtype, array_dtype):
    lanes = vectors.WIDE_BYTES // np.dtype(dtype).itemsize
    source = rng.normal(size=(2, lanes + 9)).astype(array_dtype)
    for count in range(-1, lanes + 3):
        loaded = np.empty(lanes, dtype)
        target = np.full(lanes + 9, 99, array_dtype)
        move(np.zeros(1, dtype), source, loaded, target, count)

        n_moved = np.clip(count, 0, lanes)
        moved = source[1, 3 : 3 + n_moved].astype(dtype).tolist()
        assert loaded.tolist() == moved + [-1] * (lanes - n_moved)
        assert target.tolist() == [99, *moved] + [99] * (lanes + 8 - n_moved)


def test_vectors_exist_only_in_kernels():
    with pytest.raises(TypeError, match="fma takes vectors"):
        fma(1, 2, 3)
