"""The neighbour term, which keeps rows that the data's tree joins close, and pushes all others apart."""

from collections.abc import Callable

from numtopo.losses.comparison import Comparison
from numtopo.losses.neighbors_cpu import neighbor_divergence
from numtopo.losses.term import Term, need_for_layout


class Neighbors(Term):
    """t-SNE's divergence, with the edges of the data's spanning tree as its only affinities."""

    def evaluate(self, batch: Comparison, weight: float) -> float:
        return neighbor_divergence(batch.z, batch.latent, batch.data_tree, weight, batch.gradient)

    @staticmethod
    def automatic_weight(ratio: float, topology_weight: float, left_out: Callable[[], float]) -> float:
        need = need_for_layout(left_out())
        return ratio * (topology_weight * need) * need
