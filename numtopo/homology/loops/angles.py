"""Circular coordinates (de Silva, Morozov and Vejdemo-Johansson, 2011), on the vertices that go round a loop."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import LinearOperator, cg

from numtopo.geometry.trees.union_find_cpu import link

_N_ARCS = 8
_LEAST_SLOPE = 0.15  # Of the typical slope on the cycle. Below it the angle stands still, as on a dead end.
_ROUNDS = 3
_TOLERANCE = 1e-6


class WindingGraph(NamedTuple):
    """Edges between ``n`` vertices, with their lengths and the values of a cocycle."""

    n: int
    edges: np.ndarray
    lengths: np.ndarray
    cocycle: np.ndarray

    @classmethod
    def of(cls, n: int, edges: np.ndarray, lengths: np.ndarray, cocycle: np.ndarray) -> "WindingGraph":
        """With the edges in the order of their vertices, from which SciPy builds a matrix far sooner."""
        edges = edges.astype(np.int64)
        order = np.argsort(edges[:, 0] * n + edges[:, 1])
        return cls(n, edges.take(order, axis=0), lengths[order], cocycle[order])

    def among(self, is_member: np.ndarray) -> "WindingGraph":
        """Only the edges whose two ends are members."""
        kept = np.flatnonzero(is_member[self.edges[:, 0]] & is_member[self.edges[:, 1]])
        return WindingGraph(self.n, self.edges.take(kept, axis=0), self.lengths[kept], self.cocycle[kept])

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each vertex, the sum of the ``values`` of its edges."""
        return np.bincount(self.edges[:, 0], values, self.n) + np.bincount(self.edges[:, 1], values, self.n)

    def weights(self) -> np.ndarray:
        """Each edge counts by one over its ends' degrees.

        Otherwise the angle would hardly move where the points are dense, and do its turning where they are sparse.
        """
        degrees = self.degrees() + 1
        return 1 / (degrees[self.edges[:, 0]] * degrees[self.edges[:, 1]])

    def steps(self, turns: np.ndarray) -> np.ndarray:
        """How far the angle ``turns`` moves along each edge."""
        return self.cocycle + turns[self.edges[:, 1]] - turns[self.edges[:, 0]]

    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=self.n)


def vertex_angles(graph: WindingGraph, cycle: np.ndarray, nearness: float) -> np.ndarray:
    """An angle for each vertex, which rises from 0 to 2π along the ``cycle``, or NaN for those with no part in it.

    A vertex has a part if an edge no longer than ``nearness`` joins it to the cycle. So it has if the angle
    moves on where it lies, and vertices of its own angle join it to the cycle. That takes in the whole of a
    cylinder or a torus, and leaves out other clusters, dead ends and a parallel branch.
    """
    is_near = _near(graph, cycle, nearness)
    is_member = _joined(graph.n, graph.edges, is_near)
    graph = graph.among(is_member)
    turns = _smoothest_turns(graph)
    for _ in range(_ROUNDS):
        staying = is_member & (
            is_near | (_moves_on(graph, turns, cycle) & _level_with(graph, turns, is_near))
        )
        if np.array_equal(staying, is_member):
            break
        is_member = _joined(graph.n, graph.among(staying).edges, is_near)
        graph = graph.among(is_member)
        turns = _smoothest_turns(graph)

    steps = (np.diff(turns[cycle], append=turns[cycle[0]]) + 0.5) % 1 - 0.5
    direction = 1 if steps.sum() >= 0 else -1
    angles = 2 * np.pi * (direction * (turns - turns[cycle[0]]) % 1)
    return np.where(is_member, angles, np.nan)


def simplest_cocycle(graph: WindingGraph, others: list[np.ndarray]) -> WindingGraph:
    """The graph with the whole multiples of ``others`` taken from its cocycle that leave the smoothest angle.

    On a torus, a bar's cocycle may be either angle plus any multiple of the other.
    """
    weights = graph.weights()
    own = graph.steps(_smoothest_turns(graph))
    for cocycle in others:
        other_graph = graph._replace(cocycle=cocycle)
        other = other_graph.steps(_smoothest_turns(other_graph))
        multiple = np.round((weights * own * other).sum() / (weights * other * other).sum())
        own -= multiple * other
        graph = graph._replace(cocycle=graph.cocycle - multiple * cocycle)
    return graph


def _near(graph: WindingGraph, cycle: np.ndarray, reach: float) -> np.ndarray:
    """Which vertices are on the cycle, or within ``reach`` of one that is."""
    is_near = np.zeros(graph.n, bool)
    is_near[cycle] = True
    short = graph.edges[graph.lengths <= reach]
    is_near[short[is_near[short].any(axis=1)]] = True
    return is_near


def _joined(n: int, edges: np.ndarray, is_seed: np.ndarray) -> np.ndarray:
    """Which vertices the ``edges`` join to a seed."""
    components = np.arange(n)
    link(components, edges, np.arange(len(edges)))
    return np.isin(components, components[is_seed])


def _smoothest_turns(graph: WindingGraph) -> np.ndarray:
    """The function, in whole turns, whose differences come nearest to cancelling the cocycle."""
    starts, ends = graph.edges.T
    weights = graph.weights()
    flows = weights * graph.cocycle
    outflow = np.bincount(starts, flows, graph.n) - np.bincount(ends, flows, graph.n)

    # The Laplacian is scaled to a diagonal of ones, which speeds the solver as a preconditioner would.
    totals = graph.sums(weights)
    scales = 1 / np.sqrt(np.where(totals > 0, totals, 1))
    upper = csr_array((weights * scales[starts] * scales[ends], (starts, ends)), (graph.n, graph.n))
    laplacian = eye_array(graph.n, format="csr") - upper - upper.T
    operator = LinearOperator(laplacian.shape, laplacian.dot, dtype=float)
    scaled_turns, _ = cg(operator, scales * outflow, rtol=_TOLERANCE)
    return scales * scaled_turns


def _moves_on(graph: WindingGraph, turns: np.ndarray, cycle: np.ndarray) -> np.ndarray:
    """At which vertices the angle changes with the distance at a fair share of its rate on the cycle."""
    steps = graph.steps(turns)
    squared_lengths = graph.sums(np.square(graph.lengths / graph.lengths.max()))
    slopes = np.sqrt(graph.sums(steps * steps) / np.where(squared_lengths > 0, squared_lengths, 1))
    return slopes > _LEAST_SLOPE * np.median(slopes[cycle])


def _level_with(graph: WindingGraph, turns: np.ndarray, is_near: np.ndarray) -> np.ndarray:
    """Which vertices are joined to a near one within one arc of the angle. The arcs overlap by half."""
    is_level = np.zeros(graph.n, bool)
    for shift in (0, 0.5):
        arcs = np.floor(turns * _N_ARCS + shift) % _N_ARCS
        within = arcs[graph.edges[:, 0]] == arcs[graph.edges[:, 1]]
        is_level |= _joined(graph.n, graph.edges.compress(within, axis=0), is_near)
    return is_level
