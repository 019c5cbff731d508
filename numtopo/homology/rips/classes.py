"""The memory in which classes are paired, which grows as it is needed and as far as there is any."""

import numpy as np

from numtopo.homology.rips.class_sums_cpu import VECTOR_WORDS, WORD_BITS, Generators
from numtopo.homology.rips.classes_cpu import pair_classes
from numtopo.homology.rips.complex_cpu import NONE, Incidence, incident_edges
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.flow_cpu import LuneSearch
from numtopo.homology.rips.nodes_cpu import (
    FULL,
    IS_BITS,
    LENGTH,
    N_COLUMNS,
    N_STATES,
    NODES_FULL,
    POOL_FULL,
    START,
    Cells,
    index_nodes,
)
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.limits import check_memory

_LEAST_NODES = 4096
_NOTHING = np.empty(0, np.int64)
_NO_SEARCH = LuneSearch(Incidence(_NOTHING, np.empty(0, np.int32)), _NOTHING, _NOTHING)


class Classes:
    """The classes of dimension ``dim``, which are born at the cells with the given ``keys``."""

    def __init__(self, filtration: Filtration, dim: int, keys: np.ndarray) -> None:
        self._filtration = filtration
        self._keys = keys
        n_classes = len(keys)
        n_nodes = max(_LEAST_NODES, 2 << n_classes.bit_length())  # A power of two, for the hash table.
        self._cells = Cells(
            dim=dim,
            nodes=np.empty((n_nodes, N_COLUMNS), np.int64),
            slots=np.zeros(2 * n_nodes, np.int32),
            pool=np.empty(8 * n_nodes, np.int32),
            state=np.zeros(N_STATES, np.int64),
        )
        n_words = VECTOR_WORDS * ceil_divide(n_classes, WORD_BITS * VECTOR_WORDS)
        self._generators = Generators(
            killers=np.full(n_classes, NONE),
            dead=np.zeros(n_words, np.int32),
            total=np.zeros(n_words, np.int32),
            odd=np.zeros(n_classes, np.uint8),
            listed=np.empty(n_classes, np.int32),
        )
        self._stack = np.empty(n_nodes, np.int32)
        self._search = _NO_SEARCH
        if dim == 2:
            n = filtration.n
            incidence = incident_edges(n, filtration.edges)
            self._search = LuneSearch(incidence, lune=np.empty(n, np.int64), source=np.empty(n, np.int64))

    def killers(self, records: np.ndarray) -> np.ndarray:
        """The record that ends each class, or −1. The ``records`` must begin with those of the last call."""
        filtration = self._filtration.complex
        while True:
            pair_classes(
                self._cells, self._generators, filtration, self._search, self._keys, records, self._stack
            )
            if not self._cells.state[FULL]:
                return self._generators.killers
            self._grow(records)

    def relations(self, stop: int) -> dict[int, np.ndarray]:
        """For each dead class before number ``stop``, in order, the older ones whose sum it is, if any."""
        nodes = self._cells.nodes
        relations = {}
        for dead in np.flatnonzero(nodes[:stop, LENGTH] > 0).tolist():
            start = nodes[dead, START]
            entries = self._cells.pool[start : start + nodes[dead, LENGTH]]
            if nodes[dead, IS_BITS]:
                entries = np.flatnonzero(np.unpackbits(entries.view(np.uint8), bitorder="little"))
            relations[dead] = entries
        return relations

    def _grow(self, records: np.ndarray) -> None:
        """Double the array that is full."""
        cells = self._cells
        if cells.state[FULL] == NODES_FULL:
            nodes = self._doubled(cells.nodes, records)
            self._cells = cells._replace(nodes=nodes, slots=np.zeros(2 * len(nodes), np.int32))
            index_nodes(self._cells)
        elif cells.state[FULL] == POOL_FULL:
            self._cells = cells._replace(pool=self._doubled(cells.pool, records))
        else:
            self._stack = self._doubled(self._stack, records)
        cells.state[FULL] = 0

    def _doubled(self, array: np.ndarray, records: np.ndarray) -> np.ndarray:
        cells = self._cells
        held = (records, cells.nodes, cells.slots, cells.pool, self._stack)
        n_bytes = self._filtration.n_bytes + sum(other.nbytes for other in held) + 2 * array.nbytes
        job = f"Homology in dimension {cells.dim}, with {len(self._keys):,} classes,"
        check_memory(n_bytes, job, "Lower max_dim, the threshold or the number of points.")
        larger = np.empty((2 * len(array), *array.shape[1:]), array.dtype)
        larger[: len(array)] = array
        return larger
