"""What the commands tell the user about data that will mislead: far rows, and columns that drown the others."""

from typing import Any

import numpy as np

from numtopo.autoencoder.far_rows import Boundary, ordinary_places
from numtopo.autoencoder.recipes import DEFAULTS
from numtopo.cli.output import say
from numtopo.io.columns import Table
from numtopo.validation import as_floats, some
from numtopo.validation.row_blocks import draw_rows

_SAMPLE_ENTRIES = 1 << 22  # Neither note looks at more cells than this, in a table of ordinary width.
_MIN_SAMPLE_ROWS = 64

_NAMED_ROWS = 8
_REPORTED_ROWS = 1000

_DOMINANT_SHARE = 0.9  # Of the variance.
_FEW_COLUMNS = 10
_FEW_COLUMNS_SHARE = 0.25


def mention_far_rows(
    table: Table, far_rows: np.ndarray, boundary: Boundary | None, fate: str
) -> list[dict[str, Any]]:
    """Name the ``far_rows`` that lie past ``boundary``, and say their ``fate``, which completes "They …".

    Returns the first of them for a report, each with the cell that puts it farthest out. For a matrix of
    distances there is no ``boundary``, and that cell is the row's largest.
    """
    n_rows, n_columns = table.features.shape
    n_reported = int(np.clip(_SAMPLE_ENTRIES // n_columns, _NAMED_ROWS, _REPORTED_ROWS))
    cells = _farthest_cells(table, far_rows[:n_reported], boundary)
    named = [
        f"row {cell['row']} ({cell['value']:g} in column {cell['column']!r})" for cell in cells[:_NAMED_ROWS]
    ]
    n_unnamed = len(far_rows) - len(named)
    if n_unnamed:
        named.append(f"and {n_unnamed:,} more")
    say(
        f"Far rows, {len(far_rows):,} of {n_rows:,}: {', '.join(named)}. They {fate}. Check them for fill values."
    )
    return cells


def _farthest_cells(table: Table, places: np.ndarray, boundary: Boundary | None) -> list[dict[str, Any]]:
    rows = as_floats(table.features[places])
    columns = boundary.farthest_columns(rows) if boundary else rows.argmax(axis=1)
    return [
        {"row": int(place) + 1, "column": table.feature_name(column), "value": float(row[column])}
        for place, row, column in zip(places, rows, columns, strict=True)
    ]


def mention_dominant_columns(table: Table) -> None:
    """Suggest --standardize where a few columns make up nearly all of the distances."""
    n_columns = table.features.shape[1]
    n_sampled = max(_MIN_SAMPLE_ROWS, _SAMPLE_ENTRIES // n_columns)
    _, rows = draw_rows(table.features, n_sampled, np.random.default_rng(0))
    if not np.isfinite(rows).all():  # Training names the cell.
        return
    rows = rows[ordinary_places(rows, DEFAULTS.outlier_radius)]
    with np.errstate(all="ignore"):
        variances = rows.var(axis=0, dtype=float)
        largest_first = variances.argsort()[::-1]
        shares = variances[largest_first].cumsum() / variances.sum()
    if not np.isfinite(shares).all():
        return
    n_dominant = int(shares.searchsorted(_DOMINANT_SHARE)) + 1
    are_few = n_dominant <= np.clip(_FEW_COLUMNS_SHARE * n_columns, 1, _FEW_COLUMNS)
    if are_few and n_dominant < n_columns:
        names = [table.feature_name(place) for place in largest_first[:n_dominant]]
        say(
            f"Note: {n_dominant} of the {n_columns} columns ({some(names)}) make up {shares[n_dominant - 1]:.0%} "
            "of the squared distances. If the columns have different units, pass --standardize."
        )
