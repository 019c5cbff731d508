"""Pairwise distances."""

import numpy as np
from numpy.typing import ArrayLike

from numtopo.kernels.cpu.distances import distances
from numtopo.topology.space import POINT_METRICS, point_spaces
from numtopo.validation import check_choice


def pairwise_distances(
    X: ArrayLike, Y: ArrayLike | None = None, metric: str = "euclidean", device: str = "cpu"
) -> np.ndarray:
    """The distance from each row of ``X`` to each row of ``Y``, which defaults to ``X``.

    ``metric`` is "euclidean", "cosine" or "manhattan". Equal rows are at distance exactly zero,
    near rows keep their digits, and float32 input gives a float32 result.
    """
    check_choice("metric", metric, POINT_METRICS)
    check_choice("device", device, ("cpu",))
    spaces = point_spaces({"X": X} if Y is None else {"X": X, "Y": Y}, metric)
    x, y = spaces[0], spaces[-1]
    if x.rows.shape[1] != y.rows.shape[1]:
        raise ValueError(f"X has {x.rows.shape[1]} columns and Y has {y.rows.shape[1]}.")
    out = np.empty((len(x.rows), len(y.rows)), x.dtype)
    distances(x.rows, y.rows, out, x.metric, Y is None)
    return x.in_true_units(out)
