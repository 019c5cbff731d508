"""A layer's n − 1 largest and n − 1 smallest magnitudes, where n counts its rows and columns, without sorting it.

A sample sets a low and a high level, and one pass keeps what lies outside them, which is little more than is
needed. If the sample misled, the pass is repeated.
"""

import functools
from typing import NamedTuple

import numpy as np

from numtopo.geometry.space import coprime
from numtopo.validation.devices import kernels
from numtopo.weights.extremes_cpu import ABOVE, AT_HIGH, AT_LOW, BELOW, N_COUNTS
from numtopo.weights.layer_graph import LayerGraph

_SAMPLE_HITS = 24  # How many of the n − 1 extreme weights a sample is expected to hold.

_kernels = functools.cache(functools.partial(kernels, "weights.extremes"))


class ExtremeWeights(NamedTuple):
    above: np.ndarray  # All magnitudes above some level, in no order.
    places: np.ndarray  # Their flat indices in the graph's matrix.
    heaviest: np.ndarray  # The n − 1 largest, ascending.
    lightest: np.ndarray  # The n − 1 smallest, ascending.


class _Tails(NamedTuple):
    """What one pass found outside the two levels, and how many magnitudes it met at them."""

    above: np.ndarray
    places: np.ndarray
    below: np.ndarray
    n_at_high: int
    n_at_low: int


def extreme_weights(graph: LayerGraph) -> ExtremeWeights:
    """Raises ``ValueError`` if a weight is not finite."""
    wanted = sum(graph.matrix.shape) - 1
    stride = coprime(wanted // _SAMPLE_HITS, graph.matrix.shape[1])
    sample = np.sort(abs(_kernels(graph.gpu).sample(graph.matrix, stride)))
    rank = 2 * wanted // stride  # Twice the weights that are wanted should lie beyond it.
    while True:
        takes_all = 2 * rank >= len(sample)
        if takes_all:
            low = high = sample[len(sample) // 2]
        else:
            low = sample[rank]
            high = sample[-1 - rank]
        tails = _collect_tails(graph, low, high, room=4 * wanted)
        n_heavy = len(tails.above) + tails.n_at_high
        n_light = len(tails.below) + tails.n_at_low
        if takes_all or min(n_heavy, n_light) >= wanted:
            break
        rank *= 3
    if not np.isfinite([high, tails.above.max(initial=0)]).all():
        graph.check_finite()

    n_at_high = min(tails.n_at_high, wanted)
    n_at_low = min(tails.n_at_low, wanted) if low < high else 0  # Equal levels count the same weights.
    ties = np.repeat([low, high], [n_at_low, n_at_high])
    known = np.sort(np.concatenate([tails.below, ties, tails.above]))
    return ExtremeWeights(tails.above, tails.places, heaviest=known[-wanted:], lightest=known[:wanted])


def _collect_tails(graph: LayerGraph, low: float, high: float, room: int) -> _Tails:
    """Pass over the matrix with ``room`` for each task's finds, and again with more if that is too little."""
    above = np.empty((graph.n_tasks, room), graph.matrix.dtype)
    below = np.empty((graph.n_tasks, room), graph.matrix.dtype)
    places = np.empty((graph.n_tasks, room), np.int64)
    counts = np.empty((graph.n_tasks, N_COUNTS), np.int64)
    _kernels(graph.gpu).collect_tails(graph.matrix, low, high, above, places, below, counts)
    n_above = counts[:, ABOVE].tolist()
    n_below = counts[:, BELOW].tolist()
    room_needed = max(n_above + n_below)
    if room_needed > room:
        graph.check_finite()  # With a level of NaN, the whole matrix lies outside.
        return _collect_tails(graph, low, high, room_needed)
    totals = counts.sum(axis=0).tolist()
    return _Tails(
        above=_joined(above, n_above),
        places=_joined(places, n_above),
        below=_joined(below, n_below),
        n_at_high=totals[AT_HIGH],
        n_at_low=totals[AT_LOW],
    )


def _joined(by_task: np.ndarray, counts: list[int]) -> np.ndarray:
    return np.concatenate([row[:count] for row, count in zip(by_task, counts, strict=True)])
