"""The two steps of the farthest-point traversal: choosing landmarks, and covering rows with them."""

from numpy import ndarray

from numtopo.geometry.distances_cpu import distance_strip
from numtopo.geometry.formulas import Formula
from numtopo.geometry.tiles_cpu import STRIP_ROWS, THREADED_TERMS
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, greater, largest, lesser, load, lowest_bit, narrow, store, wide
from numtopo.runtime.views import stack_vectors, window

_ROWS_PER_TASK = 256  # Whole vectors on every processor.
_ENTRY_COST = 16  # A root and a minimum, in terms.


@inline
def _first_largest(gaps: ndarray) -> int:
    """The first place of the largest of ``gaps``, none of which is negative."""
    absent = narrow(gaps, -1)
    maxima = absent
    for j in range(0, len(gaps), len(absent)):
        maxima = greater(load(absent, gaps, j, len(gaps) - j), maxima)
    peak = largest(maxima)
    for j in range(0, len(gaps), len(absent)):
        tied = bits(load(absent, gaps, j, len(gaps) - j) == peak)
        if tied:
            return j + lowest_bit(tied)
    return 0


@kernel
def traverse(
    matrix: ndarray, gaps: ndarray, rival_gap: float, rival_place: int, chosen: ndarray
) -> tuple[int, float]:
    """Choose the farthest row again and again, while it beats a rival.

    matrix: (n, n), the rows' distances, in.
    gaps: (n,), each row's distance to the nearest landmark, in and out.
    rival_gap, rival_place: a row beats the rival with a larger gap, or with an equal one before that place.
    chosen: room for the places of the new landmarks, out.
    Returns how many were chosen, and the gap that the last one had.
    """
    zero = narrow(gaps, 0)
    last_gap = 0.0
    for count in range(len(chosen)):
        place = _first_largest(gaps)
        if gaps[place] < rival_gap or (gaps[place] == rival_gap and place >= rival_place):
            return count, last_gap
        chosen[count] = place
        last_gap = gaps[place]
        for j in range(0, len(gaps), len(zero)):
            rest = len(gaps) - j
            store(lesser(load(zero, matrix, (place, j), rest), load(zero, gaps, j, rest)), gaps, j, rest)
    return len(chosen), last_gap


@helper
def _cover_task(task: int, rows: ndarray, landmarks: ndarray, metric: Formula, gaps: ndarray) -> None:
    n_features = rows.shape[1]
    zero = wide(gaps, 0)
    room = stack_vectors(zero, STRIP_ROWS)
    for left in range(task * _ROWS_PER_TASK, min(len(rows), (task + 1) * _ROWS_PER_TASK), len(zero)):
        columns = window(rows, left, 0, len(zero), n_features)
        least = load(zero, gaps, left, len(columns))
        for top in range(0, len(landmarks), STRIP_ROWS):
            strip = window(landmarks, top, 0, STRIP_ROWS, n_features)
            distance_strip(strip, columns, window(room, 0, 0, len(strip), len(columns)), metric)
            for i in range(len(strip)):
                least = lesser(load(zero, room, (i, 0)), least)
        store(least, gaps, left, len(columns))


@kernel
def cover(rows: ndarray, landmarks: ndarray, metric: Formula, gaps: ndarray) -> None:
    """Lower each row's gap to its distance from the nearest of some new landmarks.

    rows: (n, d), in. landmarks: (m, d), in. gaps: (n,), in and out.
    """
    n_terms = len(rows) * len(landmarks) * (rows.shape[1] + _ENTRY_COST)
    n_tasks = ceil_divide(len(rows), _ROWS_PER_TASK)
    parallel_for(_cover_task, n_tasks, (rows, landmarks, metric, gaps), n_terms > THREADED_TERMS // 2)
