"""RTD-Lite (Tulchinskii et al., 2025), which compares two graphs through three spanning trees."""

import numpy as np

from numtopo.geometry.trees.prim_cpu import prim
from numtopo.losses.comparison import Comparison
from numtopo.losses.rtd_lite_cpu import add_length_gradient
from numtopo.losses.term import TopologicalTerm
from numtopo.validation import read_only


class RtdLite(TopologicalTerm):
    """The mean length of the two spaces' trees, less that of the tree of the lesser of their distances."""

    def evaluate(self, batch: Comparison, weight: float) -> float:
        lesser = np.minimum(batch.factor * batch.data, batch.latent)
        joint_tree = np.empty_like(batch.data_tree)
        joint_lengths = np.empty(len(joint_tree), lesser.dtype)
        prim(read_only(lesser), joint_tree, joint_lengths)

        # An edge of the joint tree moves with the codes only if its length is theirs.
        is_from_codes = joint_lengths == _lengths(batch.latent, joint_tree)
        add_length_gradient(batch.z, batch.latent, batch.code_tree, weight / 2, batch.gradient)
        add_length_gradient(batch.z, batch.latent, joint_tree[is_from_codes], -weight, batch.gradient)

        in_data = batch.factor * _lengths(batch.data, batch.data_tree).sum(dtype=float)
        in_codes = _lengths(batch.latent, batch.code_tree).sum(dtype=float)
        return float((in_data + in_codes) / 2 - joint_lengths.sum(dtype=float))

    def as_published(self, batch: Comparison, unit: float) -> float:
        n_rows = len(batch.z)
        return self.evaluate(batch, 1 / n_rows) * unit / n_rows


def _lengths(matrix: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return matrix[edges[:, 0], edges[:, 1]]
