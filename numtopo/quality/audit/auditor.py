"""``audit``."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.geometry.space import as_space
from numtopo.geometry.streaming import streamed_space
from numtopo.homology.diagrams.significance import USUAL_LEVEL
from numtopo.homology.loops.finder import find_loops
from numtopo.quality.audit.clusters import compare_clusters
from numtopo.quality.audit.false_loops import find_false_loops
from numtopo.quality.audit.results import Audit
from numtopo.quality.audit.row_errors import row_errors
from numtopo.quality.audit.samples import Sample
from numtopo.quality.audit.spaces import Spaces
from numtopo.quality.audit.stretches import stretched_edges
from numtopo.quality.audit.verdicts import judge_loops
from numtopo.validation import check_integer, check_number, check_same_rows

_LEAST_LOOP_ROWS = 3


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
    No row lies far from its neighbours.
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
    if loops is None:
        loops = find_loops(X, metric, alpha, random_state=random_state)
    loops = [_checked_loop(loop, n_rows) for loop in loops]

    # Each check has its own stream, so that what one finds changes nothing in another.
    sample_rng, verdict_rng, ring_rng = np.random.default_rng(random_state).spawn(3)
    spaces = Spaces.of(data, drawn, sample_rng)
    sample = Sample.of(spaces, sample_rng)
    clusters = compare_clusters(sample)
    edges, lengths = stretched_edges(sample)
    return Audit(
        loops=judge_loops(spaces, loops, verdict_rng),
        false_loops=find_false_loops(spaces, loops, sample.rows, alpha, ring_rng),
        split_clusters=clusters.split,
        merged_clusters=clusters.merged,
        stretched_edges=edges,
        stretched_lengths=lengths,
        row_errors=row_errors(spaces, sample.anchors),
        n_clusters=clusters.n_in_data,
        n_sampled=sample.n_drawn,
        n_anchors=len(sample.anchors),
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
    if np.isinf(phase).any() or np.isfinite(phase[np.unique(rows)]).sum() < _LEAST_LOOP_ROWS:
        raise ValueError(
            f"A loop needs at least {_LEAST_LOOP_ROWS} rows with a phase, and no phase may be infinite."
        )
    return _GivenLoop(rows, phase, loop.p_value)
