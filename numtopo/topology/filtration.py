"""The edges of a Rips filtration in their order, as far as they are needed."""

import math

import numpy as np

from numtopo.kernels import metrics
from numtopo.kernels.cpu.distances import edge_lengths
from numtopo.kernels.cpu.edge_lists import Complex, number_edges, pick_edges, sort_keys, take_sorted
from numtopo.kernels.cpu.horizon import last_birth
from numtopo.kernels.cpu.prim import prim
from numtopo.limits import TooLargeError, check_memory
from numtopo.topology.forest import Forest
from numtopo.topology.space import Space, coprime

_MATRIX_UP_TO = 2048  # More points than this are held as a matrix only if many of its entries are edges.
_BYTES_PER_EDGE, _MAX_EDGES = 64, 2**31 - 2
_GROWTH = 2.5
_SMALL = 256  # Up to this many points, calls cost more than edges.
_REMEDY = "Lower the threshold or the number of points."


class Filtration:
    """Edges are numbered in their order. ``extend`` adds the next ones, until all within the limit are there.

    ``forest`` is the spanning forest, unless the caller has the ``tree`` from ``prim`` already.
    """

    def __init__(
        self, space: Space, threshold: float, stop_after_loops: bool, tree: np.ndarray | None = None
    ) -> None:
        self.n = n = len(space.rows)
        self.edges, self.lengths = np.empty((0, 2), np.int32), np.empty(0, space.dtype)
        self.apex = np.empty(0, np.int32)
        self.forest, self._reached = Forest(n, space.dtype), -1.0
        self._limit = _round_down(threshold, space.dtype)
        share = space.share_within(threshold) if n > _MATRIX_UP_TO and threshold < math.inf else 1
        n_edges = n * (n - 1) / 2 * share
        self.is_sparse = n > _MATRIX_UP_TO and n_edges < n * n / 32
        job = f"A Rips complex of {n:,} points and about {n_edges:,.0f} edges"
        check_memory(
            _BYTES_PER_EDGE * n_edges + (not self.is_sparse) * n * n * (space.dtype.itemsize + 4),
            job,
            _REMEDY,
        )
        if n_edges > _MAX_EDGES:
            raise TooLargeError(f"{job} has more than the {_MAX_EDGES:,} that can be numbered. {_REMEDY}")
        if self.is_sparse:
            self._space = space
            return
        self._matrix, self._table = space.matrix(), np.zeros(n * n, np.uint32)
        if tree is None:
            prim(self._matrix, tree := self.forest.edges, self.forest.lengths)
            self.forest.size = n - 1
        self._first_stop = last_birth(self._matrix, tree) if stop_after_loops else math.inf
        if n > _SMALL or not stop_after_loops:  # From the enclosing radius on, the complex is a cone.
            self._limit = min(self._limit, float(self._matrix.max(axis=1).min()))

    @property
    def complex(self) -> Complex:
        return Complex(self.n, self.edges, self.apex, self._table)

    @property
    def is_whole(self) -> bool:
        return self._reached >= self._limit

    def extend(self) -> None:
        """Add the edges to a little past the last birth of a loop or, later, several times as many."""
        first, stop = len(self.edges), self._limit if self.is_sparse else min(self._limit, self._next_stop())
        if self.is_sparse:
            edges, lengths = _edges_within(self._space, stop)
            size = 1 << (2 * len(edges) + 1).bit_length()
            self._table = np.zeros(size * (1 + (size == self.n**2)), np.uint32)
        else:
            edges, lengths = pick_edges(self._matrix, 0, self._reached, stop)
        edges, lengths = _in_order(edges, lengths)
        if first:
            edges, lengths = np.concatenate([self.edges, edges]), np.concatenate([self.lengths, lengths])
        self.edges, self.lengths, self._reached = edges, lengths, stop
        self.apex = np.concatenate([self.apex, np.empty(len(edges) - first, np.int32)])
        number_edges(self.complex, first)

    def _next_stop(self) -> float:
        if self._first_stop == math.inf:
            return math.inf
        if not len(self.edges):
            self._sample = np.sort(self._matrix.reshape(-1)[:: coprime(self.n // 4, self.n)])
        passed = self._sample.searchsorted(
            self._sample.dtype.type(max(self._reached, self._first_stop)), "right"
        )
        place = int((_GROWTH if len(self.edges) else 1.3) * passed) + 4
        return float(self._sample[place]) if place < len(self._sample) else math.inf


def _round_down(threshold: float, dtype: np.dtype) -> float:
    rounded = dtype.type(min(threshold, float(np.finfo(dtype).max)))
    return float(rounded if float(rounded) <= threshold else np.nextafter(rounded, dtype.type(0)))


def _in_order(edges: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``edge_order`` for edges that come in the order of their vertices, several times as fast."""
    place_bits = (1 << len(edges).bit_length()) - 1
    keys = sort_keys(lengths, place_bits)
    keys.sort()
    new_edges, new_lengths = np.empty_like(edges), np.empty_like(lengths)
    pairs, new_pairs = edges.reshape(-1).view(np.int64), new_edges.reshape(-1).view(np.int64)
    if take_sorted(keys, place_bits, pairs, lengths, new_pairs, new_lengths):
        return new_edges, new_lengths
    order = new_lengths.argsort(kind="stable")
    return new_edges.take(order, axis=0), new_lengths[order]


def _edges_within(space: Space, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """Blocks of the matrix in turn. Where a k-d tree pays, only the pairs that it proposes."""
    if not space.suits_kd_tree:
        blocks = [pick_edges(block, top, -1.0, limit) for top, block in space.row_blocks(upper=True)]
        return np.concatenate([edges for edges, _ in blocks]), np.concatenate(
            [lengths for _, lengths in blocks]
        )
    from scipy.spatial import KDTree

    radius = 1.001 * (math.sqrt(limit) if space.metric == metrics.SQUARED_EUCLIDEAN else limit)
    pairs = KDTree(space.rows).query_pairs(
        radius, 1 if space.metric == metrics.MANHATTAN else 2, output_type="ndarray"
    )
    keys = np.sort(pairs @ (len(space.rows), 1))
    edges, lengths = (
        np.column_stack(np.divmod(keys, len(space.rows))).astype(np.int32),
        np.empty(len(keys), space.dtype),
    )
    edge_lengths(space.rows, space.metric, edges, lengths)
    return edges[lengths <= limit], lengths[lengths <= limit]
