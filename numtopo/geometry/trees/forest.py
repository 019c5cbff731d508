"""A spanning forest that grows by Kruskal's sweep or Borůvka's rounds, whatever finds the edges."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from numtopo.geometry.trees.rounds_cpu import first_edges
from numtopo.geometry.trees.union_find_cpu import link


def edge_order(edges: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The one order of edges: by length, then by smaller vertex, then by larger vertex."""
    order = lengths.argsort()  # Several times as fast as a lexical sort, and ties are rare.
    ascending = lengths[order]
    equals_next = ascending[1:] == ascending[:-1]
    if not equals_next.any():
        return order
    is_tied = np.append(equals_next, False) | np.append(False, equals_next)
    places = np.flatnonzero(is_tied)
    tied = order[places]
    vertex_ranks = (edges[tied, 0].astype(np.int64) << 32) | edges[tied, 1]
    by_vertices = tied[vertex_ranks.argsort()]
    order[places] = by_vertices[lengths[by_vertices].argsort(kind="stable")]
    return order


class Forest:
    """A part of a minimum spanning tree. Edges have their smaller vertex first, and a loop stands for no edge.

    Attributes
    ----------
    component
        Each vertex's root.
    edges, lengths
        Room for the whole tree. The first ``size`` are the forest, in the order in which they joined it.
    names
        If a search numbers the vertices in an order of its own, their true numbers.
    """

    def __init__(self, n_vertices: int, dtype: DTypeLike, names: np.ndarray | None = None) -> None:
        self.component = np.arange(n_vertices)
        self.edges = np.empty((n_vertices - 1, 2), np.int64)
        self.lengths = np.empty(n_vertices - 1, dtype)
        self.size = 0
        self.names = names

    def add(self, edges: np.ndarray, lengths: np.ndarray) -> None:
        """Kruskal's sweep: add those of the edges that close no cycle, in their order."""
        self._link(edges, lengths, edge_order(edges, lengths))

    def complete(self, find_edges: Callable[[np.ndarray, np.ndarray, np.ndarray], None]) -> None:
        """Grow to a tree by Borůvka's rounds.

        ``find_edges(component, edges, lengths)`` fills in an edge for each vertex. They must leave the
        vertex's component, and each component's first such edge must be there.
        """
        n = len(self.component)
        edges = np.empty((n, 2), np.int64)
        lengths = np.empty(n, self.lengths.dtype)
        names = np.arange(n) if self.names is None else self.names
        while self.size < n - 1:
            find_edges(self.component, edges, lengths)
            chosen = first_edges(self.component, names, edges, lengths)
            n_added = self._link(edges, lengths, chosen)
            if n_added == 0:
                raise ValueError("The array changed while its spanning tree was being computed.")

    def _link(self, edges: np.ndarray, lengths: np.ndarray, order: np.ndarray) -> int:
        """Offer the edges numbered in ``order``, and count those that are added."""
        n_added = link(self.component, edges, order)
        added = order[:n_added]
        places = slice(self.size, self.size + n_added)
        self.edges[places] = edges.take(added, axis=0)
        self.lengths[places] = lengths[added]
        self.size += n_added
        return n_added

    def in_order(self) -> tuple[np.ndarray, np.ndarray]:
        """The edges between the vertices' true numbers, and their lengths, in the order of ``edge_order``."""
        edges = self.edges[: self.size]
        lengths = self.lengths[: self.size]
        if self.names is not None:
            u, v = self.names[edges.T]
            edges = np.column_stack([np.minimum(u, v), np.maximum(u, v)])
        order = edge_order(edges, lengths)
        return edges.take(order, axis=0), lengths[order]
