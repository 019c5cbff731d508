"""Tied weights: one tensor under several names, shared in memory or stored twice."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np

from numtopo.weights.layers.tensors import Network, as_array

_PROBED = 64  # Entries of the diagonal.
_BYTES_OF_ZEROS = b"\0\x80"  # Of either sign.
_BLOCK_NUMBER = re.compile(r"\.\d+\.(?=.+\.)")


class Ties:
    """Remembers a few entries of each tensor that it is shown, and compares whole tensors only if those agree."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.seen: dict[Hashable, list[str]] = {}

    def find_twin(self, name: str, tensor: Any, array: Any, peak: float | None = None) -> str | None:
        """The name under which a tensor, or its transpose, was shown before, if it was.

        ``array`` holds the values of ``tensor``. If it is on the GPU, ``peak`` is their largest magnitude.
        """
        # PyTorch ties parameters by sharing them. Equal ones are copies, which training will part.
        address = _address(tensor) if type(tensor).__name__ == "Parameter" else 0
        probe: Hashable
        if address:
            probe = address
        elif peak is not None:
            probe = peak
        else:
            probe = _probe(array)
        alike = self.seen.setdefault((probe, *sorted(tensor.shape)), [])
        for other in alike:
            if address or self._are_tied(name, tensor, other):
                return other
        alike.append(name)
        return None

    def _are_tied(self, name: str, tensor: Any, other: str) -> bool:
        earlier = self.network.tensors[other].read()
        if tensor is earlier:
            return True
        if _address(tensor) and _address(earlier):
            if _address(tensor) == _address(earlier):
                return True
            if _differ_only_in_block(name, other):
                return False  # nn.TransformerEncoder and its like start as copies of one block.
        first = as_array(earlier)
        second = as_array(tensor)
        views = [second, second.T] if second.ndim == 2 else [second]
        if any(view.__array_interface__ == first.__array_interface__ for view in views):
            return True
        if not any(_equal(view, first) for view in views):
            return False
        # Layers that start as zeros or ones are equal by chance.
        return bool(np.ptp(first[0]) or np.ptp(first))


def _differ_only_in_block(name: str, other: str) -> bool:
    return _BLOCK_NUMBER.sub("..", name) == _BLOCK_NUMBER.sub("..", other)


def _address(tensor: Any) -> int:
    """Where a dense PyTorch tensor lies in memory, and 0 for anything else."""
    return tensor.data_ptr() if str(getattr(tensor, "layout", "")) == "torch.strided" else 0


def _probe(array: np.ndarray) -> Hashable:
    """Something quick to find that a matrix shares with its transpose, and seldom with another matrix."""
    diagonal = array.diagonal()
    start = diagonal[:_PROBED].tobytes()
    if start.strip(_BYTES_OF_ZEROS):
        return start
    if diagonal.any():
        return diagonal.tobytes()
    return float(array.max()), float(array.min())


def _equal(first: np.ndarray, second: np.ndarray) -> bool:
    if first.shape != second.shape:
        return False
    return np.array_equal(first[0], second[0]) and np.array_equal(first, second)  # The first row is quick.
