"""The quality measures, in one sweep over blocks of rows of the two distance matrices."""

import math

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.arithmetic import power_of_two_below
from numtopo.geometry.space import Space, as_space
from numtopo.homology.diagrams.distances import wasserstein_distance
from numtopo.homology.rips.persistence import space_persistence
from numtopo.quality.densities_cpu import densities, moments
from numtopo.quality.ranks_cpu import nearest, rank_queries
from numtopo.validation import check_integer, check_same_rows

_NEIGHBOURHOODS = range(10, 201, 10)
_KL_KEYS = ("kl_0.01", "kl_0.1", "kl_1")
_LEAST_NORMAL = float(np.finfo(float).tiny)
_SAFE_SUMS = (1e-250, 1e250)  # Between these, a sum of squares has neither lost terms nor overflowed.
HIGHER_IS_BETTER = ("continuity", "trustworthiness", "distance_correlation")
MEASURES = (*_KL_KEYS, "mrre", "rmse", *HIGHER_IS_BETTER)


def embedding_quality(
    X: ArrayLike,
    Z: ArrayLike,
    metric: str = "euclidean",
    *,
    diagram_points: int = 0,
    random_state: int | None = 0,
) -> dict[str, float]:
    """Score the embedding ``Z`` of the data ``X``, whose distances follow ``metric``.

    Lower is better for ``kl_0.01``, ``kl_0.1``, ``kl_1``, ``mrre`` and ``rmse``, and higher for
    ``trustworthiness``, ``continuity`` and ``distance_correlation``. All pairs of points count:
    time grows with their number, and memory only with the number of points.

    With ``diagram_points``, that many rows are drawn with ``random_state``, and ``wasserstein_0`` and
    ``wasserstein_1`` are the 1-Wasserstein distances between their two diagrams in each dimension.
    """
    spaces = as_space(X, metric), as_space(Z, "euclidean", "Z")
    n = len(spaces[0].rows)
    check_same_rows(n, len(spaces[1].rows))
    if n < 3:
        raise ValueError(f"Scoring an embedding takes at least 3 points, and there are {n}.")
    check_integer("diagram_points", diagram_points, 0)
    diameters = [_diameter(space) for space in spaces]
    # Powers of two that bring each space's distances near 1, where they can be squared.
    scales = np.array([1 / power_of_two_below(max(diameter, _LEAST_NORMAL)) for diameter in diameters])
    ranks = _RankSums(n)
    pairs = _PairSums(spaces, scales)
    density = np.empty((2, n, len(_KL_KEYS)))
    for (top, data), (_, latent) in zip(*map(Space.row_blocks, spaces), strict=True):
        ranks.add((data, latent), top, diameters)
        pairs.add(data, latent)
        for block, diameter, scale, out in zip((data, latent), diameters, scales, density, strict=True):
            densities(block, scale, 1 / (diameter * scale or 1), out[top : top + len(block)])
    p, q = density / density.sum(axis=1, keepdims=True)
    divergences = np.maximum((p * np.log(p / q)).sum(axis=0), 0)
    scores = dict(zip(_KL_KEYS, divergences, strict=True)) | ranks.scores() | pairs.scores()
    if diagram_points:
        chosen = np.random.default_rng(random_state).choice(n, min(n, diagram_points), replace=False)
        diagrams = (space_persistence(space.take(chosen), 1).diagrams for space in spaces)
        scores["wasserstein_0"], scores["wasserstein_1"] = map(wasserstein_distance, *diagrams)
    return {key: float(value) for key, value in scores.items()}


def _diameter(space: Space) -> float:
    return float(max(block.max() for _, block in space.row_blocks(upper=True)))


class _RankSums:
    """Trustworthiness, continuity and the mean relative rank error."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.sizes = np.array([k for k in _NEIGHBOURHOODS if 2 * k < n] or range(1, (n + 1) // 2))
        self.own_ranks = np.arange(1, self.sizes[-1] + 1)
        self.intrusions = np.zeros((2, len(self.sizes)))
        self.relative_errors = np.zeros(len(self.own_ranks))

    def add(self, blocks: tuple[np.ndarray, np.ndarray], top: int, diameters: list[float]) -> None:
        neighbours = np.empty((2, len(blocks[0]), len(self.own_ranks)), np.int32)
        for block, diameter, out in zip(blocks, diameters, neighbours, strict=True):
            nearest(block, top, diameter, out)
        ranks = np.empty_like(neighbours[0])
        for side, block in enumerate(blocks):
            rank_queries(block, top, neighbours[side], neighbours[1 - side], ranks)
            self.intrusions[side] += [np.maximum(ranks[:, :k] - k, 0).sum() for k in self.sizes.tolist()]
            self.relative_errors += abs(ranks - self.own_ranks).sum(axis=0) / self.own_ranks

    def scores(self) -> dict[str, float]:
        n, k = self.n, self.sizes
        trust, continuity = 1 - (2 * self.intrusions / (n * k * (2 * n - 3 * k - 1))).mean(axis=1)
        worst = n * np.cumsum(abs(2 * self.own_ranks - n - 1) / self.own_ranks)
        mrre = (np.cumsum(self.relative_errors) / (2 * worst))[k - 1].mean()
        return {"mrre": mrre, "continuity": continuity, "trustworthiness": trust}


class _PairSums:
    """The root mean square error and the correlation of the distances."""

    def __init__(self, spaces: tuple[Space, Space], scales: np.ndarray) -> None:
        self.n = len(spaces[0].rows)
        self.scales = scales
        self.coarser = max(spaces, key=lambda space: space.unit)  # Errors are summed in its unit.
        self.units = np.array([space.unit / self.coarser.unit for space in spaces])
        # Moments about a typical distance do not cancel when all distances are alike.
        first_rows = [space.fill(np.empty((1, self.n), space.dtype), 0) for space in spaces]
        self.centres = np.array(
            [(row[0, 1:] * scale).mean() for row, scale in zip(first_rows, scales, strict=True)]
        )
        self.sums = np.zeros(6)
        self.rescaled_rmse = 0.0  # The part of the blocks whose errors cannot be squared as they are.

    def add(self, data: np.ndarray, latent: np.ndarray) -> None:
        out = np.empty((len(data), len(self.sums)))
        moments(data, latent, self.units, self.scales, self.centres, out)
        with np.errstate(over="ignore"):
            sums = out.sum(axis=0)
        if not _SAFE_SUMS[0] < sums[5] < _SAFE_SUMS[1]:
            sums[5] = 0
            errors = abs(data * self.units[0] - latent * self.units[1])
            if peak := errors.max():
                part = peak * (math.sqrt(np.square(errors / peak).sum()) / self.n)
                self.rescaled_rmse = math.hypot(self.rescaled_rmse, part)
        self.sums += sums

    def scores(self) -> dict[str, float]:
        a, b = self.centres
        diagonal = self.n * np.array([-a, -b, a * a, b * b, a * b])
        x, z, xx, zz, xz = (self.sums[:5] - diagonal) / (self.n * (self.n - 1))
        variances = np.array([xx - x * x, zz - z * z])
        constant = variances <= 1e-14 * self.centres**2
        if constant.any():  # Undefined: 1 if both spaces have a single distance, and 0 otherwise.
            correlation = float(constant.all())
        else:
            correlation = np.clip((xz - x * z) / np.sqrt(variances).prod(), -1, 1)
        rmse = np.array(math.hypot(math.sqrt(self.sums[5]) / self.n, self.rescaled_rmse))
        return {"rmse": float(self.coarser.in_true_units(rmse)), "distance_correlation": correlation}
