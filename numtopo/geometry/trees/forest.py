"""A spanning forest that grows by Kruskal's sweep or Borůvka's rounds, whatever finds the edges."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from numtopo.geometry.trees.union_find_cpu import first_edges, link


def edge_order(edges: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The one order of edges: by length, then by smaller vertex, then by larger vertex."""
    order = lengths.argsort()  # Several times as fast as a lexical sort, and ties are rare.
    ascending = lengths[order]
    same = ascending[1:] == ascending[:-1]
    if same.any():
        places = np.flatnonzero(np.append(same, False) | np.append(False, same))
        tied = order[places]
        tied = tied[(edges[tied, 0].astype(np.int64) << 32 | edges[tied, 1]).argsort()]
        order[places] = tied[lengths[tied].argsort(kind="stable")]
    return order


class Forest:
    """Edges have their smaller vertex first. A loop stands for no edge.

    A search may number the vertices in an order of its own. ``names`` are then their true numbers.
    """

    def __init__(self, n_vertices: int, dtype: DTypeLike, names: np.ndarray | None = None) -> None:
        self.component = np.arange(n_vertices)
        self.edges, self.lengths = np.empty((n_vertices - 1, 2), np.int64), np.empty(n_vertices - 1, dtype)
        self.size, self.names = 0, names

    def add(self, edges: np.ndarray, lengths: np.ndarray) -> None:
        """Add those of the edges that close no cycle, in their order."""
        self._link(edges, lengths, edge_order(edges, lengths))

    def complete(self, find_edges: Callable[[np.ndarray, np.ndarray, np.ndarray], None]) -> None:
        """Grow to a tree. ``find_edges(component, edges, lengths)`` fills in an edge for each vertex.

        They must leave the vertex's component, and each component's first such edge must be there.
        """
        n = len(self.component)
        edges, lengths = np.empty((n, 2), np.int64), np.empty(n, self.lengths.dtype)
        names = np.arange(n) if self.names is None else self.names
        while self.size < n - 1:
            find_edges(self.component, edges, lengths)
            if not self._link(edges, lengths, first_edges(self.component, names, edges, lengths)):
                raise ValueError("The array changed while its spanning tree was being computed.")

    def _link(self, edges: np.ndarray, lengths: np.ndarray, order: np.ndarray) -> int:
        count = link(self.component, edges, order)
        new = slice(self.size, self.size + count)
        self.edges[new], self.lengths[new] = edges.take(order[:count], axis=0), lengths[order[:count]]
        self.size += count
        return count

    def in_order(self) -> tuple[np.ndarray, np.ndarray]:
        edges, lengths = self.edges[: self.size], self.lengths[: self.size]
        if self.names is not None:
            u, v = self.names[edges.T]
            edges = np.column_stack([np.minimum(u, v), np.maximum(u, v)])
        order = edge_order(edges, lengths)
        return edges.take(order, axis=0), lengths[order]
