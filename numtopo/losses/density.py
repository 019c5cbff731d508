"""The density term, which keeps crowded rows crowded and lonely ones lonely."""

from collections.abc import Callable

from numtopo.losses.comparison import Comparison
from numtopo.losses.density_cpu import density_divergence
from numtopo.losses.term import Term, need_for_layout


class Density(Term):
    """The divergence of the rows' densities in the two spaces, each on the scale of its own diameter."""

    def evaluate(self, batch: Comparison, weight: float) -> float:
        diameter = float(batch.data.max())
        widest = int(batch.latent.argmax())
        return density_divergence(batch.z, batch.data, batch.latent, diameter, widest, weight, batch.gradient)

    @staticmethod
    def automatic_weight(ratio: float, topology_weight: float, left_out: Callable[[], float]) -> float:
        return ratio * (topology_weight * need_for_layout(left_out()))
