"""The Kullback-Leibler divergence between the points' densities in the data and in the embedding.

A point's density is its sum of exp(−d² / σ) over all points, with distances as shares of the diameter.
"""

import numpy as np

from numtopo.quality.densities_cpu import sum_densities
from numtopo.quality.extent import Extent

KL_KEYS = ("kl_0.01", "kl_0.1", "kl_1")  # Named for σ.


class Densities:
    """Collects each of ``n`` points' densities in both spaces, with a column for each σ."""

    def __init__(self, n: int, data: Extent, latent: Extent) -> None:
        self.data = data
        self.latent = latent
        self.in_data = np.empty((n, len(KL_KEYS)))
        self.in_latent = np.empty((n, len(KL_KEYS)))

    def add(self, top: int, data_block: np.ndarray, latent_block: np.ndarray) -> None:
        """Take in the rows of the two distance matrices from ``top`` on."""
        rows = slice(top, top + len(data_block))
        _fill(self.in_data[rows], data_block, self.data)
        _fill(self.in_latent[rows], latent_block, self.latent)

    def scores(self) -> dict[str, float]:
        p = self.in_data / self.in_data.sum(axis=0)
        q = self.in_latent / self.in_latent.sum(axis=0)
        divergences = (p * np.log(p / q)).sum(axis=0)
        return dict(zip(KL_KEYS, np.maximum(divergences, 0), strict=True))  # Rounding can go below 0.


def _fill(densities: np.ndarray, block: np.ndarray, extent: Extent) -> None:
    scaled_diameter = extent.diameter * extent.scale
    factor = 1 / scaled_diameter if scaled_diameter else 1.0
    sum_densities(block, extent.scale, factor, densities)
