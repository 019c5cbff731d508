"""An audit in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from numtopo.quality.audit.results import COLLAPSED, CROSSED, KEPT, TORN, Audit, LoopVerdict

_MOST_LINES = 3  # For one kind of finding.
_MOST_NAMED = 4  # In one list.
_MAIN_LABEL_SHARE = 0.5
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class Wording:
    """Rows are counted from ``first_row``, and groups of rows are named by their ``labels`` if there are any."""

    audit: Audit
    labels: np.ndarray | None
    first_row: int

    def lines(self) -> list[str]:
        return [*self._loops(), *self._false_loops(), *self._clusters(), *self._rows(), *self._sample()]

    def _loops(self) -> Iterator[str]:
        loops = self.audit.loops
        if not loops:
            yield "The data has no significant loop."
            return
        if len(loops) > 1:
            counts = Counter(loop.verdict for loop in loops)
            shares = [f"{counts[kind]} {kind}" for kind in (KEPT, TORN, CROSSED, COLLAPSED) if counts[kind]]
            yield f"The data has {len(loops)} loops: {_listed(shares)}."
        faulty = [number for number, loop in enumerate(loops) if loop.verdict != KEPT or loop.crosses]
        faulty.sort(key=lambda number: loops[number].verdict == KEPT)
        if len(loops) == 1 and not faulty:
            yield "The data has one loop, and the map keeps it."
        for number in faulty[:_MOST_LINES]:
            yield f"Loop {number + 1}{self._aside(loops[number].rows)} {self._fate(loops[number])}."

    def _fate(self, loop: LoopVerdict) -> str:
        if loop.verdict == TORN and len(loop.tears) == 1:
            return f"is torn between {self._pair(loop.tears[0])}"
        if loop.verdict == TORN:
            return f"is torn in {len(loop.tears)} places, most widely between {self._pair(loop.tears[0])}"
        if loop.verdict == COLLAPSED:
            return "is collapsed: the map flattens it, or shrinks it to a blob"
        if not loop.crosses:
            return f"is crossed: it runs through itself at {self._pair(loop.crossings[0])}"
        others = _listed([str(number + 1) for number in sorted(loop.crosses)])
        others = f"loop {others}" if len(loop.crosses) == 1 else f"loops {others}"
        if loop.verdict == KEPT:
            return f"is kept, but drawn across {others}"
        return f"is crossed: it runs through {others}, as at {self._pair(loop.crossings[-1])}"

    def _false_loops(self) -> Iterator[str]:
        rings = self.audit.false_loops
        if rings:
            rows = rings[0].rows
            spread = rows[[0, len(rows) // 3, 2 * len(rows) // 3]]
            which = "It" if len(rings) == 1 else "The clearest"
            yield (
                f"The map shows {_count(len(rings), 'ring')} that the data lacks. "
                f"{which} runs through {self._named(spread)}."
            )

    def _clusters(self) -> Iterator[str]:
        audit = self.audit
        if audit.n_clusters > 1 and not audit.merged_clusters:
            yield f"The data has {audit.n_clusters} clusters, and the map merges none of them."
        if audit.merged_clusters:
            n_merged = sum(map(len, audit.merged_clusters))
            yield (
                f"The map merges {n_merged} of the data's {audit.n_clusters} clusters into "
                f"{len(audit.merged_clusters)}{self._examples(audit.merged_clusters)}."
            )
        if audit.split_clusters:
            n_pieces = sum(map(len, audit.split_clusters))
            yield (
                f"The map splits {_count(len(audit.split_clusters), 'group')} with no gap in the data into "
                f"{n_pieces} pieces{self._examples(audit.split_clusters)}."
            )

    def _examples(self, sets: list[list[np.ndarray]]) -> str:
        """The parts of the first set, each by a row and its main label."""
        parts = [f"{rows[0] + self.first_row}{self._aside(rows)}" for rows in sets[0]]
        return f"{':' if len(sets) == 1 else ', such as'} those of rows {_listed(parts)}"

    def _rows(self) -> Iterator[str]:
        audit = self.audit
        if len(audit.stretched_edges):
            ends = self._pair(audit.stretched_edges[0])
            yield (
                f"The most stretched edge of the data's spanning tree joins {ends}, "
                f"and is {audit.stretched_lengths[0]:.2g} times the map's median distance."
            )
        misplaced = audit.misplaced_rows
        if not len(misplaced):
            yield "No row lies far from its neighbours."
        elif len(misplaced) == 1:
            yield f"Row {misplaced[0] + self.first_row} lies far from its neighbours, or among strangers."
        else:
            yield (
                f"{len(misplaced):,} of {len(audit.row_errors):,} rows lie far from their neighbours, or among "
                f"strangers. The worst are {self._named(misplaced[:3])}."
            )

    def _sample(self) -> Iterator[str]:
        audit = self.audit
        if audit.n_sampled < len(audit.row_errors):
            yield (
                f"The audit works from a sample: {audit.n_sampled:,} of the {len(audit.row_errors):,} rows for "
                f"the clusters and the tree, and {audit.n_anchors:,} against which every row is measured."
            )

    def _pair(self, rows: np.ndarray) -> str:
        return self._named(np.sort(rows))

    def _named(self, rows: np.ndarray) -> str:
        return f"rows {_listed([str(row + self.first_row) for row in rows])}"

    def _aside(self, rows: np.ndarray) -> str:
        """The label that most of the ``rows`` have, in brackets, or nothing."""
        if self.labels is None:
            return ""
        ((label, count),) = Counter(map(str, self.labels[rows])).most_common(1)
        if count <= _MAIN_LABEL_SHARE * len(rows):
            return ""
        share = "all" if count == len(rows) else "mostly"
        return f" ({share} {label[:_LONGEST_LABEL]!r})"  # Quoted, so that it cannot steer a terminal.


def _count(number: int, noun: str) -> str:
    return f"one {noun}" if number == 1 else f"{number} {noun}s"


def _listed(items: Sequence[str]) -> str:
    if len(items) > _MOST_NAMED:
        items = [*items[: _MOST_NAMED - 1], f"{len(items) - _MOST_NAMED + 1} more"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"
