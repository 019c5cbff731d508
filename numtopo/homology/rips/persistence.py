"""Vietoris-Rips persistence."""

import dataclasses
import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.choices import RIPS_DIMENSIONS
from numtopo.geometry.landmarks import farthest_points
from numtopo.geometry.metrics import METRIC_CHOICES, METRICS, PRECOMPUTED
from numtopo.geometry.space import Space, as_space
from numtopo.geometry.streaming import held_subspace, streamed_space
from numtopo.geometry.trees.spanning_tree import spanning_tree
from numtopo.geometry.trees.union_find_cpu import ending_components
from numtopo.homology.rips.complex_cpu import NONE
from numtopo.homology.rips.error_bounds import matrix_bound, metric_bound
from numtopo.homology.rips.filtration import Filtration, check_size
from numtopo.homology.rips.graph import Graph
from numtopo.homology.rips.missing_edges import precomputed_source
from numtopo.homology.rips.origin import Bars, keep_origin
from numtopo.homology.rips.pairing import Pairing, pair_loops, pair_voids
from numtopo.homology.rips.result import RipsPersistence
from numtopo.runtime.limits import TooLargeError
from numtopo.validation import check_choice, check_integer

USUAL_LANDMARKS = 2000


def rips_persistence(
    X: ArrayLike,
    max_dim: int = 1,
    metric: str = "euclidean",
    threshold: float = math.inf,
    landmarks: int | None = None,
) -> RipsPersistence:
    """The persistent homology of the Rips filtration of the rows of ``X``. Scales are distances, not radii.

    Parameters
    ----------
    X : array_like or sparse matrix
        A row for each point. With ``metric="precomputed"`` it is a matrix of distances: square, condensed as
        by SciPy's ``pdist``, or sparse. There ``inf`` or a missing entry means no edge, and a stored zero is an
        edge. A sparse matrix may hold an edge on one side of the diagonal only, as a neighbour graph does.
    max_dim : {0, 1, 2}
        The highest dimension: components, loops or voids.
    metric : str
        One that ``pairwise_distances`` takes, or "precomputed".
    threshold : float
        Longer edges are left out.
    landmarks : int, optional
        Use at most so many rows: the first, and then each time the one farthest from those before. Time and
        memory are then linear in the rows of ``X``, and the result's ``error_bound`` says what was lost.

    Returns
    -------
    RipsPersistence
        The diagrams, with the critical edges and a cycle for each bar.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> angles = np.linspace(0, 2 * np.pi, 10_000, endpoint=False)
    >>> circle = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> ph = nt.rips_persistence(circle, landmarks=100)
    >>> ph.diagrams[1].round(1).tolist(), round(ph.error_bound, 1)
    ([[0.1, 1.7]], 0.1)
    """
    check_choice("max_dim", max_dim, RIPS_DIMENSIONS)
    if not (isinstance(threshold, numbers.Real) and float(threshold) >= 0):
        raise ValueError(f"threshold must be a number of at least 0, not {threshold!r}.")
    check_choice("metric", metric, METRIC_CHOICES)
    threshold = float(threshold)
    try:
        if landmarks is not None:
            return _of_landmarks(X, max_dim, metric, threshold, check_integer("landmarks", landmarks, 1))
        if metric == PRECOMPUTED:
            return space_persistence(precomputed_source(X), max_dim, threshold)
        _refuse_early(X, max_dim, threshold)
        return space_persistence(as_space(X, metric), max_dim, threshold, metric)
    except TooLargeError as error:
        if landmarks is None:
            remedy = (
                f"Or pass the points with landmarks={USUAL_LANDMARKS}, for diagrams with a bounded error."
            )
        else:
            remedy = "Or use fewer landmarks."
        raise TooLargeError(f"{error} {remedy}") from None


def _refuse_early(X: Any, max_dim: int, threshold: float, landmarks: int | None = None) -> None:
    """With no threshold the number of rows decides, so a table that is too long need not be read."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if max_dim > 0 and threshold == math.inf and len(shape) > 1:
        n = shape[0] if landmarks is None else min(shape[0], landmarks)
        check_size(n, n * (n - 1) / 2, "about")


def _of_landmarks(X: Any, max_dim: int, metric: str, threshold: float, count: int) -> RipsPersistence:
    _refuse_early(X, max_dim, threshold, count)
    space = precomputed_source(X) if metric == PRECOMPUTED else streamed_space(X, metric)
    if isinstance(space, Graph):
        raise ValueError(
            "landmarks needs the distance between every two rows, and this matrix leaves some out. "
            "Pass the points themselves, or lower the threshold in place of landmarks."
        )
    n, n_features = space.rows.shape
    rows, radius = farthest_points(space, count) if count < n else (np.arange(n), 0.0)
    rows = np.sort(rows)  # So that ties between edges go as they do among all rows.
    chosen = held_subspace(space, rows)
    result = space_persistence(chosen, max_dim, threshold, metric)
    if metric == PRECOMPUTED:
        bound = matrix_bound(space, rows)
    else:
        bound = metric_bound(METRICS[metric], n_features, chosen, radius)
    names = np.append(rows, NONE)  # As an index, NONE finds itself.
    return dataclasses.replace(
        result,
        pairs=[names[pairs] for pairs in result.pairs],
        error_bound=bound.under(threshold / space.unit) * space.unit,
        landmarks=rows,
    )


def space_persistence(
    space: Space | Graph, max_dim: int, threshold: float = math.inf, metric: str = PRECOMPUTED
) -> RipsPersistence:
    """``rips_persistence`` for input that is checked already. ``metric`` is only recorded."""
    limit = threshold / space.unit
    if max_dim == 0:
        if isinstance(space, Graph):
            diagram, pairs = _component_bars(space.n, *space.spanning_forest(), limit)
        else:
            diagram, pairs = _component_bars(len(space.rows), *spanning_tree(space), limit)
        return RipsPersistence([space.in_true_units(diagram)], [pairs], threshold, metric=metric)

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
    return RipsPersistence(
        diagrams, all_pairs, threshold, metric=metric, origin=keep_origin(space, filtration, all_bars)
    )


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
