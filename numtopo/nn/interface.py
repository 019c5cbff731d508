"""What a layer is."""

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
