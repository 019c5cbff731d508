"""Integer cocycles: a number for each edge, whose sum along a closed path says how often that winds round a loop.

The sum round every triangle must be zero. So an edge whose lune has an apex takes the sum of the two edges
through that apex, and only the critical edges are free. The loop's birth edge gets 1 and all older edges 0.
Each younger loop that dies first brings one unknown, its birth edge, and one equation, its death triangle.

An edge runs from its smaller vertex to its larger, and counts negatively the other way.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import spsolve

from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.pairing import Pairing


class Cocycles:
    """The cocycles of a filtration's loops, all of which have died."""

    def __init__(self, filtration: Filtration, loops: Pairing) -> None:
        self.edges = filtration.edges
        self.apex = filtration.apex
        self.loops = loops
        self._numbers = np.zeros((filtration.n, filtration.n), np.int32)
        self._numbers[self.edges[:, 0], self.edges[:, 1]] = np.arange(len(self.edges))

    def of_loop(self, index: int, n_edges: int, avoided: dict[int, np.ndarray]) -> np.ndarray:
        """The values on the first ``n_edges`` edges for the class ``index``.

        ``avoided`` holds closed paths of vertices for some other classes, round which the cocycle is not to wind.
        """
        birth = self.loops.births[index]
        death = self.loops.killers[index]
        is_younger = self.loops.births > birth
        dying_first = np.flatnonzero(is_younger & (self.loops.killers < death))
        outliving = [other for other in avoided if is_younger[other] and self.loops.killers[other] > death]

        paths = [*self._death_triangles(dying_first), *(avoided[other] for other in outliving)]
        unknowns = self.loops.births[[*dying_first, *outliving]]
        values = np.zeros(len(self.edges))
        values[birth] = 1
        if paths:
            equations = self._on_critical_edges(self._chains(paths), birth)
            # The matrix is invertible modulo 2. Only odd torsion could make the solution a fraction.
            values[unknowns] = np.round(spsolve(equations[:, unknowns].tocsc(), -(equations @ values)))
        return self._extended(values[:n_edges], birth)

    def _death_triangles(self, classes: np.ndarray) -> np.ndarray:
        records = self.loops.records[self.loops.killers[classes]]
        return np.column_stack([self.edges[records[:, 0]], records[:, 1]])

    def _steps(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The edge that each step takes, and its sign."""
        return self._numbers[np.minimum(starts, ends), np.maximum(starts, ends)], np.sign(ends - starts)

    def _detours(self, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two steps through each edge's apex that replace it, as two rows of edges and two of signs."""
        first, last = self.edges[edges].T
        apex = self.apex[edges]
        return self._steps(np.stack([first, apex]), np.stack([apex, last]))

    def _chains(self, paths: Sequence[np.ndarray]) -> csr_array:
        """A row for each closed path, with the signs of its edges."""
        lengths = np.array([len(path) for path in paths])
        starts = np.concatenate(paths)
        following = np.arange(1, len(starts) + 1)
        following[lengths.cumsum() - 1] -= lengths
        edges, signs = self._steps(starts, starts[following])
        rows = np.repeat(np.arange(len(paths)), lengths)
        return csr_array((signs.astype(float), (rows, edges)), (len(paths), len(self.edges)))

    def _on_critical_edges(self, chains: csr_array, birth: int) -> csr_array:
        """Homologous chains with detours in place of all other edges, and without those before ``birth``."""
        while True:
            entries = chains.tocoo()
            matters = (entries.col >= birth) & (entries.data != 0)
            has_apex = self.apex[entries.col] >= 0
            kept = matters & ~has_apex
            moved = matters & has_apex
            edges, signs = self._detours(entries.col[moved])
            data = np.concatenate([entries.data[kept], *(signs * entries.data[moved])])
            rows = np.concatenate([entries.row[kept], entries.row[moved], entries.row[moved]])
            chains = csr_array((data, (rows, np.concatenate([entries.col[kept], *edges]))), chains.shape)
            if not moved.any():
                return chains

    def _extended(self, values: np.ndarray, birth: int) -> np.ndarray:
        """Fill in the edges that have an apex. Their detours are older, so each round settles some more."""
        is_open = self.apex[: len(values)] >= 0
        is_open[:birth] = False
        waiting = np.flatnonzero(is_open)
        edges, signs = self._detours(waiting)
        while len(waiting):
            is_ready = ~is_open[edges].any(axis=0)
            values[waiting[is_ready]] = (signs[:, is_ready] * values[edges[:, is_ready]]).sum(axis=0)
            is_open[waiting[is_ready]] = False
            waiting = waiting[~is_ready]
            edges = edges[:, ~is_ready]
            signs = signs[:, ~is_ready]
        return values
