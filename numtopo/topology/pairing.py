"""Which critical edge ends which, in dimensions 1 and 2."""

from typing import NamedTuple

import numpy as np

from numtopo.kernels.cpu.cascades import mark_cascades
from numtopo.kernels.cpu.cells import FULL, Cells
from numtopo.kernels.cpu.classes import pair_classes
from numtopo.kernels.cpu.edge_lists import incident_edges
from numtopo.kernels.cpu.union_find import link
from numtopo.limits import check_memory
from numtopo.topology.filtration import Filtration
from numtopo.topology.lunes import critical_records

_BYTES_PER_CELL = 72
_NO_INCIDENCE = np.empty(0, np.int64), np.empty(0, np.int32)


class Pairing(NamedTuple):
    """Classes by the numbers of their birth edges, and the record that kills each, or −1."""

    births: np.ndarray
    killers: np.ndarray
    records: np.ndarray

    @property
    def deaths(self) -> np.ndarray:
        """The numbers of the death edges, or −1."""
        return np.concatenate([self.records[:, 0], [-1]])[self.killers]


def pair_loops(filtration: Filtration) -> Pairing:
    """This extends the filtration until every loop has died, or it is whole."""
    records = np.empty((0, 3), np.int32)
    while True:
        first = len(filtration.edges)
        filtration.extend()
        records = np.concatenate([records, critical_records(filtration, first, len(filtration.edges), False)])
        if not first:  # All births are among the first edges.
            births = _outside_forest(filtration, (filtration.apex < 0).nonzero()[0])
        killers = _pair(filtration, 1, births * filtration.n, records, _NO_INCIDENCE)
        if filtration.is_whole or killers.min(initial=0) >= 0:
            return Pairing(births, killers, records)


def _outside_forest(filtration: Filtration, critical: np.ndarray) -> np.ndarray:
    edges, order = filtration.edges.take(critical, axis=0).astype(np.int64), np.arange(len(critical))
    joining = order[: link(np.arange(filtration.n), edges, order)]
    if filtration.is_sparse:
        filtration.forest.add(edges[joining], filtration.lengths[critical[joining]])
    outside = np.ones(len(critical), bool)
    outside[joining] = False
    return critical[outside]


def pair_voids(filtration: Filtration, loops: Pairing) -> Pairing:
    """The filtration must be whole. Lunes are searched for cycles only as far as a void may be alive."""
    triangles = np.delete(loops.records, loops.killers[loops.killers >= 0], axis=0).astype(np.int64)
    births, records = triangles[:, 0], np.empty((0, 3), np.int32)
    if not len(births):
        return Pairing(births, births, records)
    incidence = incident_edges(filtration.n, filtration.edges)
    first, stop = births[0], births[-1]
    while True:
        stop = min(len(filtration.edges), stop + stop // 3 + 1000)
        records = np.concatenate([records, critical_records(filtration, first, stop, True)])
        killers = _pair(filtration, 2, births * filtration.n + triangles[:, 1], records, incidence)
        if stop == len(filtration.edges) or killers.min() >= 0:
            return Pairing(births, killers, records)
        first = stop


def _pair(
    filtration: Filtration, dim: int, keys: np.ndarray, records: np.ndarray, incidence: tuple[np.ndarray, ...]
) -> np.ndarray:
    size = 1 << (2 * len(keys) + (8 if dim == 1 else 4) * len(records) + 64).bit_length()
    while True:
        check_memory(
            _BYTES_PER_CELL * size, f"Homology in dimension {dim}", "Lower max_dim or the threshold."
        )
        nodes, slots = np.empty((size, 4), np.int64), np.zeros(2 * size, np.int32)
        pool, stack, state = np.empty(6 * size, np.int32), np.empty(2 * size, np.int32), np.zeros(4, np.int64)
        cells = Cells(
            dim, nodes, slots, pool, state, incidence[0], incidence[1], np.empty((2, filtration.n), np.int64)
        )
        killers = np.zeros(len(keys), np.int64) - 1
        pair_classes(cells, filtration.complex, keys, records, stack, killers)
        if not state[FULL]:
            return killers
        size *= 4


def cascade_edges(filtration: Filtration, loops: Pairing) -> np.ndarray:
    """The numbers of the edges met in reducing each loop's death triangle to its birth edge."""
    by_death = loops.killers.argsort()
    met = np.zeros(loops.deaths.max(initial=0) + 1, bool)
    check_memory(len(met) * len(by_death) / 8, "Tracing the loops' cascades", "Use a smaller batch.")
    mark_cascades(filtration.complex, loops.births[by_death], loops.records[loops.killers[by_death]], met)
    return met.nonzero()[0]
