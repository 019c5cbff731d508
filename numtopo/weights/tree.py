"""The maximum spanning tree of one weight matrix, and its largest and smallest weights."""

import functools
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from numtopo.geometry.space import coprime
from numtopo.geometry.trees.forest import Forest
from numtopo.runtime.threads import get_threads
from numtopo.validation import as_floats, check_finite, read_only, to_host
from numtopo.validation.devices import kernels, to_gpu

_ENTRIES_PER_TASK = 1 << 15
_EXACT_IN_FLOAT32 = 1 << 24  # The kernels hold vertex numbers as floats.
_SAMPLE_HITS = 24  # How many of the n − 1 extreme weights a sample is expected to hold.


_kernels = functools.cache(functools.partial(kernels, "weights.tree"))


class LayerTree(NamedTuple):
    """Magnitudes of weights, not yet divided by the network's largest."""

    shape: tuple[int, int]
    edges: np.ndarray  # (row, column), from the heaviest down.
    weights: np.ndarray
    heaviest: np.ndarray  # As many of the layer's largest weights as the tree has edges.
    lightest: np.ndarray


class _Graph(NamedTuple):
    """A C-contiguous matrix, and the vertex numbers of its first row and first column."""

    matrix: Any
    bases: tuple[int, int]
    n_tasks: int
    kernels: ModuleType

    @classmethod
    def of(cls, weights: Any, gpu: bool = False) -> "_Graph":
        bases, matrix = (0, len(weights)), weights
        if isinstance(weights, np.ndarray):
            if weights.flags.f_contiguous and not weights.flags.c_contiguous:
                bases, matrix = bases[::-1], weights.T
            matrix = as_floats(matrix)
        if gpu:
            return cls(to_gpu(matrix), bases, 1, _kernels(gpu))
        if sum(matrix.shape) > _EXACT_IN_FLOAT32:
            matrix = matrix.astype(np.float64, copy=False)
        n_tasks = max(1, min(get_threads(), len(matrix), matrix.size // _ENTRIES_PER_TASK))
        return cls(read_only(matrix), bases, n_tasks, _kernels(gpu))

    def check_finite(self, name: str) -> None:
        check_finite(to_host(self.matrix), f"Layer {name!r}{', transposed,' if self.bases[0] else ''}")

    def complete(self, forest: Forest) -> None:
        forest.complete(functools.partial(self.kernels.heaviest_edges, self.matrix, self.bases, self.n_tasks))


def tree_weights(name: str, weights: np.ndarray) -> np.ndarray:
    """The magnitudes on the tree alone, in no order."""
    graph = _Graph.of(weights)
    graph.check_finite(name)
    forest = Forest(sum(weights.shape), graph.matrix.dtype)
    graph.complete(forest)
    return -forest.lengths


def layer_tree(name: str, weights: Any, gpu: bool = False) -> LayerTree:
    graph, (n_rows, n_columns) = _Graph.of(weights, gpu), weights.shape
    places, above, heaviest, lightest = _extreme_weights(name, graph)
    forest = Forest(n_rows + n_columns, graph.matrix.dtype)
    # The heaviest edges come first in Kruskal's order, so their forest is a part of the tree.
    row, column = np.divmod(places, graph.matrix.shape[1])
    ends = (row + graph.bases[0], column + graph.bases[1])
    forest.add(np.column_stack(ends[::-1] if graph.bases[0] else ends), -above)
    graph.complete(forest)
    edges, lengths = forest.in_order()
    edges[:, 1] -= n_rows
    return LayerTree((n_rows, n_columns), edges, abs(lengths), heaviest, lightest)


def _extreme_weights(name: str, graph: _Graph) -> tuple[np.ndarray, ...]:
    """The flat indices and magnitudes of all weights above some level, and the n − 1 at each end.

    A sample sets the levels, so that one pass keeps little more than is needed. If it misled, the
    pass is repeated.
    """
    matrix, wanted = graph.matrix, sum(graph.matrix.shape) - 1
    stride = coprime(wanted // _SAMPLE_HITS, matrix.shape[1])
    sample = np.sort(abs(graph.kernels.sample(matrix, stride)))
    rank, room = 2 * wanted // stride, 4 * wanted
    while True:
        low, high = sample[[rank, -1 - rank]] if 2 * rank < len(sample) else [sample[len(sample) // 2]] * 2
        places = np.empty((graph.n_tasks, room), np.int64)
        values, counts = np.empty((2, *places.shape), matrix.dtype), np.empty((graph.n_tasks, 4), np.int64)
        graph.kernels.extremes(matrix, low, high, places, values, counts)
        totals = counts.sum(axis=0).tolist()
        if counts[:, :2].max() > room:
            graph.check_finite(name)
            room = counts[:, :2].max()
        elif min(totals[0] + totals[2], totals[1] + totals[3]) < wanted and 2 * rank < len(sample):
            rank *= 3
        else:
            break
    places, above, below = (
        np.concatenate([part[:count] for part, count in zip(array, counts[:, side], strict=True)])
        for array, side in ((places, 0), (values[0], 0), (values[1], 1))
    )
    if not np.isfinite([high, above.max(initial=0)]).all():
        graph.check_finite(name)
    ties = np.repeat([low, high], [min(totals[3], wanted) * (low < high), min(totals[2], wanted)])
    known = np.sort(np.concatenate([below, ties, above]))
    return places, above, known[-wanted:], known[:wanted]
