"""``audit``."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.geometry.space import Space, as_space
from numtopo.geometry.streaming import streamed_space
from numtopo.geometry.trees.spanning_tree import spanning_tree
from numtopo.geometry.trees.union_find_cpu import link
from numtopo.homology.diagrams.significance import USUAL_LEVEL
from numtopo.homology.loops.finder import find_loops
from numtopo.quality.audit.clusters import Graph, cluster_labels, has_room_for_clusters, run_together
from numtopo.quality.audit.false_loops import find_false_loops
from numtopo.quality.audit.results import Audit
from numtopo.quality.audit.row_errors import row_errors
from numtopo.quality.audit.spaces import Spaces
from numtopo.quality.audit.stretches import stretched_edges
from numtopo.quality.audit.verdicts import judge_loops
from numtopo.validation import check_integer, check_number, check_same_rows

_LEAST_ROWS = 3
_PAIR_COST = 100  # What is done with a distance, in coordinates.
# The sample's pairs, and the pairs of a row and an anchor, may take so many coordinates each.
_SAMPLE_BUDGET = 1e10
_ANCHOR_BUDGET = 2e10
_SAMPLE_ROWS = (2000, 5000)  # The least and the most.
_ANCHOR_ROWS = (300, 2000)


class _GivenLoop(NamedTuple):
    rows: np.ndarray
    phase: np.ndarray
    p_value: float


def audit(
    X: Any,
    Z: Any,
    metric: str = "euclidean",
    alpha: float = USUAL_LEVEL,
    *,
    loops: Sequence[Any] | None = None,
    random_state: int | None = 0,
) -> Audit:
    """Say what a map keeps of its data's loops, clusters and neighbours, and where it lies.

    It takes any method's map, and does not depend on that map's scale, rotation or reflection. Time and memory
    grow in step with the rows, which may be sparse or memory-mapped. Of large data it takes a sample, and says so.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix
        A row for each point or, with ``metric="precomputed"``, a dense matrix of distances.
    Z : array-like of shape (n_rows, n_components)
        The map, in any number of dimensions. Its distances are Euclidean.
    metric : str
        The data's metric: as for ``pairwise_distances``, or "precomputed".
    alpha : float
        The greatest p-value of a significant loop, in the data and in the map.
    loops : list, optional
        The data's loops, each with ``rows``, ``phase`` and ``p_value``, as ``find_loops`` gives them. This saves
        the search where several maps of the same data are audited.
    random_state : int or None
        The seed for drawing rows.

    Returns
    -------
    Audit
        It prints as a few sentences. It has ``loops``, ``false_loops``, ``split_clusters``, ``merged_clusters``,
        ``stretched_edges``, ``row_errors`` and ``to_dict()``.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> angle = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    >>> X = np.column_stack([np.cos(angle), np.sin(angle)])
    >>> print(nt.audit(X, 5 * X))
    The data has one loop, and the map keeps it.
    Every row lies near its neighbours.
    >>> (loop,) = nt.audit(X, angle[:, None]).loops
    >>> loop.verdict, np.sort(loop.tears).tolist()
    ('torn', [[0, 99]])
    """
    if not 0 < check_number("alpha", alpha) < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha!r}.")
    if random_state is not None:
        check_integer("random_state", random_state, 0)
    data = streamed_space(X, metric)
    drawn = as_space(Z, "euclidean", "Z")
    n_rows = len(data.rows)
    check_same_rows(n_rows, len(drawn.rows))
    if n_rows < _LEAST_ROWS:
        raise ValueError(f"An audit takes at least {_LEAST_ROWS} rows, and there are {n_rows}.")
    if loops is None:
        loops = find_loops(X, metric, alpha, random_state=random_state)
    loops = [_checked_loop(loop, n_rows) for loop in loops]

    # Each check has its own stream, so that what one finds changes nothing in another.
    sample_rng, verdict_rng, ring_rng = np.random.default_rng(random_state).spawn(3)
    spaces = Spaces.of(data, drawn, sample_rng)
    n_sampled, n_anchors = _sample_sizes(data)
    sample = sample_rng.choice(n_rows, n_sampled, replace=False)
    return Audit(
        loops=judge_loops(spaces, loops, verdict_rng),
        false_loops=find_false_loops(spaces, loops, sample, alpha, ring_rng),
        row_errors=row_errors(spaces, sample[:n_anchors]),
        n_sampled=n_sampled,
        n_anchors=n_anchors,
        **_dimension_zero(spaces, sample),
    )


def _checked_loop(loop: Any, n_rows: int) -> _GivenLoop:
    if not all(hasattr(loop, name) for name in _GivenLoop._fields):
        raise ValueError("Each of loops needs rows, phase and p_value, as find_loops gives them.")
    rows = np.asarray(loop.rows)
    phase = np.asarray(loop.phase, float)
    are_rows = rows.ndim == 1 and rows.dtype.kind in "iu" and ((rows >= 0) & (rows < n_rows)).all()
    if phase.shape != (n_rows,) or not are_rows:
        raise ValueError(
            f"The loops are not those of X, which has {n_rows} rows. Leave loops out to find them."
        )
    if len(rows) < _LEAST_ROWS or np.isinf(phase).any() or np.isfinite(phase).sum() < _LEAST_ROWS:
        raise ValueError(
            f"A loop needs at least {_LEAST_ROWS} rows, and for each an angle or NaN as its phase."
        )
    return _GivenLoop(rows, phase, loop.p_value)


def _sample_sizes(data: Space) -> tuple[int, int]:
    """How many rows to draw, and how many of those to take as anchors."""
    n_rows, n_columns = data.rows.shape
    pair_cost = _PAIR_COST + (0 if data.is_precomputed else n_columns)
    n_sampled = int(np.clip(math.sqrt(_SAMPLE_BUDGET / pair_cost), *_SAMPLE_ROWS))
    n_anchors = int(np.clip(_ANCHOR_BUDGET / pair_cost / n_rows, *_ANCHOR_ROWS))
    return min(n_rows, n_sampled), min(n_rows, n_anchors)


def _dimension_zero(spaces: Spaces, sample: np.ndarray) -> dict[str, Any]:
    """The audit's entries on the spanning tree and the clusters."""
    held = spaces.take(sample)
    edges, lengths = spanning_tree(held.data)
    stretched, stretched_lengths = stretched_edges(held, edges, lengths)
    entries: dict[str, Any] = {"stretched_edges": sample[stretched], "stretched_lengths": stretched_lengths}

    # A pile of equal rows would pass for a cluster, so only the first of them stays.
    first_copy = np.arange(len(sample))
    link(first_copy, edges, np.flatnonzero(lengths == 0))
    distinct, new_places = np.unique(first_copy, return_inverse=True)
    if not has_room_for_clusters(len(distinct)):
        return entries | {"n_clusters": 1, "split_clusters": [], "merged_clusters": []}
    if len(distinct) < len(sample):
        held = held.take(distinct)
    in_data = Graph.of(held.data, new_places[edges[lengths > 0]], lengths[lengths > 0], held.power)
    in_map = Graph.of(held.map, *spanning_tree(held.map))

    def as_rows(sets: list[list[np.ndarray]]) -> list[list[np.ndarray]]:
        return [[np.sort(sample[distinct[part]]) for part in parts] for parts in sets]

    clusters = cluster_labels(in_data)
    return entries | {
        "n_clusters": max(1, int(clusters.max()) + 1),
        "split_clusters": as_rows(run_together(cluster_labels(in_map), in_data)),
        "merged_clusters": as_rows(run_together(clusters, in_map)),
    }
