"""An encoder and a decoder, with their parameters and the scaling of their data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.autoencoder.far_map import FarMap
from numtopo.autoencoder.scaling import Scaling
from numtopo.autoencoder.settings import Settings, Stream
from numtopo.autoencoder.triangulation import Triangulation
from numtopo.geometry.distances import pairwise_distances
from numtopo.geometry.metrics import metric_named
from numtopo.nn import Network, Parameters
from numtopo.nn.layers import LearnedScale
from numtopo.nn.network import Arrays
from numtopo.validation import float_type
from numtopo.validation.row_blocks import checked_blocks, draw_rows

# The paper's loss divides the codes by a learned number.
LATENT_SCALE = Network("latent", [LearnedScale()])

# The sample from which a subspace is found.
_MAX_BASIS_ROWS = 8192
_BASIS_ENTRIES = 1 << 25


@dataclass
class Autoencoder:
    """All that it takes to embed rows, and to decode points of the embedding."""

    encoder: Network
    decoder: Network
    parameters: Parameters
    scaling: Scaling
    n_components: int
    far_map: FarMap | None = None  # For data that had far rows.
    triangulation: Triangulation | None = None  # For rows that are distances to the training rows.

    @classmethod
    def untrained(cls, scaling: Scaling, settings: Settings) -> "Autoencoder":
        """A model with random weights."""
        trainable, statistics = initial_arrays(settings, scaling.n_inputs)
        return cls(
            encoder=Network("encoder", settings.encoder),
            decoder=Network("decoder", settings.decoder),
            parameters=Parameters(trainable, statistics),
            scaling=scaling,
            n_components=settings.n_components,
        )

    @property
    def n_features(self) -> int:
        """The number of columns that the user's rows have."""
        return self.triangulation.n_columns if self.triangulation else self.scaling.n_features

    def as_points(self, rows: np.ndarray, first_row: int = 0) -> np.ndarray:
        """The user's dense ``rows`` as the scaling takes them."""
        return self.triangulation.coordinates(rows, first_row) if self.triangulation else rows

    def state_dict(self) -> dict[str, np.ndarray]:
        """Live views of the layers' arrays, by name."""
        return self.parameters.arrays()

    def copy_state(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self.state_dict().items()}

    def set_state(self, arrays: Mapping[str, np.ndarray]) -> None:
        live = self.state_dict()
        for name, array in arrays.items():
            live[name][...] = array

    def calibrate(self, codes: np.ndarray, distances: np.ndarray) -> None:
        """Choose the unit in which some rows' ``codes`` fit their ``distances`` best, by least squares."""
        latent = pairwise_distances(codes).astype(float)
        agreement = (distances * latent).sum()
        if agreement > 0:
            self.scaling.unit = float(agreement / (latent**2).sum())

    def encode(self, table: Any, columns: Sequence[str] | None = None, first_row: int = 0) -> np.ndarray:
        """Embed a table's rows. Messages name the ``columns``, and count rows from ``first_row``."""
        out = np.empty((table.shape[0], self.n_components), float_type(table.dtype))
        for top, block in checked_blocks(table, "X", columns, first_row=first_row):
            points = self.as_points(block, first_row + top)
            self._encode_block(points, first_row + top, out[top : top + len(block)])
        _check_no_overflow(out, "X", first_row)
        return out

    def decode(self, codes: Any) -> np.ndarray:
        """The rows, as the metric prepares them, that points of the embedding stand for."""
        if self.triangulation:
            raise ValueError("A model that was fitted on distances alone has no features to decode to.")
        out = np.empty((codes.shape[0], self.scaling.n_features), float_type(codes.dtype))
        for top, block in checked_blocks(codes, "Z", row_width=out.shape[1]):
            z = (block / np.float64(self.scaling.unit)).astype(np.float32)
            out[top : top + len(block)] = self.scaling.undo(self.decoder(self.parameters, z))
        _check_no_overflow(out, "Z")
        return out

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


def initial_arrays(settings: Settings, n_inputs: int, start: int = 0) -> tuple[Arrays, Arrays]:
    """The trainable arrays and the statistics of an untrained model. Each ``start`` has its own."""
    rng = settings.generator(Stream.WEIGHTS, start)
    encoding = Network("encoder", settings.encoder).initialize(n_inputs, rng)
    if encoding.n_outputs != settings.n_components:
        raise ValueError(
            f"The encoder gives {encoding.n_outputs} columns, and n_components is {settings.n_components}."
        )
    decoding = Network("decoder", settings.decoder).initialize(settings.n_components, rng)
    if decoding.n_outputs != n_inputs:
        raise ValueError(f"The decoder gives {decoding.n_outputs} columns, and the encoder takes {n_inputs}.")
    trainable = encoding.trainable | decoding.trainable
    if settings.learns_latent_scale:
        trainable |= LATENT_SCALE.initialize(settings.n_components, rng).trainable
    return trainable, encoding.statistics | decoding.statistics


def fit_scaling(table: Any, columns: Sequence[str] | None, settings: Settings) -> Scaling:
    """The scaling that suits the ``table``, all of whose rows are checked on the way."""
    scaling = Scaling.fit(table, columns, metric_named(settings.metric), settings.standardize)
    if not settings.recipe.keeps_units and not settings.standardize:
        scaling.leave_as_given()
    if settings.subspace:
        fit_subspace(scaling, table, settings.subspace, settings)
    return scaling


def fit_subspace(scaling: Scaling, table: Any, size: int, settings: Settings) -> None:
    """Give the ``scaling`` a basis of ``size`` principal components, from a sample of the ``table``."""
    rng = settings.generator(Stream.BASIS)
    n_rows = max(2 * size, _BASIS_ENTRIES // table.shape[1])
    _, sample = draw_rows(table, min(n_rows, _MAX_BASIS_ROWS), rng)
    scaling.fit_basis(scaling.scale(sample), size, rng, settings.recipe.spare_components)


def _check_no_overflow(out: np.ndarray, name: str, first_row: int = 0) -> None:
    if not np.isfinite(out).all():
        row = first_row + np.isfinite(out).all(axis=1).argmin()
        raise ValueError(f"Row {row} of {name} is so far from the training data that it overflows.")
