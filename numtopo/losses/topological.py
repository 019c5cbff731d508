"""Topological losses: edges are chosen outside autograd, and then their lengths are differentiated."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.space import PRECOMPUTED, Space, as_space
from numtopo.geometry.trees.prim_cpu import prim
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.pairing import cascade_edges, pair_loops
from numtopo.losses.edges_cpu import add_length_gradient, edge_loss, pair_both
from numtopo.losses.frameworks import differentiable
from numtopo.losses.layout_terms_cpu import density_term, neighbor_term
from numtopo.losses.table import LOSS_DIMENSIONS, TOPOLOGICAL_TERMS
from numtopo.validation import check_choice, check_same_rows, largest_magnitude, read_only


class Comparison:
    """A batch's distances ``factor * data`` beside its codes.

    Each method returns the value of a loss term, and adds ``weight`` times its gradient to ``gradient``.
    """

    def __init__(self, data: np.ndarray, factor: float, codes: Space) -> None:
        self.data, self.factor, self.z, self.latent = data, factor, codes.rows, codes.matrix()
        self.n_edges = len(data) - 1
        self.trees = np.empty((2 * self.n_edges, 2), np.int64)
        self.of_data, self.of_codes = self.trees[: self.n_edges], self.trees[self.n_edges :]
        self.shared_edges = pair_both(data, self.latent, self.trees) / max(self.n_edges, 1)
        self.gradient = np.zeros(self.z.shape, codes.dtype)

    def signature(self, weight: float, max_dim: int) -> float:
        """The loss of Moor et al."""
        edges = self.trees
        if max_dim and np.isfinite(self.latent.max()):
            edges = np.concatenate(
                [
                    edges,
                    *map(_loop_edges, (self.data, self.latent), (self.of_data, self.of_codes), (True, False)),
                ]
            )
        return edge_loss(self.z, edges, self.data, self.factor, weight, self.gradient)

    def rtd_lite(self, weight: float) -> float:
        """RTD-Lite (Tulchinskii et al., 2025), times the batch size."""
        lower = np.minimum(self.factor * self.data, self.latent)
        joint, lengths = np.empty((self.n_edges, 2), np.int64), np.empty(self.n_edges, lower.dtype)
        prim(read_only(lower), joint, lengths)
        add_length_gradient(self.z, self.latent, self.of_codes, weight / 2, self.gradient)
        add_length_gradient(
            self.z, self.latent, joint[lengths == self.latent[*joint.T]], -weight, self.gradient
        )
        both = self.factor * self.data[*self.of_data.T].sum(dtype=float) + self.latent[*self.of_codes.T].sum(
            dtype=float
        )
        return float(both / 2 - lengths.sum(dtype=float))

    def neighbors(self, weight: float) -> float:
        return neighbor_term(self.z, self.latent, self.of_data, weight, self.gradient)

    def density(self, weight: float) -> float:
        diameter, widest = float(self.data.max()), int(self.latent.argmax())
        return density_term(self.z, self.data, self.latent, diameter, widest, weight, self.gradient)


def _loop_edges(matrix: np.ndarray, tree: np.ndarray, cascades: bool) -> np.ndarray:
    """Each birth and death edge once, alone or with the rest of the cascades."""
    filtration = Filtration(Space(matrix, PRECOMPUTED, matrix.dtype), math.inf, True, tree)
    loops = pair_loops(filtration)
    numbers = cascade_edges(filtration, loops) if cascades else np.union1d(loops.births, loops.deaths)
    return filtration.edges.take(numbers, axis=0)


def check_term(term: str, max_dim: int) -> None:
    check_choice("max_dim", max_dim, LOSS_DIMENSIONS)
    check_choice("term", term, TOPOLOGICAL_TERMS)
    if term == "rtd-lite" and max_dim:
        raise ValueError("RTD-Lite compares spanning trees only, so it takes max_dim=0.")


def topological_loss_and_grad(
    X: ArrayLike, Z: ArrayLike, max_dim: int = 0, metric: str = "euclidean", term: str = "signature"
) -> tuple[float, np.ndarray]:
    """The value of ``topological_loss`` and its gradient in ``Z``, for use in any framework."""
    check_term(term, max_dim)
    data, codes = as_space(X, metric), as_space(Z, "euclidean", "Z")
    check_same_rows(len(data.rows), len(codes.rows))
    batch, n = Comparison(data.matrix(), data.unit / codes.unit, codes), len(data.rows)
    if term == "rtd-lite":
        loss = batch.rtd_lite(1 / n) * codes.unit / n
    else:
        loss = batch.signature(codes.unit, max_dim) * codes.unit * codes.unit
    if not math.isfinite(loss) or not math.isfinite(largest_magnitude(batch.gradient)):
        raise ValueError(
            "The loss or its gradient overflows. Drop the rows that hold fill values, or rescale the data."
        )
    return loss, batch.gradient.reshape(np.shape(Z))


def topological_loss(
    X: ArrayLike, Z: Any, max_dim: int = 0, metric: str = "euclidean", term: str = "signature"
) -> Any:
    """The topological loss between data ``X`` and its codes ``Z``, differentiable once in ``Z``.

    ``Z`` may be traced by autograd, or be a PyTorch tensor or a JAX array, and the loss is then one too.

    It is half the squared difference between the two spaces' distances, summed over the edges of
    the data's minimum spanning tree and over those of the codes'. ``metric`` applies to ``X``.
    ``max_dim=1`` adds the birth and death edges of both spaces' loops, and the data's cascades.
    ``term="rtd-lite"`` gives RTD-Lite in its place.
    """
    check_term(term, max_dim)
    loss_and_gradient = functools.partial(
        topological_loss_and_grad, max_dim=max_dim, metric=metric, term=term
    )
    return differentiable(loss_and_gradient, X, Z)
