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
from numtopo.losses.guide import guide_loss
from numtopo.nn import Parameters, mean_squared_error
from numtopo.nn.losses import total, with_gradient
from numtopo.nn.primitive import record
from numtopo.validation import read_only

_CODE_DISTANCE = METRICS["euclidean"].formula


class Objective:
    """``objective(parameters, batch, rng)`` is the loss, and leaves what the history keeps of it in ``record``.

    The loss is the reconstruction error, the weighted ``terms``, the guide term if the batch has places, and
    any penalties: those that layers add as they run, and the user's ``extra_loss``.
    """

    def __init__(
        self, model: Autoencoder, batches: Batches, settings: Settings, terms: Sequence[WeightedTerm]
    ) -> None:
        self.model = model
        self.unit_for = batches.unit_for
        self.terms = terms
        self.guide_weight = settings.guide_weight
        self.extra_loss = settings.extra_loss
        self.learns_latent_scale = settings.learns_latent_scale
        self.record: dict[str, float] = {}

    def __call__(self, parameters: Parameters, batch: Batch, rng: np.random.Generator | None) -> Any:
        penalties: dict[str, Any] = {}
        parameters.penalties = penalties
        all_codes = self.model.encoder(parameters, batch.x if batch.inputs is None else batch.inputs, rng)
        z = _first_rows(all_codes, len(batch.x))
        reconstruction = self.model.decoder(parameters, z, rng)
        if self.extra_loss is not None:
            penalties["extra"] = _scalar(self.extra_loss(batch.x, z, reconstruction))
        error = mean_squared_error(reconstruction, batch.x)

        # The loss is known last, but comes first in the history.
        self.record = {"loss": 0.0, "reconstruction": getval(error) + batch.lost}
        if self.learns_latent_scale:
            z = LATENT_SCALE(parameters, z)
        parts = [batch.lost, error, self._weighted_sum(batch, z), *penalties.values()]
        if batch.places is not None:
            guide, self.record["guide"] = guide_loss(
                all_codes, batch.places, batch.tolerance, self.guide_weight
            )
            parts.append(guide)
        loss = total(*parts)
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


def _first_rows(codes: Any, count: int) -> Any:
    """``codes[:count]``, whose gradient autograd itself would find several times as slowly."""
    values = getval(codes)
    if len(values) == count:
        return codes

    def backward(upstream: np.ndarray) -> np.ndarray:
        gradient = np.zeros_like(values)
        gradient[:count] = upstream
        return gradient

    return record(codes, values[:count], backward)


def _scalar(extra_loss: Any) -> Any:
    if np.shape(getval(extra_loss)) != ():
        raise ValueError("extra_loss must return a scalar.")
    return extra_loss
