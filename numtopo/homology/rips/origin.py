"""What a result keeps so that it can give cycles later, and how it gives them.

A filtration is too large to keep, and the caller's array may change. So a result has a copy of the rows or of
the first edges, whichever is smaller, and builds the filtration again as far as one bar needs it.
"""

from typing import NamedTuple

import numpy as np

from numtopo.geometry.space import Space
from numtopo.homology.rips.cycles import loop_cycle
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.graph import Graph
from numtopo.homology.rips.pairing import pair_loops, pair_voids
from numtopo.homology.rips.surfaces import void_cycle
from numtopo.validation import read_only

_SMALL_BYTES = 1 << 16  # Rows that take no more are kept without a look at the edges.


class Bars(NamedTuple):
    """The bars of one dimension above 0, in the order of their birth."""

    scales: np.ndarray  # (k, 2): births and deaths, in the unit of the filtration.
    classes: np.ndarray  # (k,): their places in the pairing, which also has the bars of length zero.

    def reaches(self) -> np.ndarray:
        """The scale that each bar's cycle depends on: its death if an older bar outlives it, else its birth."""
        births, deaths = self.scales.T
        reaches = births.copy()
        is_outlived = np.maximum.accumulate(deaths[:-1]) >= deaths[1:]
        np.copyto(reaches[1:], deaths[1:], where=is_outlived & (deaths[1:] < np.inf))
        return reaches


class Origin(NamedTuple):
    """Enough to find the cycle of each bar in dimensions 1 and 2."""

    source: Space | Graph
    bars: list[Bars]  # From dimension 1 on.

    def cycle(self, dim: int, bar: int) -> np.ndarray:
        """A bar's simplices, by the vertices of the source."""
        bars = self.bars[dim - 1]
        index = int(bars.classes[bar])
        source = self.source
        if isinstance(source, Space):
            source = source._replace(rows=read_only(source.rows))  # As the kernels are compiled.
        filtration = Filtration(source, float(bars.reaches()[bar]), stop_after_loops=dim == 1)
        loops = pair_loops(filtration)
        if dim == 1:
            return loop_cycle(filtration, loops, index)
        return void_cycle(filtration, loops, pair_voids(filtration, loops), index)


def keep_origin(source: Space | Graph, filtration: Filtration, bars: list[Bars]) -> Origin:
    """The lightest origin for the ``bars`` of a ``filtration`` of ``source``. It shares no memory with either."""
    points = source if isinstance(source, Space) and not source.is_precomputed else None
    if points is not None and points.rows.nbytes <= _SMALL_BYTES:
        return Origin(_copied(points), bars)
    reach = max(float(some.reaches().max(initial=-1)) for some in bars)
    n, edges, lengths = Graph(filtration.n, filtration.edges, filtration.lengths).up_to(reach)
    vertex_type = np.min_scalar_type(n - 1)
    if points is not None and points.rows.nbytes <= edges.size * vertex_type.itemsize + lengths.nbytes:
        return Origin(_copied(points), bars)
    return Origin(Graph(n, edges.astype(vertex_type), lengths.copy()), bars)


def _copied(points: Space) -> Space:
    return points._replace(rows=points.rows.copy())
