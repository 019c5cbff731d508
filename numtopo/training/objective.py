"""The loss of one batch."""

import math
from typing import Any

import numpy as np
from autograd.tracer import getval

from numtopo.nn import Parameters, mean_squared_error
from numtopo.nn.losses import weighted_sum, with_gradient
from numtopo.nn.topological import match_topology
from numtopo.topology.space import POINT_METRICS, Space
from numtopo.training.autoencoder import LATENT_SCALE, Autoencoder
from numtopo.training.settings import Settings
from numtopo.validation import read_only

_FLOAT32 = np.dtype(np.float32)


class Objective:
    """``objective(parameters, rows, rng)`` is the loss, and leaves its parts in ``terms``."""

    def __init__(self, model: Autoencoder, settings: Settings, sample: np.ndarray) -> None:
        self.model, self.settings = model, settings
        self.terms: dict[str, float] = {}
        # Codes learn best at a size near 1, so the data's distances are measured in its radius.
        x = model.scaling.apply(sample)
        self.radius = math.sqrt(x.shape[1])
        if settings.metric != "euclidean":
            self.radius = math.sqrt(np.square(self._distances(x), dtype=float).mean() / 2) or 1

    def _distances(self, x: np.ndarray) -> np.ndarray:
        return Space(read_only(x), POINT_METRICS[self.settings.metric], _FLOAT32).matrix()

    def __call__(self, parameters: Parameters, rows: np.ndarray, rng: np.random.Generator | None) -> Any:
        model, settings = self.model, self.settings
        x = model.scaling.apply(rows)
        z = model.encoder(parameters, x, rng)
        reconstruction = model.decoder(parameters, z, rng)
        topology, shared_edges = self._topology(parameters, x, z)
        terms = {"reconstruction": mean_squared_error(reconstruction, x), "topology": topology}
        weights = [1.0, settings.topology_weight]
        if settings.extra_loss is not None:
            terms["extra"] = settings.extra_loss(x, z, reconstruction)
            weights.append(1.0)
            if np.shape(getval(terms["extra"])) != ():
                raise ValueError("extra_loss must return a scalar.")
        loss = weighted_sum(weights, *terms.values())
        self.terms = {name: float(getval(term)) for name, term in terms.items()}
        self.terms["loss"], self.terms["shared_edges"] = getval(loss), shared_edges
        return loss

    def _topology(self, parameters: Parameters, x: np.ndarray, z: Any) -> tuple[Any, float]:
        """The topological loss over the batch size, in the scale of the codes."""
        settings, data = self.settings, self._distances(x)
        if settings.recipe is None:
            weight, factor = 1 / len(x), 1 / self.radius
        else:
            weight = 2 / len(x)
            z = LATENT_SCALE(parameters, z) if settings.learns_latent_scale else z
            bounded = settings.recipe.images and settings.metric == "euclidean"
            factor = 1 / (2 * math.sqrt(x.shape[1]) if bounded else float(data.max()) or 1)
        codes = read_only(np.ascontiguousarray(getval(z), _FLOAT32))
        match = match_topology(
            data, factor, Space(codes, POINT_METRICS["euclidean"], _FLOAT32), settings.max_dim
        )
        return with_gradient(z, weight * match.loss, match.gradient, weight), match.shared_edges
