"""The stages of a layout, in their order."""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from numtopo.geometry.neighbors.lists_cpu import Neighbors
from numtopo.geometry.neighbors.search import nearest_neighbors
from numtopo.homology.loops.finder import Loop, find_loops
from numtopo.layout.graph import neighbor_graph, neighbor_weights, tree_graph
from numtopo.layout.hoops import Hoops
from numtopo.layout.relax import EVEN_ATTRACTION, N_STEPS, Balance, relax
from numtopo.layout.ring_sketch import with_rings
from numtopo.layout.rings import drawable_rings, ring_factors
from numtopo.layout.sketch import Sketch, flat_sketch, local_dimension, recall, unrolled_sketch, worst_error
from numtopo.layout.source import Source

_N_NEIGHBORS = 15
_GRAPH_RECALL = 0.9
_N_PIVOTS = 128
_EQUAL = 1e-5  # In radii.
_FEW_COPIES = 0.02  # A share of the rows that does no harm.
_LEAST_DOUBT = 0.04  # A flat sketch with no more is the layout.
_HOPELESS = 0.5  # With less recall, a sketch says nothing of the small scale.

# The data's local dimension over the map's: up to the first it is a sheet, between the next two a cloud, and from
# the last on a ball of noise. Noise makes a sheet seem thicker than it is.
_SHEET = 1.8
_THICKNESSES = (_SHEET, 3.0, 7.0, 11.0)
_NOISE_ATTRACTION = 1.2  # In such a ball every row is a few steps from all others, and more would crush it.
_TREE_SHARES = (0.3, 1, 1, 0.4)  # A batch's tree jumps between the folds of a sheet, and at random in noise.
_FULL_TREES_FROM_ROWS = 30_000  # In smaller data the neighbours reach nearly as far as the trees.


class Layout(NamedTuple):
    places: np.ndarray  # (n, components), in radii of the data.
    neighbors: np.ndarray  # (n, k), the numbers of each row's nearest.
    loops: list[Loop]  # With the source's own distances, not in radii.
    is_projection: bool = False  # Whether the data is so flat that it needed no forces.


class Watcher(Protocol):
    """What is told of the progress."""

    def begin(self, title: str, n_steps: int = 0) -> None:
        """A stage begins, which counts steps if it has any."""

    def advance(self) -> None:
        """A step has ended."""


def lay_out(source: Source, n_components: int, balance: Balance, watcher: Watcher) -> Layout:
    """Place the rows so that their neighbours, their distances and their loops are kept.

    It takes no seed. Which of several equally good layouts comes out should not change from one run to the next.
    """
    shuffled = np.random.default_rng(0).permutation(source.n_rows)
    pivots = shuffled[:_N_PIVOTS]
    source = source.in_radii(pivots)

    watcher.begin("Finding neighbours")
    k = min(_N_NEIGHBORS, max(1, source.n_rows // 4))
    neighbors = nearest_neighbors(source.points, k, source.metric, recall=_GRAPH_RECALL)
    originals = _originals(neighbors, source.unit)
    if np.mean(originals != np.arange(source.n_rows)) > _FEW_COPIES:
        distinct, copied = np.unique(originals, return_inverse=True)
        if len(distinct) > 1:
            return _with_copies(
                lay_out(source.take(distinct), n_components, balance, watcher), distinct, copied
            )
    watcher.begin("Finding loops")
    loops = find_loops(source.points, source.metric)

    flat = flat_sketch(source.to(pivots), pivots, n_components)
    flat_recall = recall(flat.places, neighbors, shuffled)
    doubt = _doubt(flat_recall)
    if doubt < 1:  # A few rows that lie off a flat sheet would hardly lower its recall.
        doubt = min(1, max(doubt, worst_error(flat)))
    if doubt <= _LEAST_DOUBT:
        return Layout(flat.places, neighbors.rows, loops, is_projection=True)

    sketch = flat
    rings = drawable_rings(loops, source) if n_components > 1 else []
    thickness = local_dimension(neighbors.distances) / n_components
    if thickness <= _SHEET:
        sketch = _unrolled_if_better(flat, flat_recall, neighbors, source.unit, shuffled)
    if rings and n_components == 2:
        sketch = with_rings(sketch, rings)
    if sketch is not flat:
        doubt = _doubt(recall(sketch.places, neighbors, shuffled))
    balance = _suited(balance, doubt, thickness, source.n_rows)

    watcher.begin("Laying out", N_STEPS)
    weights = neighbor_weights(neighbors)
    weights *= ring_factors(neighbors.rows, rings, EVEN_ATTRACTION / balance.attraction, thickness > _SHEET)
    graph = neighbor_graph(neighbors.rows, weights, [loop.rows for loop in loops])
    hoops = Hoops(rings, sketch.places) if rings else None
    places = relax(sketch, graph, tree_graph(source, shuffled), hoops, balance, shuffled, watcher.advance)
    return Layout(places, neighbors.rows, loops)


def _originals(neighbors: Neighbors, radius: float) -> np.ndarray:
    """For each row the first of its copies, which would otherwise be all the neighbours that it has."""
    own = np.arange(len(neighbors.rows))
    is_copy = neighbors.distances <= np.float64(_EQUAL * radius)
    originals = np.minimum(own, np.where(is_copy, neighbors.rows, len(own)).min(axis=1))
    while (originals != originals[originals]).any():  # A search need not give all copies the same list.
        originals = originals[originals]
    return originals


def _with_copies(layout: Layout, distinct: np.ndarray, copied: np.ndarray) -> Layout:
    """The ``layout`` of the ``distinct`` rows for all rows, of which each is the one at its place in ``copied``."""
    return layout._replace(
        places=layout.places[copied],
        neighbors=distinct[layout.neighbors[copied]],
        loops=[replace(loop, rows=distinct[loop.rows], phase=loop.phase[copied]) for loop in layout.loops],
    )


def _doubt(sketch_recall: float) -> float:
    """From nearly 0 for a sketch that keeps all neighbours, to 1."""
    return float(np.clip((1 - sketch_recall) / (1 - _HOPELESS), _LEAST_DOUBT, 1))


def _unrolled_if_better(
    flat: Sketch, flat_recall: float, neighbors: Neighbors, unit: float, shuffled: np.ndarray
) -> Sketch:
    unrolled = unrolled_sketch(flat, neighbors, unit)
    if unrolled and recall(unrolled.places, neighbors, shuffled) > flat_recall:
        return unrolled
    return flat


def _suited(balance: Balance, doubt: float, thickness: float, n_rows: int) -> Balance:
    """The better a sketch is already, the less is gained by giving up its distances.

    ``thickness`` is the data's local dimension over the map's.
    """
    attractions = (EVEN_ATTRACTION, balance.attraction, balance.attraction, _NOISE_ATTRACTION)
    by_thickness = np.interp(thickness, _THICKNESSES, _TREE_SHARES)
    by_size = min(1, np.sqrt(n_rows / _FULL_TREES_FROM_ROWS))
    return Balance(
        attraction=float(np.interp(thickness, _THICKNESSES, attractions)),
        distances=float(balance.distances / doubt**2),
        trees=float(balance.trees * by_thickness * by_size),
        density=balance.density,
    )
