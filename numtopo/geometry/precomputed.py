"""Checking a distance matrix, and telling its rounding errors from its faults."""

import math
from typing import Any

import numpy as np

from numtopo.geometry.precomputed_cpu import is_distance_matrix
from numtopo.validation import as_floats, as_table, check_finite, read_only, to_host

_ROUNDING = 1e-5  # The asymmetry or diagonal, relative to the largest entry, that is put down to rounding.
_OUTLYING = 1000  # An entry this many times the size of most points' largest is no measure for the others.
_SHORTCUT = 1.2  # An entry this many times as long as a detour is no rounding. Squares reach 2.
# How many epsilons a computed value may be off, by its size in bytes.
_ROUNDING_STEPS = {2: 2, 4: 64, 8: 1024}


def distance_matrix(data: Any, name: str) -> np.ndarray:
    """``data`` as a symmetric float matrix with a zero diagonal and no negative entry.

    Where rounding broke its symmetry, the upper triangle counts. What it made negative is zero.
    """
    data = to_host(data, name)
    if data.ndim == 1:
        data = _from_condensed(np.asarray(data), name)
    table = as_table(data, name)
    matrix = as_floats(table)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"A precomputed matrix must be square, and {name} has shape {matrix.shape}.")
    if is_distance_matrix(read_only(matrix)):
        return matrix
    check_finite(matrix, name)
    given_type = np.dtype(np.float16) if table.dtype == np.float16 else matrix.dtype
    _refuse_faults(matrix, given_type)
    upper = np.triu(np.maximum(matrix, 0), 1)
    upper += upper.T
    return upper


def _refuse_faults(matrix: np.ndarray, given_type: np.dtype) -> None:
    """Name the worst entry that rounding in ``given_type`` does not explain, if there is one."""
    scale = _ordinary_scale(matrix)
    if fault := _worst_fault(-matrix, _precision(given_type) * scale, given_type):
        i, j = fault
        raise ValueError(f"The distance matrix is negative at [{i}, {j}]: {matrix[i, j]}.")
    if fault := _worst_fault(matrix.diagonal(), _ROUNDING * scale, given_type):
        (i,) = fault
        raise ValueError(f"The distance matrix has a non-zero diagonal at [{i}, {i}]: {matrix[i, i]}.")
    if fault := _worst_fault(abs(matrix - matrix.T), _ROUNDING * np.maximum(matrix, scale), given_type):
        i, j = sorted(fault)
        raise ValueError(
            f"The distance matrix is asymmetric: [{i}, {j}] is {matrix[i, j]} and [{j}, {i}] is {matrix[j, i]}."
        )


def _from_condensed(entries: np.ndarray, name: str) -> np.ndarray:
    """The square matrix whose upper triangle is ``entries``, in the order of SciPy's ``pdist``."""
    from scipy.spatial.distance import squareform

    n = math.isqrt(2 * len(entries)) + 1
    if n * (n - 1) != 2 * len(entries):
        raise ValueError(f"A condensed matrix has n(n − 1)/2 entries, and {name} has {len(entries)}.")
    return squareform(entries)


def _ordinary_scale(matrix: np.ndarray) -> float:
    """The largest entry, apart from those far above all distances among three quarters of the points."""
    n = len(matrix)
    n_ignored = max(1, n // 4)
    rank = max(0, n - 1 - n_ignored)
    reaches = np.partition(matrix, rank, axis=1)[:, rank]  # Within these, each point has most others.
    reach = float(np.partition(reaches, rank)[rank])
    if reach <= 0:  # Most points are equal, so the least of the other distances is the measure.
        reach = float(matrix.min(where=matrix > 0, initial=np.inf))
    is_ordinary = matrix <= np.float64(_OUTLYING * reach)
    return float(matrix.max(where=is_ordinary, initial=0))


def _precision(dtype: np.dtype) -> float:
    """The relative error that a computed value of this type may have."""
    return _ROUNDING_STEPS[dtype.itemsize] * float(np.finfo(dtype).eps)


def _worst_fault(errors: np.ndarray, tolerance: Any, given_type: np.dtype) -> tuple[int, ...] | None:
    """The index of the largest error above ``tolerance`` that no subtraction from 1 explains, if any.

    In 1 − similarity, the errors are a few whole steps of the floats around 1, however small the distances
    are. The subtraction may have been in float32 even if the matrix is not.
    """
    places = np.flatnonzero(errors > tolerance)
    sizes = errors.flat[places].astype(float)
    explained = np.zeros(len(sizes), bool)
    for dtype in (given_type, np.dtype(np.float32)):
        step = float(np.finfo(dtype).eps) / 4  # Half the spacing of the floats just below 1.
        steps = np.minimum(sizes, 1) / step
        is_whole = abs(steps - steps.round()) <= 1e-6 * steps  # Text may hold only float32's digits.
        explained |= is_whole & (sizes <= _precision(dtype))
    if explained.all():
        return None
    worst = places[np.where(explained, 0, sizes).argmax()]
    return tuple(map(int, np.unravel_index(worst, errors.shape)))


def beyond_rounding(errors: np.ndarray, scale: Any, given_type: np.dtype) -> int | None:
    """The place of the worst of some distances' ``errors`` that rounding at this ``scale`` does not explain."""
    fault = _worst_fault(errors, _ROUNDING * scale, given_type)
    return None if fault is None else fault[0]


def breaks_triangle_inequality(matrix: np.ndarray) -> bool:
    """Whether a small matrix has an entry that is longer than a detour, by more than rounding could make it."""
    halves = matrix / 2  # So that no sum overflows.
    shortest_detours = (halves[:, None, :] + halves[None, :, :]).min(axis=2)
    return bool((halves / _SHORTCUT > shortest_detours).any())
