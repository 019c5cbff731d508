"""The topological loss of Moor et al. (2020), "Topological Autoencoders"."""

import math

import numpy as np

from numtopo.geometry.space import PRECOMPUTED, Space
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.pairing import cascade_edges, pair_loops
from numtopo.losses.comparison import Comparison
from numtopo.losses.signature_cpu import edge_loss
from numtopo.losses.term import TopologicalTerm


class Signature(TopologicalTerm):
    """Half the squared difference of the two spaces' distances, over the edges that either one's pairing picks."""

    def evaluate(self, batch: Comparison, weight: float) -> float:
        edges = batch.both_trees
        # Codes that have diverged have no filtration, and the trees' loss reports them.
        if self.setup.max_dim > 0 and np.isfinite(batch.latent.max()):
            of_data = _cascades(batch.data, batch.data_tree)
            of_codes = _births_and_deaths(batch.latent, batch.code_tree)
            edges = np.concatenate([edges, of_data, of_codes])
        return edge_loss(batch.z, edges, batch.data, batch.factor, weight, batch.gradient)

    def as_published(self, batch: Comparison, unit: float) -> float:
        return self.evaluate(batch, unit) * unit * unit


def _births_and_deaths(matrix: np.ndarray, tree: np.ndarray) -> np.ndarray:
    """The edges at which loops are born or die, each once."""
    filtration = _filtration(matrix, tree)
    loops = pair_loops(filtration)
    return filtration.edges.take(np.union1d(loops.births, loops.deaths), axis=0)


def _cascades(matrix: np.ndarray, tree: np.ndarray) -> np.ndarray:
    """The edges at which loops are born or die, with the rest of their cascades."""
    filtration = _filtration(matrix, tree)
    numbers = cascade_edges(filtration, pair_loops(filtration))
    return filtration.edges.take(numbers, axis=0)


def _filtration(matrix: np.ndarray, tree: np.ndarray) -> Filtration:
    space = Space(matrix, PRECOMPUTED, matrix.dtype)
    return Filtration(space, math.inf, stop_after_loops=True, tree=tree)
