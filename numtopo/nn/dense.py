"""The dense block: a product, a bias, batch norm and ReLU as one primitive."""

from __future__ import annotations  # Or else each step would evaluate those of the closures anew.

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from autograd.tracer import getval, isbox

from numtopo.nn.dense_cpu import NORM, RELU_FIRST, RELU_LAST, TRAINING, activate, activate_backward
from numtopo.nn.network import Initial, Layer
from numtopo.nn.parameters import Parameters
from numtopo.nn.products_cpu import ACCUMULATE, TRANSPOSE_A, TRANSPOSE_B, matmul
from numtopo.validation import check_choice, check_integer

_BLOCKS = {
    "linear": 0,
    "relu": RELU_FIRST,
    "norm": NORM,
    "norm-relu": NORM | RELU_LAST,
    "relu-norm": RELU_FIRST | NORM,
}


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
        if not _BLOCKS[self.block] & NORM:
            return Initial({prefix + "weight": weight, prefix + "affine": bias}, {}, self.units)
        zeros = np.zeros(self.units)
        ones = np.ones(self.units)
        trainable = {prefix + "weight": weight, prefix + "affine": np.vstack([bias, ones, zeros])}
        statistics = {prefix + "running": np.vstack([zeros, ones])}
        return Initial(trainable, statistics, self.units)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        flags = _BLOCKS[self.block]
        if rng is not None:
            flags |= TRAINING
        weight = parameters.slots[prefix + "weight"]
        affine = parameters.slots[prefix + "affine"]
        dtype = weight.value.dtype
        inputs = np.ascontiguousarray(getval(x), dtype)
        _check_shapes(prefix, inputs, weight.value, affine.value, self.units, flags)

        hidden = np.empty((len(inputs), self.units), dtype)
        if flags & NORM:
            running = parameters.statistics[prefix + "running"]
            if running.shape != (2, self.units):
                raise ValueError(f"The statistics of layer {prefix[:-1]} do not fit {self}.")
            used = np.empty(running.shape, dtype)
            out = np.empty(hidden.shape, dtype)
        else:
            running = used = (
                hidden  # Never touched. With any matrix here, one compiled kernel serves all blocks.
            )
            out = hidden
        matmul(inputs, weight.value, hidden, 0)
        activate(hidden, affine.value, running, used, out, flags)

        def backward(upstream: np.ndarray) -> np.ndarray | None:
            upstream = np.ascontiguousarray(upstream, dtype)
            in_product = np.empty(hidden.shape, dtype)
            in_affine = np.empty(affine.value.shape, dtype)
            activate_backward(upstream, hidden, affine.value, used, in_product, in_affine, flags)
            parameters.add(affine, in_affine)

            product_flags = TRANSPOSE_A
            if parameters.claim(weight):
                product_flags |= ACCUMULATE
            matmul(inputs, in_product, weight.gradient, product_flags)

            if not isbox(x):  # The data needs no gradient.
                return None
            in_x = np.empty(inputs.shape, dtype)
            matmul(in_product, weight.value, in_x, TRANSPOSE_B)
            return in_x

        return parameters.record(x, out, backward)


def _check_shapes(
    prefix: str, inputs: np.ndarray, weight: np.ndarray, affine: np.ndarray, units: int, flags: int
) -> None:
    """The kernels check no bounds."""
    n_affine_rows = 3 if flags & NORM else 1
    if weight.shape[1:] != (units,) or affine.shape != (n_affine_rows, units):
        raise ValueError(f"The arrays of layer {prefix[:-1]} are those of another kind or size of layer.")
    if inputs.shape[1:] != weight.shape[:1]:
        raise ValueError(f"Layer {prefix[:-1]} takes {len(weight)} columns, not {inputs.shape}.")
    if len(inputs) < 2 and flags & NORM and flags & TRAINING:
        raise ValueError(f"The batch norm of layer {prefix[:-1]} needs at least 2 rows to train on.")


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
