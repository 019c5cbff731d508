"""The topological loss of Moor et al.: edges are chosen outside autograd, then matched in length."""

import math
from typing import Any, NamedTuple

import numpy as np
from autograd.tracer import getval
from numpy.typing import ArrayLike

from numtopo.kernels.cpu.edge_loss import edge_loss, pair_both
from numtopo.nn.losses import with_gradient
from numtopo.topology.filtration import Filtration
from numtopo.topology.pairing import cascade_edges, pair_loops
from numtopo.topology.space import PRECOMPUTED, Space, as_space
from numtopo.validation import check_choice, check_same_rows


class Match(NamedTuple):
    loss: float
    gradient: np.ndarray
    shared_edges: float  # The share of the data's tree that is in the latent tree too.


def match_topology(data: np.ndarray, factor: float, latent: Space, max_dim: int) -> Match:
    """The loss between the distance matrix ``factor * data`` and the rows of ``latent``."""
    n_edges, matrix = len(data) - 1, latent.matrix()
    edges = np.empty((2 * n_edges, 2), np.int64)
    n_shared = pair_both(data, matrix, edges)
    if max_dim and np.isfinite(matrix.max()):
        edges = np.concatenate([edges, _loop_edges(data, cascades=True), _loop_edges(matrix, cascades=False)])
    gradient = np.zeros(latent.rows.shape, latent.dtype)
    loss = edge_loss(latent.rows, edges, data, factor, gradient)
    return Match(loss, gradient, n_shared / max(n_edges, 1))


def _loop_edges(matrix: np.ndarray, cascades: bool) -> np.ndarray:
    """Each birth and death edge once, alone or with the rest of the cascades."""
    filtration = Filtration(Space(matrix, PRECOMPUTED, matrix.dtype), math.inf, stop_after_loops=True)
    loops = pair_loops(filtration)
    numbers = cascade_edges(filtration, loops) if cascades else np.union1d(loops.births, loops.deaths)
    return filtration.edges.take(numbers, axis=0)


def topological_loss_and_grad(
    X: ArrayLike, Z: ArrayLike, max_dim: int = 0, metric: str = "euclidean"
) -> tuple[float, np.ndarray]:
    """The value of ``topological_loss`` and its gradient in ``Z``, for use in any framework."""
    check_choice("max_dim", max_dim, (0, 1))
    data, latent = as_space(X, metric), as_space(Z, "euclidean", "Z")
    check_same_rows(len(data.rows), len(latent.rows))
    loss, gradient, _ = match_topology(data.matrix(), data.unit / latent.unit, latent, max_dim)
    return loss * latent.unit * latent.unit, latent.in_true_units(gradient).reshape(np.shape(Z))


def topological_loss(X: ArrayLike, Z: Any, max_dim: int = 0, metric: str = "euclidean") -> Any:
    """The topological loss between data ``X`` and its codes ``Z``, for autograd to differentiate in ``Z``.

    It is half the squared difference between the two spaces' distances, summed over the edges of
    the data's minimum spanning tree and over those of the codes'. ``metric`` applies to ``X``.
    ``max_dim=1`` adds the birth and death edges of both spaces' loops, and the data's cascades.
    """
    return with_gradient(Z, *topological_loss_and_grad(X, getval(Z), max_dim, metric))
