"""Chains of layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numtopo.nn.dense import Dense, DenseOnFeatures
from numtopo.nn.interface import Arrays, Initial, Layer
from numtopo.nn.parameters import Parameters
from numtopo.nn.stretch import Spec, apply_stretch


class Network:
    """Layers applied in order.

    ``network(parameters, x, rng=None)`` applies them to the batch ``x``, in training mode if ``rng`` is given.

    Parameters
    ----------
    name : str
        Layer i keeps its arrays under the prefix ``"{name}.{i}."``.
    layers : sequence of Layer
        From the input to the output.

    Attributes
    ----------
    layers : dict of str to Layer
        The layers by their prefixes.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> network = nt.nn.Network("net", [nt.nn.Dense(8, "relu"), nt.nn.Dense(2)])
    >>> trainable, statistics, _ = network.initialize(5, np.random.default_rng(0))
    >>> parameters = nt.nn.Parameters(trainable, statistics)
    >>> network(parameters, np.ones((3, 5))).shape
    (3, 2)
    """

    def __init__(self, name: str, layers: Sequence[Layer]) -> None:
        self.layers = {f"{name}.{index}.": layer for index, layer in enumerate(layers)}

    def initialize(self, n_inputs: int, rng: np.random.Generator) -> Initial:
        """Draw the starting arrays of all layers.

        Parameters
        ----------
        n_inputs : int
            The number of columns that the first layer gets.
        rng : numpy.random.Generator
            The source of the starting values.

        Returns
        -------
        trainable, statistics : dict of str to ndarray
            The arrays, as ``Parameters`` takes them.
        n_outputs : int
            The number of columns that the last layer gives.
        """
        trainable: Arrays = {}
        statistics: Arrays = {}
        width = n_inputs
        for prefix, layer in self.layers.items():
            layers_trainable, layers_statistics, width = layer.initialize(prefix, width, rng)
            trainable |= layers_trainable
            statistics |= layers_statistics
        return Initial(trainable, statistics, width)

    def __call__(self, parameters: Parameters, x: Any, rng: np.random.Generator | None = None) -> Any:
        """Apply the layers, in training mode if ``rng`` is given."""
        training = rng is not None
        waiting: tuple[Spec, ...] = ()  # Consecutive dense layers run faster together.
        for prefix, layer in self.layers.items():
            if type(layer) is Dense:  # A subclass may do anything.
                waiting += ((prefix, layer.units, layer.block),)
                continue
            if waiting:
                x = apply_stretch(parameters, waiting, x, training)
                waiting = ()
            if isinstance(layer, DenseOnFeatures):
                x = layer.features(parameters, prefix, x)
                waiting = ((prefix, layer.dense.units, layer.dense.block),)
            else:
                x = layer(parameters, prefix, x, rng)
        return apply_stretch(parameters, waiting, x, training) if waiting else x
