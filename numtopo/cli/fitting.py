"""What ``embed`` and ``sweep`` share."""

from argparse import Namespace
from typing import Any

import numpy as np

from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.autoencoder.far_rows import ordinary_places
from numtopo.autoencoder.recipes import DEFAULTS
from numtopo.autoencoder.rows import draw_rows
from numtopo.cli.output import say
from numtopo.io.columns import Table
from numtopo.validation import as_floats, some

_DOMINANT_SHARE, _FEW_COLUMNS, _SAMPLE_ENTRIES = 0.9, 0.25, 1 << 22
_NAMED_ROWS = 8
_REPORTED_ROWS = 1000


def estimator_for(arguments: Namespace, table: Table) -> TopologicalAutoencoder:
    model = (
        TopologicalAutoencoder.paper(arguments.paper) if "paper" in arguments else TopologicalAutoencoder()
    )
    given = {name: getattr(arguments, name) for name in model.get_params() if name in arguments}
    shape = table.row_shape if len(table.row_shape) > 1 else None
    model.set_params(**{"verbose": not arguments.quiet, "image_shape": shape, **given})
    if not model.standardize and model.metric != "cosine":
        _mention_dominant_columns(table)
    return model


def mention_far_rows(model: TopologicalAutoencoder, table: Table) -> list[dict[str, Any]]:
    """Say which rows were too far out to train on, and return the first of them for a report."""
    far_map = model.model_.far_map
    if far_map is None:
        return []
    numbers = model.far_rows_[
        : min(_REPORTED_ROWS, max(_NAMED_ROWS, _SAMPLE_ENTRIES // model.n_features_in_))
    ]
    rows = as_floats(table.features[numbers])
    columns = far_map.boundary.farthest_columns(rows)
    cells = [
        {"row": int(number) + 1, "column": _column_name(table, column), "value": float(row[column])}
        for number, row, column in zip(numbers, rows, columns, strict=True)
    ]
    named = [
        f"row {cell['row']} ({cell['value']:g} in column {cell['column']!r})" for cell in cells[:_NAMED_ROWS]
    ]
    n_far = len(model.far_rows_)
    if n_far > len(named):
        named.append(f"and {n_far - len(named):,} more")
    say(
        f"Far rows, {n_far:,} of {table.features.shape[0]:,}: {', '.join(named)}. They are embedded at their "
        "own distance, and left out of training and the scores. Check them for fill values."
    )
    return cells


def _column_name(table: Table, place: int) -> str:
    return table.feature_names[place] if table.feature_names else str(place + 1)


def _mention_dominant_columns(table: Table) -> None:
    n_columns = table.features.shape[1]
    _, rows = draw_rows(table.features, max(64, _SAMPLE_ENTRIES // n_columns), np.random.default_rng(0))
    if not np.isfinite(rows).all():  # Training names the cell.
        return
    rows = rows[ordinary_places(rows, DEFAULTS.outlier_radius)]
    with np.errstate(all="ignore"):
        variances = rows.var(axis=0, dtype=float)
        order = variances.argsort()[::-1]
        shares = variances[order].cumsum() / variances.sum()
    count = int(shares.searchsorted(_DOMINANT_SHARE)) + 1
    if np.isfinite(shares).all() and count < n_columns and count <= min(10, max(1, _FEW_COLUMNS * n_columns)):
        names = [_column_name(table, place) for place in order[:count]]
        say(
            f"Note: {count} of the {n_columns} columns ({some(names)}) make up {shares[count - 1]:.0%} of the "
            "squared distances. If the columns have different units, pass --standardize."
        )
