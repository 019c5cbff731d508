"""The memory in which classes are paired, which grows as it is needed and as far as there is any."""

import math

import numpy as np

from numtopo.homology.rips.cells_cpu import FULL, IS_BITS, N_DEATHS, NODES_FULL, POOL_FULL, Cells, index_nodes
from numtopo.homology.rips.class_sums_cpu import VECTOR_WORDS, WORD_BITS, Generators
from numtopo.homology.rips.classes_cpu import pair_classes
from numtopo.homology.rips.edge_lists_cpu import incident_edges
from numtopo.homology.rips.filtration import Filtration
from numtopo.runtime.limits import check_memory

_LEAST_NODES = 4096
_NO_INCIDENCE = np.empty(0, np.int64), np.empty(0, np.int32)


class Classes:
    """The classes of one dimension, born at the cells ``keys``."""

    def __init__(self, filtration: Filtration, dim: int, keys: np.ndarray) -> None:
        self._filtration = filtration
        self._keys = keys
        n_nodes = max(_LEAST_NODES, 2 << len(keys).bit_length())
        starts, incident = incident_edges(filtration.n, filtration.edges) if dim == 2 else _NO_INCIDENCE
        self._cells = Cells(
            dim=dim,
            nodes=np.empty((n_nodes, IS_BITS + 1), np.int64),
            slots=np.zeros(2 * n_nodes, np.int32),
            pool=np.empty(8 * n_nodes, np.int32),
            state=np.zeros(N_DEATHS + 1, np.int64),
            starts=starts,
            incident=incident,
            search=np.empty((2, filtration.n), np.int64),
        )
        n_words = VECTOR_WORDS * math.ceil(len(keys) / (WORD_BITS * VECTOR_WORDS))
        self._generators = Generators(
            killers=np.full(len(keys), -1),
            dead=np.zeros(n_words, np.int32),
            total=np.zeros(n_words, np.int32),
            odd=np.zeros(len(keys), np.uint8),
            listed=np.empty(len(keys), np.int32),
        )
        self._stack = np.empty(n_nodes, np.int32)

    def killers(self, records: np.ndarray) -> np.ndarray:
        """The record that ends each class, or −1. The ``records`` must begin with those of the last call."""
        while True:
            pair_classes(
                self._cells, self._generators, self._filtration.complex, self._keys, records, self._stack
            )
            if not self._cells.state[FULL]:
                return self._generators.killers
            self._grow(records.nbytes)

    def _grow(self, other_bytes: int) -> None:
        cells = self._cells
        held = other_bytes + self._filtration.n_bytes
        held += sum(array.nbytes for array in (cells.nodes, cells.slots, cells.pool, self._stack))

        def doubled(array: np.ndarray) -> np.ndarray:
            job = f"Homology in dimension {cells.dim}, with {len(self._keys):,} classes,"
            check_memory(
                held + 2 * array.nbytes, job, "Lower max_dim, the threshold or the number of points."
            )
            larger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
            larger[: len(array)] = array
            return larger

        if cells.state[FULL] == NODES_FULL:
            nodes = doubled(cells.nodes)
            self._cells = cells._replace(nodes=nodes, slots=np.zeros(2 * len(nodes), np.int32))
            index_nodes(self._cells)
        elif cells.state[FULL] == POOL_FULL:
            self._cells = cells._replace(pool=doubled(cells.pool))
        else:
            self._stack = doubled(self._stack)
        cells.state[FULL] = 0
