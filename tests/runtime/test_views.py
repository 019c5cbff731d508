"""Windows and the other unchecked accesses against NumPy's indexing."""

import itertools

import numpy as np
import pytest

from numtopo.runtime.jit import borrowing, kernel
from numtopo.runtime.vectors import REGISTER_BYTES, narrow, store
from numtopo.runtime.views import (
    CACHE_LINE_BYTES,
    flipped,
    item,
    keep_alive,
    prefetch,
    stack_vectors,
    transpose_square,
    window,
)

both_floats = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@borrowing
def copy_out(matrix, out):
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            out[i, j] = item(matrix, (i, j))
    return matrix.shape


@kernel
def read_window(matrix, flip, top, left, height, width, out):
    prefetch(matrix, (10**9, 0), 256)  # Far outside the matrix.
    return copy_out(window(flipped(matrix, flip), top, left, height, width), out)


@both_floats
@pytest.mark.parametrize("flip", [False, True])
def test_a_window_is_a_slice_of_any_layout(rng, dtype, flip):
    matrix = rng.normal(size=(10, 21)).astype(dtype)[::-2, ::3]
    whole = matrix.T if flip else matrix
    for top, left, height, width in itertools.product([0, 2, 5], [0, 4], [0, 1, 3, 99], [1, 2, 99]):
        out = np.zeros((7, 7))
        n_rows, n_columns = read_window(matrix, flip, top, left, height, width, out)
        np.testing.assert_array_equal(
            out[:n_rows, :n_columns], whole[top : top + height, left : left + width]
        )


@kernel
def read_after_another_allocation(other_values):
    """If the first array were freed early, the second would get its memory."""
    first = np.empty((4, 4))
    view = window(first, 1, 1, 2, 2)
    view[1, 1] = 5
    second = other_values.copy()
    found = view[1, 1]
    keep_alive(first)
    return found, second


def test_keep_alive():
    found, _ = read_after_another_allocation(np.full((4, 4), 7.0))
    assert found == 5


@kernel
def fill_stack(like, out):
    space = stack_vectors(narrow(like, 0), 3)
    for row in range(3):
        store(narrow(like, row + 1), space, (row, 0))
    return copy_out(flipped(space, False), out), space.ctypes.data


@both_floats
def test_stack_vectors(dtype):
    lanes = REGISTER_BYTES // np.dtype(dtype).itemsize
    out = np.zeros((3, lanes))
    shape, address = fill_stack(np.zeros(1, dtype), out)
    assert shape == out.shape
    assert (out.T == [1, 2, 3]).all()
    assert address % CACHE_LINE_BYTES == 0


@kernel
def move_square(source, target, i, j):
    transpose_square(source, target, i, j)


@both_floats
def test_transpose_square(rng, dtype):
    side = REGISTER_BYTES // np.dtype(dtype).itemsize
    source = rng.normal(size=(side + 3, side + 7)).astype(dtype)
    target = np.zeros((side + 9, side + 5), dtype)
    expected = target.copy()
    expected[5 : 5 + side, 2 : 2 + side] = source[2 : 2 + side, 5 : 5 + side].T
    move_square(source, target, 2, 5)
    np.testing.assert_array_equal(target, expected)
