"""The edges of a Rips filtration in their order, as far as they are needed."""

import math

import numpy as np

from numtopo.geometry.space import Space, coprime
from numtopo.geometry.trees.forest import Forest
from numtopo.geometry.trees.prim_cpu import prim
from numtopo.homology.rips.close_pairs import edges_within, estimate_edges
from numtopo.homology.rips.edge_lists_cpu import Complex, number_edges, pick_edges, sort_keys, take_sorted
from numtopo.homology.rips.horizon_cpu import last_birth
from numtopo.runtime.limits import TooLargeError, check_memory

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
        n_edges = n * (n - 1) / 2
        if n > _MATRIX_UP_TO and threshold < math.inf:
            n_edges = estimate_edges(space, self._limit, self._fits)
        self.is_sparse = n > _MATRIX_UP_TO and n_edges < n * n / 32
        self._check_size(n_edges, "about", 0 if self.is_sparse else n * n * (space.dtype.itemsize + 4))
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

    def _check_size(self, n_edges: float, qualifier: str = "at least", matrix_bytes: int = 0) -> None:
        job = f"A Rips complex of {self.n:,} points and {qualifier} {n_edges:,.0f} edges"
        check_memory(_BYTES_PER_EDGE * n_edges + matrix_bytes, job, _REMEDY)
        if n_edges > _MAX_EDGES:
            raise TooLargeError(f"{job} has more than the {_MAX_EDGES:,} that can be numbered. {_REMEDY}")

    def _fits(self, n_edges: float) -> bool:
        try:
            self._check_size(n_edges)
        except TooLargeError:
            return False
        return True

    @property
    def complex(self) -> Complex:
        return Complex(self.n, self.edges, self.apex, self._table)

    @property
    def n_bytes(self) -> int:
        matrix_bytes = 0 if self.is_sparse else self._matrix.nbytes
        return matrix_bytes + sum(
            array.nbytes for array in (self.edges, self.lengths, self.apex, self._table)
        )

    @property
    def is_whole(self) -> bool:
        return self._reached >= self._limit

    def extend(self) -> None:
        """Add the edges to a little past the last birth of a loop or, later, several times as many."""
        first, stop = len(self.edges), self._limit if self.is_sparse else min(self._limit, self._next_stop())
        if self.is_sparse:
            edges, lengths = edges_within(self._space, stop, self._check_size)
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
