"""What ``audit`` returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

KEPT = "kept"
TORN = "torn"
CROSSED = "crossed"
COLLAPSED = "collapsed"

MISPLACED = 0.2  # The error above which a row counts as misplaced.
_WORST_ROWS = 20


def no_pairs() -> np.ndarray:
    return np.empty((0, 2), int)


@dataclass(frozen=True, eq=False)
class LoopVerdict:
    """What a map made of one loop of the data.

    Attributes
    ----------
    verdict : str
        "torn" if the map opens a gap in the loop. Otherwise "collapsed" if it is flattened or shrunk to a blob,
        "crossed" if it runs through itself or through a loop that it is joined to, and else "kept".
    rows : ndarray of int
        Rows of the data, in order round the loop.
    phase : ndarray of float
        For each row of the data an angle, or NaN if it has no part in the loop.
    p_value : float
        The loop's, in the data.
    tears : ndarray of int, of shape (k, 2)
        For each gap, the widest first, two rows that are close in the data and lie on its two sides.
    crossings : ndarray of int, of shape (k, 2)
        For each crossing, a row of this loop and a row that lies by it in the map and far from it in the data.
    crosses : tuple of int
        The places in the audit's ``loops`` of the other loops that it runs through.
    """

    verdict: str
    rows: np.ndarray = field(repr=False)
    phase: np.ndarray = field(repr=False)
    p_value: float
    tears: np.ndarray = field(repr=False)
    crossings: np.ndarray = field(repr=False)
    crosses: tuple[int, ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class FalseLoop:
    """A ring in a map that the data lacks.

    Attributes
    ----------
    rows : ndarray of int
        Rows in order round the ring.
    phase : ndarray of float
        For each row an angle, or NaN if it has no part in the ring.
    p_value : float
        The ring's, in the map.
    """

    rows: np.ndarray = field(repr=False)
    phase: np.ndarray = field(repr=False)
    p_value: float


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What a map keeps of its data and where it lies, as ``audit`` gives it. It prints as a few sentences.

    Attributes
    ----------
    loops : list of LoopVerdict
        For each significant loop of the data its ``verdict``, ``rows``, ``phase``, ``p_value``, ``tears``,
        ``crossings`` and ``crosses``.
    false_loops : list of FalseLoop
        The map's rings that the data lacks, each with ``rows``, ``phase`` and ``p_value``.
    split_clusters : list of list of ndarray
        For each group that has no gap in the data and falls apart in the map, the sampled rows of each piece.
    merged_clusters : list of list of ndarray
        For each set of the data's clusters that run together in the map, the sampled rows of each cluster.
    stretched_edges : ndarray of int, of shape (k, 2)
        Up to 20 edges of the sample's spanning tree in the data that are far too long in the map, the worst first.
    stretched_lengths : ndarray of shape (k,)
        Their lengths in the map, in units of its median distance, up to 1e50.
    row_errors : ndarray of shape (n_rows,)
        For every row, the share of the rows that come between it and its neighbours. It is 0 for a row among its
        own neighbours, and about 0.5 for one placed at random.
    n_clusters : int
        The number of clusters that gaps part in the data, which is 1 if there are no gaps.
    n_sampled : int
        The number of rows drawn for the clusters and the spanning tree. For small data that is all.
    n_anchors : int
        The number of rows against which each row's error is measured.
    """

    loops: list[LoopVerdict]
    false_loops: list[FalseLoop]
    split_clusters: list[list[np.ndarray]]
    merged_clusters: list[list[np.ndarray]]
    stretched_edges: np.ndarray
    stretched_lengths: np.ndarray
    row_errors: np.ndarray
    n_clusters: int
    n_sampled: int
    n_anchors: int

    @property
    def misplaced_rows(self) -> np.ndarray:
        """The rows whose error is above 0.2, the worst first."""
        rows = np.flatnonzero(self.row_errors > MISPLACED)
        return rows[np.argsort(-self.row_errors[rows], kind="stable")]

    @property
    def is_clean(self) -> bool:
        """Whether the audit found no fault at all."""
        has_lost_loop = any(loop.verdict != KEPT or loop.crosses for loop in self.loops)
        has_false_shape = bool(self.false_loops or self.split_clusters or self.merged_clusters)
        return not (has_lost_loop or has_false_shape or len(self.stretched_edges) or len(self.misplaced_rows))

    def sentences(self, labels: ArrayLike | None = None, first_row: int = 0) -> list[str]:
        """The findings in plain words.

        Parameters
        ----------
        labels : array-like of shape (n_rows,), optional
            A class for each row, by which to name the clusters and loops.
        first_row : int
            The number by which to call the first row.

        Returns
        -------
        list of str
            A line for each finding. "Loop 1" is ``loops[0]``.
        """
        from numtopo.quality.audit.sentences import Wording  # It imports this file.

        if labels is not None and np.shape(labels) != self.row_errors.shape:
            raise ValueError(
                f"There are {len(self.row_errors)} rows, and labels of shape {np.shape(labels)}."
            )
        return Wording(self, None if labels is None else np.asarray(labels), first_row).lines()

    def to_dict(self) -> dict[str, Any]:
        """The findings in a form that ``json.dumps`` takes, and that does not grow with the rows.

        Returns
        -------
        dict
            The attributes as lists and numbers, with rows counted from 0. The phases are left out, a cluster is
            its size and a few of its rows, and the rows' errors are summed up.
        """
        misplaced = self.misplaced_rows
        worst = misplaced[:_WORST_ROWS]
        return {
            "is_clean": self.is_clean,
            "n_rows": len(self.row_errors),
            "n_sampled": self.n_sampled,
            "n_anchors": self.n_anchors,
            "loops": [_loop_record(loop) for loop in self.loops],
            "false_loops": [
                {"p_value": loop.p_value, "rows": loop.rows.tolist()} for loop in self.false_loops
            ],
            "n_clusters": self.n_clusters,
            "split_clusters": [list(map(_cluster_record, parts)) for parts in self.split_clusters],
            "merged_clusters": [list(map(_cluster_record, parts)) for parts in self.merged_clusters],
            "stretched_edges": self.stretched_edges.tolist(),
            "stretched_lengths": self.stretched_lengths.tolist(),
            "row_errors": {
                "mean": float(self.row_errors.mean()),
                "median": float(np.median(self.row_errors)),
                "n_misplaced": len(misplaced),
                "worst_rows": worst.tolist(),
                "worst_errors": self.row_errors[worst].tolist(),
            },
        }

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    __repr__ = __str__


def _loop_record(loop: LoopVerdict) -> dict[str, Any]:
    return {
        "verdict": loop.verdict,
        "p_value": loop.p_value,
        "rows": loop.rows.tolist(),
        "tears": loop.tears.tolist(),
        "crossings": loop.crossings.tolist(),
        "crosses": list(loop.crosses),
    }


def _cluster_record(rows: np.ndarray) -> dict[str, Any]:
    return {"n_sampled": len(rows), "some_rows": rows[:_WORST_ROWS].tolist()}
