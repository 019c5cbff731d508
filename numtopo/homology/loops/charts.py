"""Each significant loop's chart: its cocycle, the simplest form of that, and the angles that follow."""

import numpy as np

from numtopo.homology.loops.angles import WindingGraph, simplest_cocycle, vertex_angles
from numtopo.homology.loops.arc_length import evened_out
from numtopo.homology.loops.cocycles import Cocycles
from numtopo.homology.loops.holes import Holes
from numtopo.homology.loops.landmark_views import View
from numtopo.homology.loops.phases import Chart

_IN_STEP = 0.9  # The length of the mean of exp(i × difference), which is 1 for equal angles.
_WITHIN = 0.9  # The share of another loop's cycle that lies on this one's surface, if both are of one torus.


class Charts:
    """The charts of a view's significant holes, which are at these ``places``."""

    def __init__(self, view: View, holes: Holes, places: list[int]) -> None:
        self._view = view
        self._holes = holes
        self._paths = {place: holes.cycle(place).path for place in places}
        self._among_curves = holes.are_mostly_curves(places)
        self._cocycles = Cocycles(holes.filtration, holes.pairing)
        self._paths_by_class = {int(holes.classes[place]): path for place, path in self._paths.items()}
        self._known_cocycles: dict[int, np.ndarray] = {}

    def all(self) -> list[Chart]:
        """In the order of the places."""
        # The largest first, since a cocycle on more edges serves for fewer too.
        charts = {place: self._chart(place) for place in sorted(self._paths, key=self._midlife, reverse=True)}
        return [charts[place] for place in self._paths]

    def _midlife(self, place: int) -> float:
        """Halfway through its life, a loop's thin stretches have filled out and its hole is still wide."""
        return float(np.sqrt(self._holes.bars[place]).prod())

    def _chart(self, place: int) -> Chart:
        birth = self._holes.bars[place, 0]
        midlife = self._midlife(place)
        graph = self._graph(place, midlife)
        angles = self._angles(place, graph, midlife)
        is_curve = self._among_curves and self._holes.cycle(place).is_curve
        if is_curve and not self._follow_the_cycle(place, angles):
            # By then a shortcut bypasses much of the curve, as at the waist of an eight.
            at_birth = self._angles(place, self._graph(place, birth), birth)
            if self._follow_the_cycle(place, at_birth):
                angles = at_birth
        reach = self._view.space.unit * midlife + self._view.spread
        return Chart(angles, graph.degrees() == 0, float(reach))

    def _angles(self, place: int, graph: WindingGraph, scale: float) -> np.ndarray:
        """The landmarks' angles, from the ``graph`` of the edges up to ``scale``."""
        view = self._view
        nearness = self._holes.bars[place, 0] + view.spread / view.space.unit
        angles = vertex_angles(graph, self._paths[place], nearness)
        others = self._on_the_same_surface(place, scale, angles)
        if not others:
            return evened_out(angles, view.space)
        # On a torus, the points of one angle are a ring themselves, and their centre says nothing.
        cocycles = [self._graph(other, scale).cocycle for other in others]
        return vertex_angles(simplest_cocycle(graph, cocycles), self._paths[place], nearness)

    def _follow_the_cycle(self, place: int, angles: np.ndarray) -> bool:
        """Whether the angles on a loop's cycle rise about in step with the length along it."""
        path = self._paths[place]
        steps = self._holes.filtration.matrix[np.roll(path, 1), path].astype(float)
        lengths = np.cumsum(steps / steps.max())
        by_length = 2 * np.pi * lengths / lengths[-1]
        return bool(abs(np.exp(1j * (angles[path] - by_length)).mean()) >= _IN_STEP)

    def _graph(self, place: int, scale: float) -> WindingGraph:
        """The edges up to ``scale``, with the cocycle of a bar that is alive there."""
        filtration = self._holes.filtration
        n_edges = int(filtration.lengths.searchsorted(scale, "right"))
        if len(self._known_cocycles.get(place, ())) < n_edges:
            values = self._cocycles.of_loop(self._holes.classes[place], n_edges, self._paths_by_class)
            self._known_cocycles[place] = values.astype(np.int32)
        cocycle = self._known_cocycles[place][:n_edges].astype(float)
        return WindingGraph.of(
            filtration.n, filtration.edges[:n_edges], filtration.lengths[:n_edges], cocycle
        )

    def _on_the_same_surface(self, place: int, scale: float, angles: np.ndarray) -> list[int]:
        """The other bars that are alive at ``scale``, and whose cycles lie where this one has ``angles``."""
        others = []
        for other, path in self._paths.items():
            birth, death = self._holes.bars[other]
            if other != place and birth <= scale < death and np.mean(~np.isnan(angles[path])) >= _WITHIN:
                others.append(other)
        return others
