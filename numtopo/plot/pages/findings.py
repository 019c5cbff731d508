"""What the audit found: its sentences, the lines to draw, and the numbers to colour by."""

from typing import Any

import numpy as np

from numtopo.plot.pages.packing import Part, pack_array
from numtopo.quality.audit.results import Audit


def check_audit(audit: Any, n_rows: int) -> None:
    if not isinstance(audit, Audit):
        raise ValueError(f"audit must be the result of numtopo.audit, not of type {type(audit).__name__}.")
    if len(audit.row_errors) != n_rows:
        raise ValueError(f"The audit is of {len(audit.row_errors)} rows, and Z has {n_rows}.")


def findings_part(audit: Audit, labels: np.ndarray | None, points: np.ndarray, rows: np.ndarray) -> Part:
    """The lines are given by their ends' places among all ``points``, so that a sample of ``rows`` breaks none.

    The sentences name groups of rows by their ``labels``.
    """
    loops = [
        {
            "verdict": loop.verdict,
            "cycle": _lines(points, _round(loop.rows)),
            "tears": _lines(points, loop.tears),
            "phase": _short_numbers(loop.phase[rows]),
        }
        for loop in audit.loops
    ]
    return {
        "sentences": audit.sentences(labels, first_row=1),
        "loops": loops,
        "falseLoops": [_lines(points, _round(loop.rows)) for loop in audit.false_loops],
        "stretchedEdges": _lines(points, audit.stretched_edges),
        "rowErrors": _short_numbers(audit.row_errors[rows]),
    }


def _round(rows: np.ndarray) -> np.ndarray:
    """The edges of the cycle through ``rows``."""
    return np.column_stack([rows, np.roll(rows, -1)])


def _lines(points: np.ndarray, pairs: np.ndarray) -> Part:
    """For each pair of rows, x and y of one and then of the other."""
    return pack_array(points[pairs])


def _short_numbers(values: np.ndarray) -> Part:
    """With the ten bits that a colour and three digits need. The zeros after those take no room."""
    fractions, exponents = np.frexp(values)
    return pack_array(np.ldexp(np.round(fractions * 1024) / 1024, exponents).astype(np.float32))
