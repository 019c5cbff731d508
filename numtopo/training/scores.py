"""A fitted model's scores on some rows."""

import numpy as np

from numtopo.quality import embedding_quality
from numtopo.training.estimator import TopologicalAutoencoder


def score_model(
    model: TopologicalAutoencoder, rows: np.ndarray, distances: np.ndarray | None = None
) -> dict[str, float]:
    """``embedding_quality`` in the distances that the model learned, and ``data_mse``, its reconstruction error."""
    codes, factor = model.model_.encode(rows), model.model_.scaling.factor if model.standardize else 1
    scores = {}
    if len(rows) > 2 and distances is None:
        scores = embedding_quality(rows * factor, codes, model.metric)
    elif len(rows) > 2 and distances is not None:
        scores = embedding_quality(distances, codes, "precomputed")
    if model.metric != "cosine":  # There the decoder gives directions only.
        scores["data_mse"] = float(
            np.mean(np.square((model.model_.decode(codes) - rows) * factor, dtype=float))
        )
    return scores
