"""The quality measures, in one sweep over blocks of rows of the two distance matrices."""

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.space import Space, as_space
from numtopo.homology.diagrams.wasserstein import wasserstein_distance
from numtopo.homology.rips.persistence import space_persistence
from numtopo.quality.densities import KL_KEYS, Densities
from numtopo.quality.extent import Extent
from numtopo.quality.moments import Moments
from numtopo.quality.ranks import RankErrors
from numtopo.validation import check_integer, check_same_rows

HIGHER_IS_BETTER = ("continuity", "trustworthiness", "distance_correlation")
MEASURES = (*KL_KEYS, "mrre", "rmse", *HIGHER_IS_BETTER)


def embedding_quality(
    X: ArrayLike,
    Z: ArrayLike,
    metric: str = "euclidean",
    *,
    diagram_points: int = 0,
    random_state: int | None = 0,
) -> dict[str, float]:
    """Score an embedding by how well it keeps the data's neighbours, densities and distances.

    All pairs of points count: time grows with their number, and memory only with the number of points.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The data, or its distances with ``metric="precomputed"``.
    Z : array-like of shape (n_rows, n_components)
        The embedding, whose distances are Euclidean.
    metric : str
        The data's metric: as for ``pairwise_distances``, or "precomputed".
    diagram_points : int
        If above 0, so many rows are drawn, and their persistence diagrams in the two spaces are compared.
    random_state : int or None
        The seed of that draw.

    Returns
    -------
    dict of str to float
        Lower is better for ``kl_0.01``, ``kl_0.1``, ``kl_1``, ``mrre`` and ``rmse``, and higher for
        ``trustworthiness``, ``continuity`` and ``distance_correlation``. With ``diagram_points``,
        ``wasserstein_0`` and ``wasserstein_1`` are the diagrams' 1-Wasserstein distances in each dimension.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> X = np.random.default_rng(0).random((50, 3))
    >>> nt.embedding_quality(X, X)["trustworthiness"]
    1.0
    >>> nt.embedding_quality(X, X[:, :2])["trustworthiness"] < 1
    True
    """
    data = as_space(X, metric)
    latent = as_space(Z, "euclidean", "Z")
    n = len(data.rows)
    check_same_rows(n, len(latent.rows))
    if n < 3:
        raise ValueError(f"Scoring an embedding takes at least 3 points, and there are {n}.")
    check_integer("diagram_points", diagram_points, 0)

    data_extent = Extent.of(data)
    latent_extent = Extent.of(latent)
    densities = Densities(n, data_extent, latent_extent)
    ranks = RankErrors(n, data_extent, latent_extent)
    moments = Moments(data, latent, data_extent, latent_extent)
    for (top, data_block), (_, latent_block) in zip(data.row_blocks(), latent.row_blocks(), strict=True):
        ranks.add(top, data_block, latent_block)
        moments.add(data_block, latent_block)
        densities.add(top, data_block, latent_block)
    scores = densities.scores() | ranks.scores() | moments.scores()
    if diagram_points:
        chosen = np.random.default_rng(random_state).choice(n, min(n, diagram_points), replace=False)
        scores |= _diagram_distances(data.take(chosen), latent.take(chosen))
    return {key: float(value) for key, value in scores.items()}


def _diagram_distances(data: Space, latent: Space) -> dict[str, float]:
    in_data = space_persistence(data, 1).diagrams
    in_latent = space_persistence(latent, 1).diagrams
    return {f"wasserstein_{dim}": wasserstein_distance(in_data[dim], in_latent[dim]) for dim in (0, 1)}
