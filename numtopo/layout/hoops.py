"""Keeping each ring in shape while the other forces move its rows."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from numtopo.layout.rings import N_ARCS, Ring

_SLACK = 0.15  # In a ring's radii: how far an arc may stray from its place.
_STIFFNESS = 0.5  # The share of the rest that one correction takes back.


class Hoops:
    """Holds the centres of each ring's arcs near the shape that they have among the ``places``.

    A ring is free to move, turn and grow, and its rows are free within their arc.
    """

    def __init__(self, rings: Sequence[Ring], places: np.ndarray) -> None:
        membership = vstack([_membership(ring.members(), len(places)) for ring in rings], "csr")
        sizes = membership.sum(axis=1)
        self._averaging = membership * (1 / np.where(sizes > 0, sizes, 1))[:, None]
        self._spreading = membership.T.tocsr()
        self._is_filled = (sizes > 0).reshape(len(rings), N_ARCS, 1)
        self._shapes = self._centred_arcs(places)
        self._shapes /= np.linalg.norm(self._shapes, axis=(1, 2), keepdims=True).clip(1e-20)

    def correct(self, places: np.ndarray) -> None:
        """Move the rings' rows in place."""
        arcs = self._centred_arcs(places)
        # The similarity that takes each shape closest to its arcs, by orthogonal Procrustes analysis.
        left, lengths, right = np.linalg.svd(self._shapes.swapaxes(1, 2) @ arcs)
        sizes = lengths.sum(axis=1)[:, None, None]
        errors = arcs - sizes * (self._shapes @ left @ right)
        slack = _SLACK * sizes / np.sqrt(N_ARCS)
        excess = np.maximum(1 - slack / np.linalg.norm(errors, axis=2, keepdims=True).clip(1e-20), 0)
        places -= self._spreading @ (_STIFFNESS * excess * errors).reshape(-1, places.shape[1])

    def _centred_arcs(self, places: np.ndarray) -> np.ndarray:
        """(rings, arcs, components), with 0 for an arc that has no rows."""
        arcs = (self._averaging @ places).reshape(-1, N_ARCS, places.shape[1])
        centres = arcs.mean(axis=1, keepdims=True, where=self._is_filled)
        return (arcs - centres) * self._is_filled


def _membership(members: Ring, n_rows: int) -> csr_array:
    """(arcs, rows). A row belongs to the two arcs between which it lies, so that corrections have no steps."""
    onward, arcs = np.modf(members.phase * (N_ARCS / (2 * np.pi)))
    both_arcs = np.concatenate([arcs, arcs + 1]).astype(int) % N_ARCS
    weights = np.concatenate([1 - onward, onward]).astype(np.float32)
    return csr_array((weights, (both_arcs, np.tile(members.rows, 2))), (N_ARCS, n_rows))
