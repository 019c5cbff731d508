"""Closed surfaces that represent voids.

A void is born at a critical triangle whose boundary is filled already. The triangle and that filling are a
closed surface. At its death the void equals a sum of older ones, so with theirs added the surface bounds.
"""

import collections

import numpy as np

from numtopo.homology.rips.complex_cpu import NONE, Complex
from numtopo.homology.rips.cycles_cpu import edge_numbers, flow_down
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.pairing import Pairing, relations_at_death, rivals_of, void_triangles


def void_cycle(filtration: Filtration, loops: Pairing, voids: Pairing, index: int) -> np.ndarray:
    """A small cycle that is born with the class ``index`` of ``pair_voids``, and first bounds at its death.

    Returns its triangles, of shape (k, 3), in lexical order.
    """
    creators = void_triangles(loops)
    chosen = [index]
    if len(rivals_of(voids, index)) > 0:
        keys = creators[:, 0] * filtration.n + creators[:, 1]
        chosen += list(relations_at_death(filtration, 2, keys, voids, index).get(index, []))
    graph = filtration.complex
    triangles = _vertices(graph, creators[chosen])

    # The triangles that kill loops leave a boundary that the triangles on edges and their apexes can fill.
    killed = _LoopFillings(graph, loops).solve(triangles)
    triangles = np.concatenate([triangles, _vertices(graph, loops.records[loops.killers[killed]])])
    replaced = flow_down(graph, _boundary(graph, triangles))
    filling = _vertices(graph, np.column_stack([replaced, graph.apex[replaced]]))
    return _contracted(graph, np.concatenate([triangles, filling]), voids.births[index])


def _vertices(graph: Complex, cells: np.ndarray) -> np.ndarray:
    """The vertices of triangles whose rows start with an edge's number and the third vertex."""
    return np.column_stack([graph.edges[cells[:, 0]], cells[:, 1]]).astype(np.int64)


def _boundary(graph: Complex, triangles: np.ndarray) -> np.ndarray:
    """The numbers of all their sides."""
    return edge_numbers(graph, triangles.take([0, 1, 0, 2, 1, 2], axis=1).reshape(-1, 2))


class _LoopFillings:
    """The boundaries of the triangles that kill loops, as sums of loops, reduced as far as they are needed.

    A set of loops is an integer with a bit for each.
    """

    def __init__(self, graph: Complex, loops: Pairing) -> None:
        self._graph = graph
        self._loops = loops
        self._loop_born_at = {edge: loop for loop, edge in enumerate(loops.births.tolist())}
        # For a loop: a boundary in which it is the youngest, and the loops whose killers have that boundary.
        self._reduced: dict[int, tuple[int, int]] = {}

    def solve(self, triangles: np.ndarray) -> list[int]:
        """The loops whose killers, with ``triangles``, have a boundary that goes round no loop."""
        unfinished = [(NONE, self._loops_round(triangles), 0)]
        while unfinished:
            loop, boundary, killed = unfinished.pop()
            while (youngest := boundary.bit_length() - 1) != loop and youngest in self._reduced:
                other_boundary, other_killed = self._reduced[youngest]
                boundary ^= other_boundary
                killed ^= other_killed
            if youngest == loop:
                self._reduced[loop] = (boundary, killed)
            else:  # That loop died earlier, and its own killer's boundary must be reduced first.
                killer = _vertices(self._graph, self._loops.records[self._loops.killers[[youngest]]])
                unfinished.append((loop, boundary, killed))
                unfinished.append((youngest, self._loops_round(killer), 1 << youngest))
        return [loop for loop, bit in enumerate(reversed(f"{killed:b}")) if bit == "1"]

    def _loops_round(self, triangles: np.ndarray) -> int:
        """The loops that the boundary of some triangles is the sum of."""
        met = flow_down(self._graph, _boundary(self._graph, triangles))
        critical = met[self._graph.apex[met] == NONE].tolist()
        return sum(1 << self._loop_born_at[edge] for edge in critical if edge in self._loop_born_at)


def _contracted(graph: Complex, triangles: np.ndarray, birth: int) -> np.ndarray:
    """A surface with fewer triangles and the same class, among the edges up to number ``birth``.

    A vertex can merge into one that is joined to all its neighbours on the surface: the triangles before and
    after differ by the boundaries of tetrahedra.
    """
    stars: dict[int, set[frozenset[int]]] = collections.defaultdict(set)

    def toggle(triangle: frozenset[int]) -> None:
        for corner in triangle:
            stars[corner] ^= {triangle}

    for corners in triangles.tolist():
        toggle(frozenset(corners))
    has_shrunk = True
    while has_shrunk:
        has_shrunk = False
        for vertex in sorted(stars, key=lambda corner: len(stars[corner])):
            neighbours = sorted(frozenset().union(*stars[vertex]) - {vertex})
            target = _joined_to_all(graph, neighbours, birth)
            if target == NONE:
                continue
            for triangle in list(stars[vertex]):
                toggle(triangle)
                if target not in triangle:
                    toggle(triangle - {vertex} | {target})
            has_shrunk = True
    surface = set().union(*stars.values())
    return np.array(sorted(map(sorted, surface)), np.int64)


def _joined_to_all(graph: Complex, vertices: list[int], birth: int) -> int:
    """The first of the ``vertices`` that edges up to number ``birth`` join to all the others, or ``NONE``."""
    pairs = np.empty((len(vertices), 2), np.int64)
    pairs[:, 1] = vertices
    for vertex in vertices:
        pairs[:, 0] = vertex
        if np.count_nonzero(edge_numbers(graph, pairs) <= birth) == len(vertices) - 1:
            return vertex
    return NONE
