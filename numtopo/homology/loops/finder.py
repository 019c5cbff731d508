"""``find_loops``."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numtopo.geometry.metrics import METRIC_CHOICES, PRECOMPUTED
from numtopo.homology.diagrams.significance import USUAL_LEVEL
from numtopo.homology.loops.charts import Charts
from numtopo.homology.loops.landmark_views import Landmarks, draw_pools
from numtopo.homology.loops.phases import Chart, row_phases
from numtopo.homology.loops.surveys import best_survey
from numtopo.validation import check_choice, check_integer, check_number, column_names
from numtopo.validation.column_order import table_with_columns

_LEAST_LANDMARKS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Loop:
    """A significant loop of some data, as ``find_loops`` gives it.

    Attributes
    ----------
    rows : ndarray of int
        Rows of the data, in order round the loop. The last is followed by the first.
    phase : ndarray of float
        For each row of the data an angle in [0, 2π), or NaN if the row has no part in the loop.
        It is near 0 at ``rows[0]``, and rises along ``rows``.
    p_value : float
        The chance that data with no loop would show one as persistent. Thin rings support each other: among
        several, it is the least false discovery rate at which this one is found.
    birth, death : float
        The distances at which the loop closes and at which it is filled in, among the landmarks.
    """

    rows: np.ndarray
    phase: np.ndarray
    p_value: float
    birth: float
    death: float
    _landmarks: Landmarks = field(kw_only=True)
    _chart: Chart = field(kw_only=True)
    _columns: list[str] | None = field(kw_only=True)

    def phase_of(self, X: Any) -> np.ndarray:
        """The phase of new rows. A row's phase does not depend on the others that are passed with it.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix
            Rows with the data's columns, which a data frame matches by name. With
            ``metric="precomputed"``, each new row's distances to the data's rows.

        Returns
        -------
        ndarray of float
            An angle in [0, 2π) for each row, or NaN if it has no part in the loop.
        """
        table, _ = table_with_columns(X, self._columns)
        if table.shape[1] != self._landmarks.n_columns:
            raise ValueError(
                f"X has {table.shape[1]} columns, and the loop's data {self._landmarks.n_columns}."
            )
        return row_phases(table, self._landmarks, [self._chart])[0]

    def __repr__(self) -> str:
        n_members = np.count_nonzero(~np.isnan(self.phase))
        return (
            f"Loop(p_value={self.p_value:.2g}, birth={self.birth:.4g}, death={self.death:.4g}, "
            f"{n_members:,} of {len(self.phase):,} rows)"
        )


def find_loops(
    X: Any,
    metric: str = "euclidean",
    alpha: float = USUAL_LEVEL,
    *,
    landmarks: int = 1000,
    random_state: int | None = 0,
) -> list[Loop]:
    """Find the loops of the data that noise does not explain, the rows that form each, and every row's phase.

    Time and memory grow in step with the rows, which may be sparse or memory-mapped.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix
        A row for each point or, with ``metric="precomputed"``, a dense matrix of distances.
    metric : str
        As for ``pairwise_distances``, or "precomputed". Noise in many dimensions is seen through only in the
        Euclidean, cosine and correlation metrics.
    alpha : float
        The level of the test. Of data sets with no loop, at most about this share shows any.
    landmarks : int
        How many points stand for large data. Where a loop is nearly significant, four times as many are
        taken. Raise it for more than some fifty loops, or for a loop that is tiny beside the data.
    random_state : int or None
        The seed for drawing rows. One seed gives one result, whatever the number of threads.

    Returns
    -------
    list of Loop
        The most significant first. It is empty if there is none.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> rng = np.random.default_rng(0)
    >>> angle = rng.uniform(0, 2 * np.pi, 300)
    >>> X = np.column_stack([np.cos(angle), np.sin(angle)]) + rng.normal(0, 0.05, (300, 2))
    >>> (loop,) = nt.find_loops(X)
    >>> bool(loop.p_value < 0.01)
    True
    >>> np.isnan(loop.phase_of([[1.0, 0.0], [9.0, 9.0]])).tolist()
    [False, True]
    """
    check_choice("metric", metric, METRIC_CHOICES)
    if not 0 < check_number("alpha", alpha) < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha!r}.")
    check_integer("landmarks", landmarks, _LEAST_LANDMARKS)
    if random_state is not None:
        check_integer("random_state", random_state, 0)
    table, pools = draw_pools(X, metric, landmarks, np.random.default_rng(random_state))
    survey = best_survey(pools, landmarks, alpha)
    places = survey.significant(alpha).tolist()
    if not places:
        return []

    view = survey.view
    charts = Charts(view, survey.holes, places).all()
    loops = []
    for place, chart, phase in zip(places, charts, row_phases(table, view.landmarks, charts), strict=True):
        birth, death = (
            view.landmarks.true_length(view.space.unit * end) for end in survey.holes.bars[place].tolist()
        )
        loops.append(
            Loop(
                rows=_without_repeats(view.rows[survey.holes.cycle(place).path]),
                phase=phase,
                p_value=float(survey.p_values[place]),
                birth=birth,
                death=death,
                _landmarks=view.landmarks,
                _chart=chart,
                _columns=None if metric == PRECOMPUTED else column_names(X),
            )
        )
    return loops


def _without_repeats(rows: np.ndarray) -> np.ndarray:
    """Two landmarks may have the same nearest row."""
    _, first_places = np.unique(rows, return_index=True)
    return rows[np.sort(first_places)]
