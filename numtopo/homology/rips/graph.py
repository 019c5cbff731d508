"""A filtration that is given by a list of its edges, not by points."""

from typing import NamedTuple

import numpy as np

from numtopo.geometry.trees.forest import Forest
from numtopo.homology.rips.edge_lists_cpu import sort_keys, take_sorted


class Graph(NamedTuple):
    """Edges in their order: by length, then by smaller vertex, then by larger vertex."""

    n: int  # The number of vertices.
    edges: np.ndarray  # (k, 2) integers, with the smaller vertex first.
    lengths: np.ndarray  # (k,) finite floats.

    @property
    def dtype(self) -> np.dtype:
        return self.lengths.dtype

    @property
    def unit(self) -> float:
        """As for a ``Space``. A graph's lengths are taken as they are."""
        return 1.0

    def in_true_units(self, lengths: np.ndarray) -> np.ndarray:
        return lengths

    def spanning_forest(self) -> tuple[np.ndarray, np.ndarray]:
        """The edges of the minimum spanning forest in their order, and their lengths."""
        forest = Forest(self.n, self.dtype)
        forest.add(self.edges.astype(np.int64), self.lengths)
        return forest.in_order()

    def up_to(self, length: float) -> "Graph":
        """The edges that are no longer than ``length``, which must be a number of the graph's float type."""
        count = self.lengths.searchsorted(self.dtype.type(length), "right")
        return Graph(self.n, self.edges[:count], self.lengths[:count])


def in_order(edges: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort edges that come in the order of their vertices. This is several times as fast as ``edge_order``."""
    place_mask = (1 << len(edges).bit_length()) - 1
    keys = sort_keys(lengths, place_mask)
    keys.sort()
    edges, lengths, is_exact = take_sorted(keys, place_mask, edges, lengths)
    if is_exact:
        return edges, lengths
    order = lengths.argsort(kind="stable")
    return edges.take(order, axis=0), lengths[order]
