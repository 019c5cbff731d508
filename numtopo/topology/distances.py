"""Pairwise distances."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.devices import check_device, kernels
from numtopo.topology.space import POINT_METRICS, point_spaces
from numtopo.validation import check_choice, on_gpu


def pairwise_distances(
    X: ArrayLike, Y: ArrayLike | None = None, metric: str = "euclidean", device: str = "cpu"
) -> Any:
    """The distance from each row of ``X`` to each row of ``Y``, which defaults to ``X``.

    ``metric`` is "euclidean", "cosine" or "manhattan". Equal rows are at distance exactly zero,
    near rows keep their digits, and float32 input gives a float32 result. With ``device="cuda"``
    and ``X`` on the GPU, the result stays there.
    """
    check_choice("metric", metric, POINT_METRICS)
    gpu = check_device(device)
    spaces = point_spaces({"X": X} if Y is None else {"X": X, "Y": Y}, metric, gpu)
    x, y = spaces[0], spaces[-1]
    if x.rows.shape[1] != y.rows.shape[1]:
        raise ValueError(f"X has {x.rows.shape[1]} columns and Y has {y.rows.shape[1]}.")
    shape = len(x.rows), len(y.rows)
    out = kernels("runtime", gpu).empty(shape, x.dtype) if gpu and on_gpu(X) else np.empty(shape, x.dtype)
    kernels("distances", gpu).distances(x.rows, y.rows, out, x.metric, Y is None, x.unit)
    return out
