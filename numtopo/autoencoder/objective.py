"""The loss of one batch."""

import math
from typing import Any

import numpy as np
from autograd.tracer import getval

from numtopo.autoencoder.batches import Batch, Batches
from numtopo.autoencoder.model import LATENT_SCALE, Autoencoder
from numtopo.autoencoder.settings import Settings
from numtopo.geometry.space import POINT_METRICS, Space
from numtopo.losses.topological import Comparison
from numtopo.nn import Parameters, mean_squared_error
from numtopo.nn.losses import total, with_gradient
from numtopo.validation import read_only


class Objective:
    """``objective(parameters, batch, rng)`` is the loss, and leaves its parts in ``terms``."""

    def __init__(self, model: Autoencoder, settings: Settings, batches: Batches) -> None:
        self.model, self.settings, self.radius = model, settings, batches.radius
        self.neighbor_weight, self.density_weight = settings.neighbor_weight, settings.density_weight
        self.distance_unit = settings.recipe.distance_unit
        if self.distance_unit == "cube" and (settings.metric != "euclidean" or batches.given is not None):
            self.distance_unit = "batch"  # The cube's diagonal bounds Euclidean distances only.
        self.terms: dict[str, float] = {}

    def __call__(self, parameters: Parameters, batch: Batch, rng: np.random.Generator | None) -> Any:
        parameters.penalties = parts = {}
        z = self.model.encoder(parameters, batch.x, rng)
        reconstruction = self.model.decoder(parameters, z, rng)
        if self.settings.extra_loss is not None:
            parts["extra"] = self.settings.extra_loss(batch.x, z, reconstruction)
            if np.shape(getval(parts["extra"])) != ():
                raise ValueError("extra_loss must return a scalar.")
        error = mean_squared_error(reconstruction, batch.x)
        self.terms = terms = {"loss": 0.0, "reconstruction": getval(error) + batch.lost}
        loss = total(batch.lost, error, self._structure(parameters, batch, z), *parts.values())
        terms["loss"] = getval(loss)
        for name, part in parts.items():
            terms[name] = float(getval(part))
        parameters.penalties = {}
        return loss

    def _divisor(self, batch: Batch) -> float:
        """The length that the loss takes as its unit for the data's distances."""
        if self.distance_unit == "radius":
            return self.radius
        if self.distance_unit == "cube":  # The diagonal of [−1, 1] in every column.
            return 2 * math.sqrt(batch.x.shape[1])
        return float(batch.distances.max()) or 1

    def _structure(self, parameters: Parameters, batch: Batch, z: Any) -> Any:
        """The weighted terms that compare the codes' distances with the data's, as one primitive."""
        settings, terms, size = self.settings, self.terms, len(batch.x)
        share = settings.recipe.topology_factor / size
        divisor = self._divisor(batch)
        if settings.learns_latent_scale:
            z = LATENT_SCALE(parameters, z)
        codes = read_only(np.ascontiguousarray(getval(z), batch.x.dtype))
        both = Comparison(batch.distances, 1 / divisor, Space(codes, POINT_METRICS["euclidean"], codes.dtype))
        weight = share * settings.topology_weight
        topology = (
            both.rtd_lite(weight) if settings.term == "rtd-lite" else both.signature(weight, settings.max_dim)
        )
        terms["topology"], value = share * topology, weight * topology
        if self.neighbor_weight:
            terms["neighbors"] = both.neighbors(self.neighbor_weight)
            value += self.neighbor_weight * terms["neighbors"]
        if self.density_weight:
            terms["density"] = both.density(self.density_weight)
            value += self.density_weight * terms["density"]
        terms["shared_edges"] = both.shared_edges
        return with_gradient(z, value, both.gradient)
