"""An encoder and a decoder, with their parameters and the scaling of their data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.autoencoder.far_rows import FarMap
from numtopo.autoencoder.rows import checked_blocks, draw_rows
from numtopo.autoencoder.scaling import Scaling
from numtopo.autoencoder.settings import Settings, Stream
from numtopo.geometry.distances import pairwise_distances
from numtopo.nn import Network, Parameters
from numtopo.nn.layers import LearnedScale
from numtopo.nn.network import Arrays
from numtopo.validation import float_type

# The paper's loss divides the codes by a learned number.
LATENT_SCALE = Network("latent", [LearnedScale()])
_MAX_BASIS_ROWS, _BASIS_ENTRIES = 8192, 1 << 25


@dataclass
class Autoencoder:
    encoder: Network
    decoder: Network
    parameters: Parameters
    scaling: Scaling
    n_components: int
    far_map: FarMap | None = None  # For data that had far rows.

    @classmethod
    def untrained(cls, table: Any, columns: Sequence[str] | None, settings: Settings) -> "Autoencoder":
        parameters = Parameters(*initial_arrays(settings, settings.subspace or table.shape[1]))
        networks = Network("encoder", settings.encoder), Network("decoder", settings.decoder)
        return cls(*networks, parameters, _fit_scaling(table, columns, settings), settings.n_components)

    def calibrate(self, codes: np.ndarray, distances: np.ndarray) -> None:
        """Choose the unit in which some rows' ``codes`` fit their ``distances`` best."""
        latent = pairwise_distances(codes).astype(float)
        if (agreement := (distances * latent).sum()) > 0:
            self.scaling.unit = float(agreement / (latent**2).sum())

    def state_dict(self) -> dict[str, np.ndarray]:
        return self.parameters.arrays()

    def encode(self, table: Any, columns: Sequence[str] | None = None, first_row: int = 0) -> np.ndarray:
        out = np.empty((table.shape[0], self.n_components), float_type(table.dtype))
        for top, block in checked_blocks(table, "X", columns, first_row=first_row):
            self._encode_block(block, first_row + top, out[top : top + len(block)])
        return _finite(out, "X", first_row)

    def _encode_block(self, block: np.ndarray, first_row: int, out: np.ndarray) -> None:
        scaled = self.scaling.scale(block, first_row)
        if self.far_map:
            is_far = self.far_map.boundary.excludes(block)
            scaled[is_far] = 0  # They could overflow in the network.
        codes = self.encoder(self.parameters, self.scaling.project(scaled))
        out[:] = codes * np.float64(self.scaling.unit)
        if self.far_map and is_far.any():
            largest = np.finfo(out.dtype).max
            out[is_far] = self.far_map.place(block[is_far]).clip(-largest, largest)

    def decode(self, codes: Any) -> np.ndarray:
        out = np.empty((codes.shape[0], len(self.scaling.centre)), float_type(codes.dtype))
        for top, block in checked_blocks(codes, "Z", row_width=out.shape[1]):
            scaled = self.decoder(self.parameters, np.float32(block / np.float64(self.scaling.unit)))
            out[top : top + len(block)] = self.scaling.undo(scaled)
        return _finite(out, "Z")


def initial_arrays(settings: Settings, width: int, start: int = 0) -> tuple[Arrays, Arrays]:
    """The trainable arrays and the statistics of an untrained model for ``width`` inputs."""
    rng = settings.generator(Stream.WEIGHTS, start)
    first = Network("encoder", settings.encoder).initialize(width, rng)
    if first.n_outputs != settings.n_components:
        raise ValueError(
            f"The encoder gives {first.n_outputs} columns, and n_components is {settings.n_components}."
        )
    second = Network("decoder", settings.decoder).initialize(first.n_outputs, rng)
    if second.n_outputs != width:
        raise ValueError(f"The decoder gives {second.n_outputs} columns, and the encoder takes {width}.")
    trainable = first.trainable | second.trainable
    if settings.learns_latent_scale:
        trainable |= LATENT_SCALE.initialize(first.n_outputs, rng).trainable
    return trainable, first.statistics | second.statistics


def _fit_scaling(table: Any, columns: Sequence[str] | None, settings: Settings) -> Scaling:
    scaling = Scaling.fit(table, columns, settings.metric == "cosine", settings.standardize)
    if not settings.recipe.keeps_units and not settings.standardize:
        scaling.centre[:], scaling.factor[:] = 0, 1
    if settings.subspace:
        rng = settings.generator(Stream.BASIS)
        n_rows = min(_MAX_BASIS_ROWS, max(2 * settings.subspace, _BASIS_ENTRIES // table.shape[1]))
        scaling.fit_basis(scaling.scale(draw_rows(table, n_rows, rng)[1]), settings.subspace, rng)
    return scaling


def _finite(out: np.ndarray, name: str, first_row: int = 0) -> np.ndarray:
    if not np.isfinite(out).all():
        row = first_row + np.isfinite(out).all(axis=1).argmin()
        raise ValueError(f"Row {row} of {name} is so far from the training data that it overflows.")
    return out
