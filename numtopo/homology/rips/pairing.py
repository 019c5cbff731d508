"""Which critical edge ends which, in dimensions 1 and 2."""

from typing import NamedTuple

import numpy as np

from numtopo.geometry.trees.union_find_cpu import link
from numtopo.homology.rips.cascades_cpu import mark_cascades
from numtopo.homology.rips.classes import Classes
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.lunes import critical_records
from numtopo.runtime.limits import check_memory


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
            classes = Classes(filtration, 1, births * filtration.n)
        killers = classes.killers(records)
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
    classes = Classes(filtration, 2, births * filtration.n + triangles[:, 1])
    first, stop = births[0], births[-1]
    while True:
        stop = min(len(filtration.edges), stop + stop // 3 + 1000)
        records = np.concatenate([records, critical_records(filtration, first, stop, True)])
        killers = classes.killers(records)
        if stop == len(filtration.edges) or killers.min() >= 0:
            return Pairing(births, killers, records)
        first = stop


def cascade_edges(filtration: Filtration, loops: Pairing) -> np.ndarray:
    """The numbers of the edges met in reducing each loop's death triangle to its birth edge."""
    by_death = loops.killers.argsort()
    met = np.zeros(loops.deaths.max(initial=0) + 1, bool)
    check_memory(len(met) * len(by_death) / 8, "Tracing the loops' cascades", "Use a smaller batch.")
    mark_cascades(filtration.complex, loops.births[by_death], loops.records[loops.killers[by_death]], met)
    return met.nonzero()[0]
