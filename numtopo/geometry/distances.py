"""Pairwise distances."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.kd.queries_cpu import farthest_query
from numtopo.geometry.kd.tree import build_kd_tree, leaf_groups
from numtopo.geometry.space import Space, point_spaces
from numtopo.runtime.limits import check_memory
from numtopo.validation import on_gpu
from numtopo.validation.devices import check_device, gpu_runtime, kernels, to_gpu

_BLOCK_ENTRIES = 1 << 21


def pairwise_distances(
    X: ArrayLike, Y: ArrayLike | None = None, metric: str = "euclidean", device: str = "cpu"
) -> Any:
    """The distance from each row of ``X`` to each row of ``Y``, which defaults to ``X``.

    ``metric`` is "euclidean", "cosine" or "manhattan". Equal rows are at distance exactly zero,
    near rows keep their digits, and float32 input gives a float32 result unless that could overflow.
    With ``device="cuda"`` and ``X`` on the GPU, the result stays there.
    """
    gpu = check_device(device)
    spaces = point_spaces({"X": X} if Y is None else {"X": X, "Y": Y}, metric, gpu)
    x, y = spaces[0], spaces[-1]
    shape = len(x.rows), len(y.rows)
    stays_on_gpu = gpu and on_gpu(X)
    if stays_on_gpu and not x.is_extreme:
        out = gpu_runtime().empty(shape, x.dtype, beside=X)
    else:
        check_memory(shape[0] * shape[1] * x.dtype.itemsize, f"A matrix of shape {shape}", "Pass X in parts.")
        out = np.empty(shape, x.dtype)
    if x.is_extreme:
        kernels("geometry.distances", gpu=False).distances(x.rows, y.rows, out, x.metric, Y is None, 1.0)
        x.in_true_units(out)
        if not stays_on_gpu:
            return out
        with gpu_runtime().on_card_of(X):
            return to_gpu(out)
    kernels("geometry.distances", gpu).distances(x.rows, y.rows, out, x.metric, Y is None, x.unit)
    return out


def hausdorff_distance(X: ArrayLike, Y: ArrayLike, metric: str = "euclidean") -> float:
    """The greatest distance from a row of either array to the nearest row of the other."""
    x, y = point_spaces({"X": X, "Y": Y}, metric)
    by_trees = x.suits_kd_tree and y.suits_kd_tree and len(x.rows) * len(y.rows) > 1e7
    farthest = _farthest_by_trees(x, y) if by_trees else _farthest_by_blocks(x, y)
    return float(x.in_true_units(np.array(farthest)))


def _farthest_by_blocks(x: Space, y: Space) -> float:
    farthest, nearest_to_y = 0.0, np.full(len(y.rows), np.inf, x.dtype)
    height = max(48, _BLOCK_ENTRIES // len(y.rows))
    buffer = np.empty((min(height, len(x.rows)), len(y.rows)), x.dtype)
    for top in range(0, len(x.rows), height):
        block = buffer[: len(x.rows) - top]
        kernels("geometry.distances", gpu=False).distances(
            x.rows[top : top + height], y.rows, block, x.metric, False, 1.0
        )
        farthest = max(farthest, float(block.min(axis=1).max()))
        np.minimum(nearest_to_y, block.min(axis=0), out=nearest_to_y)
    return max(farthest, float(nearest_to_y.max()))


def _farthest_by_trees(x: Space, y: Space) -> float:
    distance_type = np.empty(0, np.float64)
    trees = [
        build_kd_tree(space._replace(rows=space.rows.astype(np.float64, copy=False))) for space in (x, y)
    ]
    farthest = 0.0
    for queries, tree in itertools.permutations(trees):
        for leaves in leaf_groups(queries):
            farthest = farthest_query(queries, leaves, tree, x.metric, distance_type, farthest)
    return farthest
