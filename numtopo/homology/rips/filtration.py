"""The edges of a Rips filtration in their order, as far as they are needed."""

import functools
import math

import numpy as np

from numtopo.geometry.space import Space, coprime
from numtopo.geometry.trees.forest import Forest
from numtopo.geometry.trees.prim_cpu import prim
from numtopo.homology.rips.close_pairs import edges_within, estimate_edges
from numtopo.homology.rips.complex_cpu import Complex, number_edges
from numtopo.homology.rips.edge_lists_cpu import pick_edges
from numtopo.homology.rips.graph import Graph, in_order
from numtopo.homology.rips.last_birth_cpu import last_birth
from numtopo.runtime.limits import TooLargeError, check_memory

_MATRIX_UP_TO = 2048  # More points than this are held as a matrix only if many of its entries are edges.
_BYTES_PER_EDGE = 64
_MAX_EDGES = 2**31 - 2
_FIRST_GROWTH = 1.3  # The first edges, relative to those up to the last birth of a loop.
_GROWTH = 2.5  # The edges after each further extension, relative to those before it.
_SMALL = 256  # Up to this many points, calls cost more than edges.
_TINY = 128  # Up to this many, all takes under a megabyte, which is not worth a check.
_REMEDY = "Lower the threshold or the number of points."


class Filtration:
    """The edges of a space in their order. There are none at first, and ``extend`` adds the next ones.

    Parameters
    ----------
    space : Space or Graph
        The points, or their edges. A graph's all enter with the first extension.
    threshold : float
        The length of the longest edge that may enter, in the space's unit.
    stop_after_loops : bool
        Whether edges are needed only while a loop is alive. If not, the first extension adds them all.
    tree : ndarray of shape (n − 1, 2), optional
        The spanning tree from ``prim``, if the caller has it already. ``forest`` then stays empty.

    Attributes
    ----------
    n : int
        The number of vertices.
    edges : ndarray of shape (k, 2)
        The edges so far, with the smaller vertex first. An edge's *number* is its row here.
    lengths : ndarray of shape (k,)
        Their lengths, in the space's unit.
    apex : ndarray of shape (k,)
        The first vertex of each edge's lune, or −1. The study of the lunes fills it in.
    forest : Forest
        The minimum spanning forest, which is known once the loops are paired.
    is_sparse : bool
        Whether there are so few edges that nothing of size n × n is held.
    """

    def __init__(
        self, space: Space | Graph, threshold: float, stop_after_loops: bool, tree: np.ndarray | None = None
    ) -> None:
        self.n = n = space.n if isinstance(space, Graph) else len(space.rows)
        self.edges = np.empty((0, 2), np.int32)
        self.lengths = np.empty(0, space.dtype)
        self.apex = np.empty(0, np.int32)
        self.forest = Forest(n, space.dtype)
        self._space = space
        self._matrix: np.ndarray | None = None
        self._limit = _round_down(threshold, space.dtype)
        self._reached = -1.0  # All edges up to this length are there.

        n_edges = self._expected_edges()
        self.is_sparse = n > _MATRIX_UP_TO and n_edges < n * n / 32
        entry_bytes = 0 if self.is_sparse else space.dtype.itemsize + 4  # A distance and an edge's number.
        check_size(n, n_edges, "about", n * n * entry_bytes)
        if not self.is_sparse:
            self._table = np.zeros(n * n, np.uint32)
            if isinstance(space, Space):
                self._study_matrix(space.matrix(), stop_after_loops, tree)

    def _expected_edges(self) -> float:
        space = self._space
        if isinstance(space, Graph):
            return len(space.up_to(self._limit).edges)
        if self.n > _MATRIX_UP_TO and self._limit < _largest(space.dtype):
            return estimate_edges(space, self._limit, self._fits)
        return self.n * (self.n - 1) / 2

    def _study_matrix(self, matrix: np.ndarray, stop_after_loops: bool, tree: np.ndarray | None) -> None:
        """Learn from all distances how few of them must be sorted."""
        self._matrix = matrix
        if tree is None:
            tree = self.forest.edges
            prim(matrix, tree, self.forest.lengths)
            self.forest.size = self.n - 1
        self._last_birth = last_birth(matrix, tree) if stop_after_loops else math.inf
        if self.n > _SMALL or not stop_after_loops:
            enclosing_radius = float(matrix.max(axis=1).min())  # From there on, the complex is a cone.
            self._limit = min(self._limit, enclosing_radius)

    def _fits(self, n_edges: float) -> bool:
        try:
            check_size(self.n, n_edges)
        except TooLargeError:
            return False
        return True

    @property
    def complex(self) -> Complex:
        """The edges so far, as kernels take them."""
        return Complex(self.n, self.edges, self.apex, self._table, self.is_sparse)

    @property
    def has_matrix(self) -> bool:
        """Whether all distances are held. The spanning tree is then known from the start."""
        return self._matrix is not None

    @property
    def matrix(self) -> np.ndarray:
        """All distances, in the space's unit. Only if ``has_matrix``."""
        assert self._matrix is not None
        return self._matrix

    @property
    def n_bytes(self) -> int:
        """The memory that is held."""
        arrays = [self.edges, self.lengths, self.apex, self._table]
        if self._matrix is not None:
            arrays.append(self._matrix)
        return sum(array.nbytes for array in arrays)

    @property
    def is_whole(self) -> bool:
        """Whether every edge that can matter is there."""
        return self._reached >= self._limit

    def extend(self) -> None:
        """Add the edges to a little past the last birth of a loop or, later, several times as many."""
        stop = self._limit
        if self._matrix is not None:
            stop = min(stop, self._next_stop(self._matrix))
            edges, lengths = in_order(*pick_edges(self._matrix, 0, self._reached, stop))
        elif isinstance(self._space, Graph):
            _, edges, lengths = self._space.up_to(stop)
            edges = edges.astype(np.int32, copy=False)
        else:
            edges, lengths = in_order(*edges_within(self._space, stop, functools.partial(check_size, self.n)))
        if self.is_sparse:
            n_slots = 1 << (2 * len(edges) + 1).bit_length()  # A power of two that stays half empty.
            self._table = np.zeros(n_slots, np.uint32)
        self._append(edges, lengths)
        self._reached = stop

    def _append(self, edges: np.ndarray, lengths: np.ndarray) -> None:
        first = len(self.edges)
        apex = np.empty(len(edges), np.int32)
        if first > 0:
            edges = np.concatenate([self.edges, edges])
            lengths = np.concatenate([self.lengths, lengths])
            apex = np.concatenate([self.apex, apex])
        self.edges = edges
        self.lengths = lengths
        self.apex = apex
        number_edges(self.complex, first)

    def _next_stop(self, matrix: np.ndarray) -> float:
        """The length up to which to extend, read from a sorted sample of the distances."""
        if self._last_birth == math.inf:
            return math.inf
        if len(self.edges) == 0:
            self._sample = matrix.flat[:: coprime(self.n // 4, self.n)]
            self._sample.sort()
            growth = _FIRST_GROWTH
        else:
            growth = _GROWTH
        passed = self._sample.dtype.type(max(self._reached, self._last_birth))
        n_passed = int(self._sample.searchsorted(passed, "right"))
        place = int(growth * n_passed) + 4
        return float(self._sample[place]) if place < len(self._sample) else math.inf


def check_size(n: int, n_edges: float, qualifier: str = "at least", square_bytes: int = 0) -> None:
    """Refuse a complex on ``n`` points whose edges, with ``square_bytes`` of n × n tables, cannot fit."""
    if n <= _TINY:
        return
    job = f"A Rips complex of {n:,} points and {qualifier} {round(n_edges):,} edges"
    check_memory(_BYTES_PER_EDGE * n_edges + square_bytes, job, _REMEDY)
    if n_edges > _MAX_EDGES:
        raise TooLargeError(f"{job} has more than the {_MAX_EDGES:,} that can be numbered. {_REMEDY}")


@functools.cache
def _largest(dtype: np.dtype) -> float:
    return float(np.finfo(dtype).max)


def _round_down(threshold: float, dtype: np.dtype) -> float:
    """The greatest finite number of a float type that is at most ``threshold``."""
    rounded = dtype.type(min(threshold, _largest(dtype)))
    if float(rounded) > threshold:
        rounded = np.nextafter(rounded, dtype.type(0))
    return float(rounded)
