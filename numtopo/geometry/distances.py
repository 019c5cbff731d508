"""Pairwise distances."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.space import Space, point_spaces
from numtopo.runtime.limits import check_memory
from numtopo.validation import on_gpu
from numtopo.validation.devices import check_device, gpu_runtime, kernels, to_gpu


def pairwise_distances(
    X: ArrayLike, Y: ArrayLike | None = None, metric: str = "euclidean", device: str = "cpu"
) -> Any:
    """The distance from each row of ``X`` to each row of ``Y``.

    Equal rows are at distance exactly zero, near rows keep their digits, and a distance depends on its two
    rows alone.

    Parameters
    ----------
    X : array_like of shape (n, d)
        Points.
    Y : array_like of shape (m, d), optional
        Other points. The default is ``X``.
    metric : str
        "euclidean", "cosine", "manhattan", "correlation", "chebyshev", "hamming" or "jaccard", as SciPy
        defines them. Hamming is the share of unequal entries. Jaccard compares where the rows are not zero,
        and is 0 for two empty rows. Cosine refuses a row of zeros, and correlation a constant row.
    device : {"cpu", "cuda"}
        Where to compute. "cuda" takes the first four metrics.

    Returns
    -------
    ndarray of shape (n, m)
        float32 for float32 input unless that could overflow, and float64 otherwise. With ``device="cuda"``
        and ``X`` on the GPU, the result stays there.

    Examples
    --------
    >>> import numtopo as nt
    >>> nt.pairwise_distances([[0, 0], [3, 4]])
    array([[0., 5.],
           [5., 0.]])
    >>> nt.pairwise_distances([[1, 1, 0]], [[1, 0, 0], [0, 0, 7]], metric="jaccard")
    array([[0.5, 1. ]])
    """
    gpu = check_device(device)
    same = Y is None
    spaces = point_spaces({"X": X} if same else {"X": X, "Y": Y}, metric, gpu)
    x, y = spaces[0], spaces[-1]
    stays_on_gpu = gpu and on_gpu(X)

    if x.is_extreme:
        out = _extreme_distances(x, y, same)
        if not stays_on_gpu:
            return out
        with gpu_runtime().on_card_of(X):
            return to_gpu(out)

    if stays_on_gpu:
        out = gpu_runtime().empty((len(x.rows), len(y.rows)), x.dtype, beside=X)
    else:
        out = _empty_on_host(x, y)
    kernels("geometry.distances", gpu).distances(x.rows, y.rows, out, x.metric, same, x.unit)
    return out


def _extreme_distances(x: Space, y: Space, same: bool) -> np.ndarray:
    """Only the CPU has their formula. The unit is applied afterwards, where an overflow is refused."""
    out = _empty_on_host(x, y)
    kernels("geometry.distances", gpu=False).distances(x.rows, y.rows, out, x.metric, same, 1.0)
    return x.in_true_units(out)


def _empty_on_host(x: Space, y: Space) -> np.ndarray:
    shape = len(x.rows), len(y.rows)
    check_memory(shape[0] * shape[1] * x.dtype.itemsize, f"A matrix of shape {shape}", "Pass X in parts.")
    return np.empty(shape, x.dtype)
