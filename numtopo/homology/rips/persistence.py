"""Vietoris-Rips persistence."""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.space import Space, as_space
from numtopo.geometry.trees.spanning_tree import spanning_tree
from numtopo.geometry.trees.union_find_cpu import ending_components
from numtopo.homology.rips.complex_cpu import NONE
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.origin import Bars, keep_origin
from numtopo.homology.rips.pairing import Pairing, pair_loops, pair_voids
from numtopo.homology.rips.result import RipsPersistence
from numtopo.validation import check_choice


def rips_persistence(
    X: ArrayLike, max_dim: int = 1, metric: str = "euclidean", threshold: float = math.inf
) -> RipsPersistence:
    """The persistence of the Rips filtration of the rows of ``X``, in dimensions 0 to ``max_dim`` ≤ 2.

    With ``metric="precomputed"``, ``X`` is a distance matrix, square or condensed as by SciPy's ``pdist``.
    Scales are distances, not radii. Edges longer than ``threshold`` are left out.
    """
    check_choice("max_dim", max_dim, (0, 1, 2))
    if not (isinstance(threshold, numbers.Real) and float(threshold) >= 0):
        raise ValueError(f"threshold must be a number of at least 0, not {threshold!r}.")
    return space_persistence(as_space(X, metric), max_dim, float(threshold))


def space_persistence(space: Space, max_dim: int, threshold: float = math.inf) -> RipsPersistence:
    """``rips_persistence`` for input that is checked already."""
    limit = threshold / space.unit
    if max_dim == 0:
        diagram, pairs = _component_bars(len(space.rows), *spanning_tree(space), limit)
        return RipsPersistence([space.in_true_units(diagram)], [pairs], threshold)

    filtration = Filtration(space, limit, stop_after_loops=max_dim == 1)
    pairings = [pair_loops(filtration)]
    if max_dim == 2:
        pairings.append(pair_voids(filtration, pairings[0]))

    diagram, pairs = _component_bars(filtration.n, *filtration.forest.in_order(), limit)
    diagrams = [space.in_true_units(diagram)]
    all_pairs = [pairs]
    all_bars = []
    for pairing in pairings:
        bars, pairs = _bars(filtration, pairing)
        diagrams.append(space.in_true_units(bars.scales.copy()))
        all_pairs.append(pairs)
        all_bars.append(bars)
    return RipsPersistence(diagrams, all_pairs, threshold, keep_origin(space, filtration, all_bars))


def _bars(filtration: Filtration, pairing: Pairing) -> tuple[Bars, np.ndarray]:
    """The bars and the critical edges of the classes that last, in the order of their birth."""
    numbers = np.empty((len(pairing.births), 2), np.int64)
    numbers[:, 0] = pairing.births
    numbers[:, 1] = pairing.deaths
    diagram = filtration.lengths[numbers].astype(float)
    edges = filtration.edges.take(numbers, axis=0).astype(np.int64)
    is_missing = numbers == NONE
    diagram[is_missing] = np.inf
    edges[is_missing] = NONE
    lasting = (diagram[:, 0] < diagram[:, 1]).nonzero()[0]
    return Bars(diagram.take(lasting, axis=0), lasting), edges.take(lasting, axis=0).reshape(-1, 4)


def _component_bars(
    n: int, edges: np.ndarray, lengths: np.ndarray, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """The diagram and the pairs of dimension 0, from the spanning forest's edges in their order."""
    lengths = lengths.astype(float)
    n_instant, n_deaths = lengths.searchsorted([0, limit], "right").tolist()
    diagram = np.zeros((n, 2))
    diagram[:n_deaths, 1] = lengths[:n_deaths]
    diagram[n_deaths:, 1] = np.inf
    pairs = np.empty((n, 4), np.int64)
    pairs[:, :2] = ending_components(n, edges[:n_deaths])[:, None]
    pairs[:n_deaths, 2:] = edges[:n_deaths]
    pairs[n_deaths:, 2:] = NONE
    return diagram[n_instant:], pairs[n_instant:]
