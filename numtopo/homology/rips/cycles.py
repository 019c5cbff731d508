"""Short cycles that represent loops. docs/theory.md says why they are true representatives.

A cycle through a loop's birth edge, with earlier edges otherwise, exists from the birth on and bounds no
earlier than the death. It bounds at the death unless it also goes round a *rival*: an older loop that outlives
this one. So with no rival the shortest cycle through the birth edge is the answer.
"""

import itertools

import numpy as np

from numtopo.homology.rips.complex_cpu import NONE, incident_edges
from numtopo.homology.rips.cycles_cpu import (
    Network,
    Paths,
    best_bridge,
    flow_down,
    shortest_paths,
    spread_labels,
)
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.pairing import Pairing, relations_at_death, rivals_of

_MOST_COVERING_EDGES = 400_000  # A search of so many takes about ten milliseconds.
_LABEL_BITS = 62
_LEAST_WEIGHT = 1e-9  # In birth lengths. Among equally long paths, the one with the fewest edges wins.


def loop_cycle(filtration: Filtration, pairing: Pairing, index: int) -> np.ndarray:
    """A short cycle that is born with the class ``index`` of ``pair_loops``, and first bounds at its death.

    Returns its edges, of shape (k, 2), in walking order from the birth edge on: each starts where the one
    before it ends. If the cycle needs several closed paths, they follow each other, and each is simple.
    """
    birth = int(pairing.births[index])
    network = _network(filtration, birth)
    rivals = rivals_of(pairing, index)
    if len(rivals) == 0:
        chain, _ = _shortest_through(network, birth)
    else:
        classes = _ClassesAtDeath(filtration, pairing, index, rivals)
        network = network._replace(labels=classes.edge_labels())
        chain = _avoiding_rivals(network, birth, classes)
        n_labels = 2 ** len(rivals)
        if n_labels * max(birth, filtration.n) <= _MOST_COVERING_EDGES:
            walk = _shortest_walk(network, birth, n_labels)
            if walk is not None and network.weights[walk].sum() < network.weights[chain].sum():
                chain = walk
    return walking_order(filtration.edges[np.sort(chain)])


def _network(filtration: Filtration, birth: int) -> Network:
    edges = filtration.edges[: birth + 1]
    weights = filtration.lengths[: birth + 1].astype(float)
    if weights[birth] > 0:
        weights /= weights[birth]  # So that no sum overflows.
    weights += _LEAST_WEIGHT
    return Network(edges, incident_edges(filtration.n, edges), weights, np.zeros(len(edges), np.int64))


class _ClassesAtDeath:
    """What the cycles that exist at a loop's birth come to at its death: each is a sum of rivals."""

    def __init__(self, filtration: Filtration, pairing: Pairing, index: int, rivals: np.ndarray) -> None:
        self._complex = filtration.complex
        self._births = pairing.births[: index + 1]
        self._rivals = rivals
        keys = pairing.births * filtration.n
        self._relations = relations_at_death(filtration, 1, keys, pairing, index)

    def edge_labels(self) -> np.ndarray:
        """Each rival gets a bit or, if there are too many, a random label. All else follows from those."""
        of_classes = np.zeros(len(self._births), np.int64)
        if len(self._rivals) <= _LABEL_BITS:
            of_classes[self._rivals] = 1 << np.arange(len(self._rivals))
        else:
            of_classes[self._rivals] = np.random.default_rng(0).integers(
                2**_LABEL_BITS, size=len(self._rivals)
            )
        for dead, older in self._relations.items():
            of_classes[dead] = np.bitwise_xor.reduce(of_classes[older])
        labels = np.zeros(self._births[-1] + 1, np.int64)
        labels[self._births] = of_classes
        spread_labels(self._complex, self._births[self._rivals[0]], labels)
        return labels

    def youngest_rival(self, cycle: np.ndarray) -> int:
        """The birth edge of the youngest rival in a cycle's class, or ``NONE`` if it bounds. This is exact."""
        in_class = np.isin(self._births, flow_down(self._complex, cycle))
        for dead, older in reversed(self._relations.items()):
            if in_class[dead]:
                in_class[older] ^= True
        left = self._rivals[in_class[self._rivals]]
        return int(self._births[left[-1]]) if len(left) else NONE


def _avoiding_rivals(network: Network, birth: int, classes: _ClassesAtDeath) -> np.ndarray:
    """A short cycle through the ``birth`` edge that bounds at the death. The very shortest is NP-hard to find.

    Adding the shortest cycle through the birth edge of the youngest rival that is left removes that rival, and
    brings in no younger one, so this ends. At each step a detour may remove all rivals at once.
    """
    true_weights = network.weights

    def weight(cycle: np.ndarray) -> float:
        return float(true_weights[cycle].sum())

    solutions: list[np.ndarray] = []
    so_far = np.empty(0, np.int64)
    edge = birth
    while not solutions or weight(so_far) < min(map(weight, solutions)):
        shortest, paths = _shortest_through(network, edge)
        extended = np.setxor1d(so_far, shortest)
        rival = classes.youngest_rival(extended)
        if rival == NONE:
            solutions.append(extended)
            break
        detour = _detour(network, edge, paths, np.bitwise_xor.reduce(network.labels[so_far]))
        if detour is not None:
            candidate = np.setxor1d(so_far, detour)
            if classes.youngest_rival(candidate) == NONE:  # Labels are only hashes.
                solutions.append(candidate)
        so_far = extended
        network = network._replace(weights=true_weights.copy())
        network.weights[so_far] = _LEAST_WEIGHT  # An edge that is taken again cancels.
        edge = rival
    return min(solutions, key=weight)


def _shortest_through(network: Network, edge: int) -> tuple[np.ndarray, Paths]:
    """The shortest cycle whose last edge is ``edge``, and the shortest paths from that edge's first end."""
    u, v = network.edges[edge].tolist()
    paths = shortest_paths(network, u, edge, 1)
    return np.array([edge, *_path(network, paths, v)]), paths


def _detour(network: Network, edge: int, from_first_end: Paths, label: int) -> np.ndarray | None:
    """A short cycle with the given ``label`` whose last edge is ``edge``, if two shortest paths make one."""
    from_second_end = shortest_paths(network, int(network.edges[edge, 1]), edge, 1)
    bridge, a, b = best_bridge(network, edge, from_first_end, from_second_end, label ^ network.labels[edge])
    if bridge == NONE:
        return None
    return _modulo_two(
        [edge, *_path(network, from_first_end, a), bridge, *_path(network, from_second_end, b)]
    )


def _shortest_walk(network: Network, birth: int, n_labels: int) -> np.ndarray | None:
    """The shortest closed walk through the ``birth`` edge that bounds at the death, if one does."""
    u, v = network.edges[birth].tolist()
    path = _path(network, shortest_paths(network, u, birth, n_labels), v, int(network.labels[birth]))
    return _modulo_two([birth, *path]) if path else None


def _modulo_two(walk: list[int]) -> np.ndarray:
    numbers, counts = np.unique(walk, return_counts=True)
    return numbers[counts % 2 == 1]


def _path(network: Network, paths: Paths, vertex: int, label: int = 0) -> list[int]:
    """The edges from ``vertex`` back to the root, on the path with this ``label``, if there is one."""
    path = []
    while (edge := int(paths.last_edge[vertex * paths.n_labels + label % paths.n_labels])) != NONE:
        path.append(edge)
        u, v = network.edges[edge].tolist()
        vertex = v if vertex == u else u
        label ^= int(network.labels[edge])
    return path


def walking_order(edges: np.ndarray) -> np.ndarray:
    """A cycle's edges as simple closed paths, one after another. Its last edge comes first."""
    unused: dict[int, list[int]] = {}
    for u, v in edges.tolist():
        unused.setdefault(u, []).append(v)
        unused.setdefault(v, []).append(u)
    steps: list[tuple[int, int]] = []
    for start in edges[::-1, 0].tolist():
        closed_paths = []
        walk = [start]
        place_of = {start: 0}
        while unused[walk[-1]]:
            vertex = unused[walk[-1]].pop()
            unused[vertex].remove(walk[-1])
            if vertex not in place_of:
                place_of[vertex] = len(walk)
                walk.append(vertex)
                continue
            # The walk has met itself, so the part since then is a closed path.
            place = place_of[vertex]
            closed_paths.append([*walk[place:], vertex])
            for passed in walk[place + 1 :]:
                del place_of[passed]
            del walk[place + 1 :]
        closed_paths.sort(key=lambda path: path[0] != start)
        for path in closed_paths:
            steps += itertools.pairwise(path)
    return np.array(steps, np.int64)
