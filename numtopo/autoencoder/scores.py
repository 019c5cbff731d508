"""A fitted model's scores on some rows."""

import numpy as np

from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.autoencoder.far_rows import ordinary_places
from numtopo.quality import embedding_quality


def rows_to_score(model: TopologicalAutoencoder, rows: np.ndarray) -> np.ndarray:
    """The places of the ``rows`` that are not far out. One that is would decide most of the scores."""
    if model.model_.far_map:
        return np.flatnonzero(~model.model_.far_map.boundary.excludes(rows))
    radius = model.settings_["outlier_radius"] if model.settings_ else None
    return ordinary_places(rows, radius, model.metric, model.standardize)


def score_model(
    model: TopologicalAutoencoder, rows: np.ndarray, distances: np.ndarray | None = None
) -> dict[str, float]:
    """``embedding_quality`` in the distances that the model learned, and ``data_mse``, its reconstruction error."""
    codes = model.model_.encode(rows)
    factor = model.model_.scaling.factor if model.standardize else 1
    scores = {}
    if len(rows) > 2 and distances is None:
        scores = embedding_quality(rows * factor, codes, model.metric)
    elif len(rows) > 2 and distances is not None:
        scores = embedding_quality(distances, codes, "precomputed")
    if model.metric != "cosine":  # There the decoder gives directions only.
        errors = (model.model_.decode(codes) - rows) * factor
        scores["data_mse"] = float(np.mean(np.square(errors, dtype=float)))
    return scores
