"""What a layer is, and chains of layers."""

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
    """The interface of layers. A layer holds settings only: its arrays live in the ``Parameters``.

    ``layer(parameters, prefix, x, rng)`` applies it to the batch ``x``. The names of its arrays begin with
    ``prefix``. The generator ``rng`` is given in training, and is None otherwise.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> class Double(nt.nn.Layer):
    ...     def __call__(self, parameters, prefix, x, rng):
    ...         return 2 * x
    >>> nt.nn.Network("net", [Double()])(nt.nn.Parameters({}), np.ones((1, 2)))
    array([[2., 2.]])
    """

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        """Draw the layer's starting arrays.

        Parameters
        ----------
        prefix : str
            What the names of the arrays begin with.
        n_inputs : int
            The number of columns that the layer gets.
        rng : numpy.random.Generator
            The source of the starting values.

        Returns
        -------
        trainable, statistics : dict of str to ndarray
            The arrays, as ``Parameters`` takes them.
        n_outputs : int
            The number of columns that the layer gives.
        """
        return Initial({}, {}, n_inputs)  # For layers that have no arrays and keep the width.

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        """Apply the layer to a batch."""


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
        for prefix, layer in self.layers.items():
            x = layer(parameters, prefix, x, rng)
        return x
