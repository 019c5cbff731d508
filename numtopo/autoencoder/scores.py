"""A fitted model's scores on some rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from numtopo.autoencoder.far_rows import ordinary_places
from numtopo.autoencoder.model import Autoencoder
from numtopo.geometry.metrics import PRECOMPUTED, metric_named
from numtopo.quality import embedding_quality
from numtopo.quality.measures import MEASURES

_RECONSTRUCTION = "data_mse"
_MIN_QUALITY_ROWS = 3


def score_names(metric: str) -> tuple[str, ...]:
    """What ``score_model`` gives. The decoder restores the user's rows only if the metric keeps them."""
    if metric != PRECOMPUTED and metric_named(metric).keeps_rows:
        return (*MEASURES, _RECONSTRUCTION)
    return MEASURES


def rows_to_score(model: Autoencoder, rows: np.ndarray, settings: Mapping[str, Any] | None) -> np.ndarray:
    """The places of the ``rows`` that are not far out. One that is would decide most of the scores.

    ``settings`` are those of the model's fit, where they are known.
    """
    rows = model.as_points(rows)
    if model.far_map:
        return np.flatnonzero(~model.far_map.boundary.excludes(rows))
    radius = settings["outlier_radius"] if settings else None
    return ordinary_places(rows, radius, model.scaling.metric.name, model.scaling.by_column)


def score_model(
    model: Autoencoder, rows: np.ndarray, distances: np.ndarray | None = None
) -> dict[str, float]:
    """``embedding_quality`` in the distances that the model learned, and its reconstruction error."""
    metric = PRECOMPUTED if model.triangulation else model.scaling.metric.name
    factor = model.scaling.factor if model.scaling.by_column else 1
    codes = model.encode(rows)
    if len(rows) < _MIN_QUALITY_ROWS:
        scores = {}
    elif distances is None:
        scores = embedding_quality(rows * factor, codes, metric)
    else:
        scores = embedding_quality(distances, codes, PRECOMPUTED)
    if _RECONSTRUCTION in score_names(metric):
        errors = (model.decode(codes) - rows) * factor
        scores[_RECONSTRUCTION] = float(np.mean(np.square(errors, dtype=float)))
    return scores
