"""Which critical edge ends which, in dimensions 1 and 2."""

from typing import NamedTuple

import numpy as np

from numtopo.geometry.trees.union_find_cpu import link
from numtopo.homology.rips.cascades_cpu import mark_cascades
from numtopo.homology.rips.classes import Classes
from numtopo.homology.rips.complex_cpu import NONE
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.lunes import NO_RECORDS, critical_records
from numtopo.runtime.limits import check_memory


class Pairing(NamedTuple):
    """The classes of one dimension in the order of their birth, with those that last no time at all."""

    births: np.ndarray  # The number of each class's birth edge.
    killers: np.ndarray  # The number of the record that ends each class, or −1.
    records: np.ndarray  # The critical boundaries, as `lunes_cpu` describes them.

    @property
    def deaths(self) -> np.ndarray:
        """The number of each class's death edge, or −1."""
        edges = np.concatenate([self.records[:, 0], [NONE]])  # As an index, NONE finds itself.
        return edges[self.killers]


def pair_loops(filtration: Filtration) -> Pairing:
    """Pair dimension 1. This extends a new ``filtration`` until every loop has died, or it is whole."""
    records = _extend(filtration)
    births = _loop_births(filtration)  # All of them are among the first edges.
    classes = Classes(filtration, 1, births * filtration.n)
    killers = classes.killers(records)
    while not filtration.is_whole and _any_alive(killers):
        records = np.concatenate([records, _extend(filtration)])
        killers = classes.killers(records)
    return Pairing(births, killers, records)


def _any_alive(killers: np.ndarray) -> bool:
    return bool(np.count_nonzero(killers == NONE))


def _extend(filtration: Filtration) -> np.ndarray:
    """Add the next edges, and return their critical triangles."""
    first = len(filtration.edges)
    filtration.extend()
    return critical_records(filtration, first, len(filtration.edges), cycles=False)


def _loop_births(filtration: Filtration) -> np.ndarray:
    """The critical edges that join no two components. The others are the spanning forest."""
    critical = (filtration.apex == NONE).nonzero()[0]
    edges = filtration.edges.take(critical, axis=0).astype(np.int64)
    order = np.arange(len(critical))
    n_joining = link(np.arange(filtration.n), edges, order)
    joining = order[:n_joining]
    if not filtration.has_matrix:
        filtration.forest.add(edges[joining], filtration.lengths[critical[joining]])
    joins = np.zeros(len(critical), bool)
    joins[joining] = True
    return critical[~joins]


def void_triangles(loops: Pairing) -> np.ndarray:
    """The records of the critical triangles that fill no loop. Each of them creates a void."""
    return np.delete(loops.records, loops.killers[loops.killers != NONE], axis=0).astype(np.int64)


def pair_voids(filtration: Filtration, loops: Pairing) -> Pairing:
    """Pair dimension 2 of a whole ``filtration``. Lunes are searched for cycles only while a void may be alive."""
    triangles = void_triangles(loops)
    births = triangles[:, 0]
    if len(births) == 0:
        return Pairing(births, np.empty(0, np.int64), NO_RECORDS)
    classes = Classes(filtration, 2, births * filtration.n + triangles[:, 1])
    records = NO_RECORDS
    first = births[0]
    stop = births[-1]
    while True:
        stop = min(len(filtration.edges), stop + stop // 3 + 1000)
        records = np.concatenate([records, critical_records(filtration, first, stop, cycles=True)])
        killers = classes.killers(records)
        if stop == len(filtration.edges) or not _any_alive(killers):
            return Pairing(births, killers, records)
        first = stop


def rivals_of(pairing: Pairing, index: int) -> np.ndarray:
    """The classes that are older than the class ``index`` and alive at its death. With no death there are none."""
    killer = pairing.killers[index]
    if killer == NONE:
        return np.empty(0, np.int64)
    older = pairing.killers[:index]
    return np.flatnonzero((older == NONE) | (older > killer))


def relations_at_death(
    filtration: Filtration, dim: int, keys: np.ndarray, pairing: Pairing, index: int
) -> dict[int, np.ndarray]:
    """``Classes.relations`` up to the class ``index``, just after its death. ``keys`` are all the birth cells."""
    classes = Classes(filtration, dim, keys)
    classes.killers(pairing.records[: pairing.killers[index] + 1])
    return classes.relations(index + 1)


def cascade_edges(filtration: Filtration, loops: Pairing) -> np.ndarray:
    """The numbers of the edges met in reducing each loop's death triangle to its birth edge."""
    by_death = loops.killers.argsort()
    met = np.zeros(loops.deaths.max(initial=0) + 1, bool)
    check_memory(len(met) * len(by_death) / 8, "Tracing the loops' cascades", "Use a smaller batch.")
    triangles = loops.records[loops.killers[by_death]]
    mark_cascades(filtration.complex, loops.births[by_death], triangles, met)
    return met.nonzero()[0]
