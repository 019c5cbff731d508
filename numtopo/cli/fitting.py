"""What ``embed`` and ``sweep`` share."""

from argparse import Namespace

import numpy as np

from numtopo.cli.output import say
from numtopo.io.columns import Table
from numtopo.training.estimator import TopologicalAutoencoder
from numtopo.training.rows import draw_rows
from numtopo.validation import some

_DOMINANT_SHARE, _FEW_COLUMNS, _SAMPLE_ENTRIES = 0.9, 0.25, 1 << 22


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


def _mention_dominant_columns(table: Table) -> None:
    n_columns = table.features.shape[1]
    _, rows = draw_rows(table.features, max(64, _SAMPLE_ENTRIES // n_columns), np.random.default_rng(0))
    with np.errstate(all="ignore"):  # Training reports values that are not finite.
        variances = rows.var(axis=0, dtype=float)
        order = variances.argsort()[::-1]
        shares = variances[order].cumsum() / variances.sum()
    count = int(shares.searchsorted(_DOMINANT_SHARE)) + 1
    if np.isfinite(shares).all() and count < n_columns and count <= min(10, max(1, _FEW_COLUMNS * n_columns)):
        names = [table.feature_names[j] if table.feature_names else str(j + 1) for j in order[:count]]
        say(
            f"Note: {count} of the {n_columns} columns ({some(names)}) make up {shares[count - 1]:.0%} of the "
            "squared distances. If the columns have different units, pass --standardize."
        )
