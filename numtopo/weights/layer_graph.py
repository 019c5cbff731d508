"""A weight matrix as a complete bipartite graph: a vertex for each row and column, and an edge for each entry."""

from typing import Any, NamedTuple

import numpy as np

from numtopo.runtime.threads import get_threads
from numtopo.validation import as_floats, check_finite, read_only, to_host
from numtopo.validation.devices import to_gpu

_ENTRIES_PER_TASK = 1 << 15
_EXACT_IN_FLOAT32 = 1 << 24  # The kernels hold vertex numbers as floats.


class LayerGraph(NamedTuple):
    """A layer as the kernels read it. Its rows are the first vertices, and its columns the rest."""

    name: str
    matrix: Any  # C-contiguous on the host, or an array on the GPU.
    is_transposed: bool  # Whether ``matrix`` is the layer's transpose, which spares a copy.
    n_tasks: int
    gpu: bool

    @property
    def first_vertices(self) -> tuple[int, int]:
        """The vertex of the first row of ``matrix``, and that of its first column."""
        n_rows, n_columns = self.matrix.shape
        return (n_columns, 0) if self.is_transposed else (0, n_rows)

    def edges_at(self, places: np.ndarray) -> np.ndarray:
        """The edges at these flat indices of ``matrix``, each with its smaller vertex first."""
        rows, columns = np.divmod(places, self.matrix.shape[1])
        if self.is_transposed:
            return np.column_stack([columns, self.matrix.shape[1] + rows])
        return np.column_stack([rows, self.matrix.shape[0] + columns])

    def check_finite(self) -> None:
        label = f"Layer {self.name!r}, transposed," if self.is_transposed else f"Layer {self.name!r}"
        check_finite(to_host(self.matrix) if self.gpu else self.matrix, label)


def layer_graph(name: str, weights: Any, gpu: bool = False) -> LayerGraph:
    """The graph of a NumPy matrix or, with ``gpu``, of one that may be on the GPU."""
    matrix = weights
    is_transposed = False
    if isinstance(weights, np.ndarray):
        is_transposed = weights.flags.f_contiguous and not weights.flags.c_contiguous
        matrix = as_floats(weights.T if is_transposed else weights)
    if gpu:
        return LayerGraph(name, to_gpu(matrix), is_transposed, 1, gpu)
    if sum(matrix.shape) > _EXACT_IN_FLOAT32:
        matrix = matrix.astype(np.float64, copy=False)
    n_tasks = 1
    if matrix.size > _ENTRIES_PER_TASK:
        n_tasks = min(get_threads(), len(matrix), matrix.size // _ENTRIES_PER_TASK)
    return LayerGraph(name, read_only(matrix), is_transposed, n_tasks, gpu)
