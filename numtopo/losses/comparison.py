"""A batch's distances beside its codes: what every loss term is given."""

import numpy as np

from numtopo.geometry.space import Space
from numtopo.losses.comparison_cpu import span_both


class Comparison:
    """A batch of m rows in both spaces, with what several terms need computed once.

    Attributes
    ----------
    data, factor
        The rows' distances, m × m. Times ``factor`` they are in the codes' unit.
    z, latent
        The codes, m × components, and their distances, m × m.
    data_tree, code_tree
        The two minimum spanning trees, each as m − 1 pairs of places in the batch.
    both_trees
        The first followed by the second.
    shared_edges
        The share of a tree's edges that the other has too.
    gradient
        Of the loss in ``z``. Each term adds its part.
    """

    def __init__(self, data: np.ndarray, factor: float, codes: Space) -> None:
        self.data = data
        self.factor = factor
        self.z = codes.rows
        self.latent = codes.matrix()
        self.gradient = np.zeros(self.z.shape, codes.dtype)

        n_edges = len(data) - 1
        self.both_trees = np.empty((2 * n_edges, 2), np.int64)
        n_shared = span_both(data, self.latent, self.both_trees)
        self.data_tree = self.both_trees[:n_edges]
        self.code_tree = self.both_trees[n_edges:]
        self.shared_edges = n_shared / max(n_edges, 1)
