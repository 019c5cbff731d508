"""The dense block: a product, a bias, batch norm and ReLU."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.nn.interface import Initial, Layer
from numtopo.nn.parameters import Parameters
from numtopo.nn.stretch import apply_stretch
from numtopo.validation import check_choice, check_integer

_BLOCKS = ("linear", "relu", "norm", "norm-relu", "relu-norm")


@dataclass(frozen=True)
class Dense(Layer):
    """A linear map, and after it batch norm, a ReLU or both.

    Its arrays are ``weight`` (inputs × units); ``affine``, with the bias and then batch norm's gain and shift
    as rows; and ``running``, with batch norm's mean and variance.

    Parameters
    ----------
    units : int
        The number of outputs.
    block : {"linear", "relu", "norm", "norm-relu", "relu-norm"}, default "linear"
        What follows the linear map, in that order. "norm" is batch norm.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> network = nt.nn.Network("net", [nt.nn.Dense(8, "norm-relu")])
    >>> trainable, statistics, _ = network.initialize(5, np.random.default_rng(0))
    >>> {name: array.shape for name, array in trainable.items()}
    {'net.0.weight': (5, 8), 'net.0.affine': (3, 8)}
    """

    units: int
    block: str = "linear"

    def __post_init__(self) -> None:
        check_integer("units", self.units, 1)
        check_choice("block", self.block, _BLOCKS)

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        bound = n_inputs**-0.5
        weight = rng.uniform(-bound, bound, (n_inputs, self.units))
        bias = rng.uniform(-bound, bound, (1, self.units))
        if "norm" not in self.block:
            return Initial({prefix + "weight": weight, prefix + "affine": bias}, {}, self.units)
        zeros = np.zeros(self.units)
        ones = np.ones(self.units)
        trainable = {prefix + "weight": weight, prefix + "affine": np.vstack([bias, ones, zeros])}
        statistics = {prefix + "running": np.vstack([zeros, ones])}
        return Initial(trainable, statistics, self.units)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        return apply_stretch(parameters, ((prefix, self.units, self.block),), x, training=rng is not None)


class DenseOnFeatures(Layer):
    """The base of layers that apply a ``dense`` layer to ``features`` of their input, under their own prefix.

    A ``Network`` runs that dense layer together with those that follow.
    """

    @property
    @abstractmethod
    def dense(self) -> Dense:
        """The layer that takes the features."""

    @abstractmethod
    def features(self, parameters: Parameters, prefix: str, x: Any) -> Any:
        """The features of a batch, traced if ``x`` is."""

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        return self.dense(parameters, prefix, self.features(parameters, prefix, x), rng)


def mlp(hidden: Sequence[int], n_outputs: int, block: str = "relu") -> list[Dense]:
    """The layers of a multilayer perceptron.

    Parameters
    ----------
    hidden : sequence of int
        The widths of the hidden layers.
    n_outputs : int
        The width of the last layer, which is linear.
    block : str, default "relu"
        What follows each hidden layer's product, as for ``Dense``.

    Returns
    -------
    list of Dense
        The layers, for a ``Network`` or as an estimator's ``encoder`` or ``decoder``.

    Examples
    --------
    >>> import numtopo as nt
    >>> nt.nn.mlp([32], 2)
    [Dense(units=32, block='relu'), Dense(units=2, block='linear')]
    """
    hidden_layers = [Dense(units, block) for units in hidden]
    return [*hidden_layers, Dense(n_outputs)]
