"""The loss of one batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from autograd.tracer import getval

from numtopo.autoencoder.batches import Batch, Batches
from numtopo.autoencoder.model import LATENT_SCALE, Autoencoder
from numtopo.autoencoder.settings import Settings
from numtopo.autoencoder.weighting import WeightedTerm
from numtopo.geometry.metrics import METRICS
from numtopo.geometry.space import Space
from numtopo.losses.comparison import Comparison
from numtopo.nn import Parameters, mean_squared_error
from numtopo.nn.losses import total, with_gradient
from numtopo.validation import read_only

_CODE_DISTANCE = METRICS["euclidean"].formula


class Objective:
    """``objective(parameters, batch, rng)`` is the loss, and leaves what the history keeps of it in ``record``.

    The loss is the reconstruction error, the weighted ``terms``, and any penalties: those that layers
    add as they run, and the user's ``extra_loss``.
    """

    def __init__(
        self, model: Autoencoder, batches: Batches, settings: Settings, terms: Sequence[WeightedTerm]
    ) -> None:
        self.model = model
        self.unit_for = batches.unit_for
        self.terms = terms
        self.extra_loss = settings.extra_loss
        self.learns_latent_scale = settings.learns_latent_scale
        self.record: dict[str, float] = {}

    def __call__(self, parameters: Parameters, batch: Batch, rng: np.random.Generator | None) -> Any:
        penalties: dict[str, Any] = {}
        parameters.penalties = penalties
        z = self.model.encoder(parameters, batch.x, rng)
        reconstruction = self.model.decoder(parameters, z, rng)
        if self.extra_loss is not None:
            penalties["extra"] = _scalar(self.extra_loss(batch.x, z, reconstruction))
        error = mean_squared_error(reconstruction, batch.x)

        # The loss is known last, but comes first in the history.
        self.record = {"loss": 0.0, "reconstruction": getval(error) + batch.lost}
        if self.learns_latent_scale:
            z = LATENT_SCALE(parameters, z)
        loss = total(batch.lost, error, self._weighted_sum(batch, z), *penalties.values())
        self.record["loss"] = getval(loss)
        for name, penalty in penalties.items():
            self.record[name] = float(getval(penalty))
        parameters.penalties = {}
        return loss

    def _weighted_sum(self, batch: Batch, z: Any) -> Any:
        """All the ``terms`` as one primitive of autograd, which costs less than one for each."""
        codes = read_only(np.ascontiguousarray(getval(z), batch.x.dtype))
        code_space = Space(codes, _CODE_DISTANCE, codes.dtype)
        comparison = Comparison(batch.distances, 1 / self.unit_for(batch), code_space)
        weighted_sum = 0.0
        for label, term, weight, factor in self.terms:
            if term.is_sum:
                factor /= len(codes)
            value = term.evaluate(comparison, factor * weight)
            self.record[label] = factor * value
            weighted_sum += factor * weight * value
        self.record["shared_edges"] = comparison.shared_edges
        return with_gradient(z, weighted_sum, comparison.gradient)


def _scalar(extra_loss: Any) -> Any:
    if np.shape(getval(extra_loss)) != ():
        raise ValueError("extra_loss must return a scalar.")
    return extra_loss
