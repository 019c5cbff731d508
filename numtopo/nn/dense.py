"""The dense block: a product, a bias, batch norm and ReLU as one primitive."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from autograd.tracer import getval, isbox

from numtopo.nn.dense_cpu import NORM, RELU_FIRST, RELU_LAST, TRAINING, activate, activate_backward
from numtopo.nn.network import Initial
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
class Dense:
    """A linear map to ``units`` outputs, and what ``block`` names after it, in that order.

    ``block`` is "linear", "relu", "norm" (batch norm), "norm-relu" or "relu-norm". The arrays are
    ``weight`` (inputs × units); ``affine``, with the bias and then batch norm's gain and shift as
    rows; and ``running``, with batch norm's mean and variance.
    """

    units: int
    block: str = "linear"

    def __post_init__(self) -> None:
        check_integer("units", self.units, 1)
        check_choice("block", self.block, _BLOCKS)

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        bound = n_inputs**-0.5
        weight = rng.uniform(-bound, bound, (n_inputs, self.units))
        affine, statistics = rng.uniform(-bound, bound, (1, self.units)), {}
        if _BLOCKS[self.block] & NORM:
            zeros, ones = np.zeros(self.units), np.ones(self.units)
            affine = np.vstack([affine, ones, zeros])
            statistics[prefix + "running"] = np.vstack([zeros, ones])
        trainable = {prefix + "weight": weight, prefix + "affine": affine}
        return Initial(trainable, statistics, self.units)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        flags = _BLOCKS[self.block] | (0 if rng is None else TRAINING)
        weight, affine = parameters.slots[prefix + "weight"], parameters.slots[prefix + "affine"]
        dtype = weight.value.dtype
        inputs = np.ascontiguousarray(getval(x), dtype)
        _check_shapes(prefix, inputs, weight.value, affine.value, self.units, flags)
        hidden = out = running = used = np.empty((len(inputs), self.units), dtype)
        if flags & NORM:
            running = parameters.statistics[prefix + "running"]
            if running.shape != (2, self.units):
                raise ValueError(f"The statistics of layer {prefix[:-1]} do not fit {self}.")
            out, used = np.empty(hidden.shape, dtype), np.empty(running.shape, dtype)
        matmul(inputs, weight.value, hidden, 0)
        activate(hidden, affine.value, running, used, out, flags)

        def backward(g: np.ndarray) -> np.ndarray | None:
            delta, in_affine = np.empty(hidden.shape, dtype), np.empty(affine.value.shape, dtype)
            activate_backward(
                np.ascontiguousarray(g, dtype), hidden, affine.value, used, delta, in_affine, flags
            )
            parameters.add(affine, in_affine)
            matmul(inputs, delta, weight.gradient, TRANSPOSE_A | ACCUMULATE * parameters.claim(weight))
            if not isbox(x):
                return None
            in_x = np.empty(inputs.shape, dtype)
            matmul(delta, weight.value, in_x, TRANSPOSE_B)
            return in_x

        return parameters.record(x, out, backward)


def _check_shapes(
    prefix: str, inputs: np.ndarray, weight: np.ndarray, affine: np.ndarray, units: int, flags: int
) -> None:
    """The kernels check no bounds."""
    if weight.shape[1:] != (units,) or affine.shape != (3 if flags & NORM else 1, units):
        raise ValueError(f"The arrays of layer {prefix[:-1]} are those of another kind or size of layer.")
    if inputs.shape[1:] != weight.shape[:1]:
        raise ValueError(f"Layer {prefix[:-1]} takes {len(weight)} columns, not {inputs.shape}.")
    if len(inputs) < 2 and flags & NORM and flags & TRAINING:
        raise ValueError(f"The batch norm of layer {prefix[:-1]} needs at least 2 rows to train on.")


def mlp(hidden: Sequence[int], n_outputs: int, block: str = "relu") -> list[Dense]:
    """A block for each hidden width, then a linear layer."""
    return [*(Dense(units, block) for units in hidden), Dense(n_outputs)]
