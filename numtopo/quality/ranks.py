"""Trustworthiness and continuity (Venna and Kaski), and the mean relative rank error (Lee and Verleysen).

Each takes a point's k nearest in one space and asks for their ranks in the other, and is a mean over several k.
"""

import numpy as np

from numtopo.quality.extent import Extent
from numtopo.quality.ranks_cpu import nearest, rank_queries

_NEIGHBOURHOODS = range(10, 201, 10)


class RankErrors:
    """Collects, over ``n`` points, how far their neighbours' ranks differ between the two spaces."""

    def __init__(self, n: int, data: Extent, latent: Extent) -> None:
        self.n = n
        self.data = data
        self.latent = latent
        self.sizes = _neighbourhood_sizes(n)
        self.own_ranks = np.arange(1, self.sizes[-1] + 1)
        # For each size k, by how much the ranks exceed k in all.
        self.intrusions = np.zeros(len(self.sizes))  # In the data, of the embedding's neighbours.
        self.extrusions = np.zeros(len(self.sizes))  # In the embedding, of the data's neighbours.
        self.relative_errors = np.zeros(len(self.own_ranks))  # For each rank, in both directions.

    def add(self, top: int, data_block: np.ndarray, latent_block: np.ndarray) -> None:
        """Take in the rows of the two distance matrices from ``top`` on."""
        shape = (len(data_block), len(self.own_ranks))
        data_neighbours = np.empty(shape, np.int32)
        latent_neighbours = np.empty(shape, np.int32)
        nearest(data_block, top, self.data.diameter, data_neighbours)
        nearest(latent_block, top, self.latent.diameter, latent_neighbours)
        ranks = np.empty(shape, np.int32)
        rank_queries(data_block, top, data_neighbours, latent_neighbours, ranks)
        self._add_ranks(ranks, self.intrusions)
        rank_queries(latent_block, top, latent_neighbours, data_neighbours, ranks)
        self._add_ranks(ranks, self.extrusions)

    def scores(self) -> dict[str, float]:
        return {
            "mrre": self._mean_relative_rank_error(),
            "continuity": self._score(self.extrusions),
            "trustworthiness": self._score(self.intrusions),
        }

    def _add_ranks(self, ranks: np.ndarray, excesses: np.ndarray) -> None:
        excesses += [np.maximum(ranks[:, :k] - k, 0).sum() for k in self.sizes.tolist()]
        self.relative_errors += abs(ranks - self.own_ranks).sum(axis=0) / self.own_ranks

    def _score(self, excesses: np.ndarray) -> float:
        n = self.n
        k = self.sizes
        worst = n * k * (2 * n - 3 * k - 1) / 2  # If each point's k nearest were its k farthest.
        return 1 - (excesses / worst).mean()

    def _mean_relative_rank_error(self) -> float:
        worst = self.n * np.cumsum(abs(2 * self.own_ranks - self.n - 1) / self.own_ranks)
        up_to_each_rank = np.cumsum(self.relative_errors) / (2 * worst)  # There are two directions.
        return up_to_each_rank[self.sizes - 1].mean()


def _neighbourhood_sizes(n: int) -> np.ndarray:
    """The usual sizes as far as they are below n / 2, or for few points all that are."""
    sizes = [k for k in _NEIGHBOURHOODS if 2 * k < n]
    if not sizes:
        sizes = [k for k in range(1, n) if 2 * k < n]
    return np.array(sizes)
