"""The audit in the output of ``embed`` and ``evaluate``: its record, its sentences, its picture and the page."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.cli.output import save_picture
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.geometry.streaming import HELD_ENTRIES
from numtopo.io.columns import Table
from numtopo.quality.audit.results import Audit
from numtopo.validation import Rows, as_floats, float_type


def audit_record(findings: Audit, table: Table) -> dict[str, Any]:
    """The sentences count rows from 1, as all messages do. The lists of rows count from 0."""
    return {"sentences": findings.sentences(table.labels, first_row=1), **findings.to_dict()}


def print_audit(record: dict[str, Any]) -> None:
    print("", *record["sentences"], sep="\n")


def draw_audit(path: Path, embedding: np.ndarray, findings: Audit, title: str) -> None:
    from numtopo import plot
    from numtopo.plot.axes import literal, offscreen

    ax = plot.audit(embedding, findings, offscreen(7.5, 6.5))
    ax.set_title(literal(title))
    save_picture(path, ax)


def write_page(
    path: Path, embedding: np.ndarray, table: Table, findings: Audit | None, title: str, metric: str
) -> None:
    from numtopo.plot.pages import page_of_table

    page_of_table(embedding, table, findings, title, distances=metric == PRECOMPUTED).save(path)


def scaled_columns(table: Any, factors: np.ndarray) -> Any:
    """A table with each column times its factor. A large one is not copied, but scaled as it is read."""
    scaled = _ScaledTable(table, factors)
    return scaled[:] if math.prod(table.shape) <= HELD_ENTRIES else Rows(scaled)


class _ScaledTable:
    def __init__(self, table: Any, factors: np.ndarray) -> None:
        self.table = table
        self.factors = factors
        self.shape = table.shape
        self.dtype: np.dtype = np.dtype(float_type(table.dtype))

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        largest = np.finfo(self.dtype).max  # A fill value may grow past it.
        with np.errstate(over="ignore"):
            return np.clip(as_floats(self.table[rows]) * self.factors, -largest, largest).astype(self.dtype)
