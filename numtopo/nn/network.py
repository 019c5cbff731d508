"""Chains of layers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from numtopo.nn.parameters import Parameters

Arrays = dict[str, np.ndarray]


class Initial(NamedTuple):
    """A layer's starting arrays, under names that begin with its prefix, and its output's width."""

    trainable: Arrays
    statistics: Arrays
    n_outputs: int


class Layer(Protocol):
    """A layer holds settings only. Its arrays live in the ``Parameters``, under its prefix."""

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial: ...

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        """Apply the layer to a batch. ``rng`` is given during training, and only then."""


class Network:
    """Layers applied in order. Layer i keeps its arrays under the prefix ``"{name}.{i}."``."""

    def __init__(self, name: str, layers: Sequence[Layer]) -> None:
        self.layers = {f"{name}.{index}.": layer for index, layer in enumerate(layers)}

    def initialize(self, n_inputs: int, rng: np.random.Generator) -> Initial:
        whole = Initial({}, {}, n_inputs)
        for prefix, layer in self.layers.items():
            trainable, statistics, width = layer.initialize(prefix, whole.n_outputs, rng)
            whole = Initial(whole.trainable | trainable, whole.statistics | statistics, width)
        return whole

    def __call__(self, parameters: Parameters, x: Any, rng: np.random.Generator | None = None) -> Any:
        """Apply the layers, in training mode if ``rng`` is given."""
        for prefix, layer in self.layers.items():
            x = layer(parameters, prefix, x, rng)
        return x
