"""How each kind of weight tensor becomes the matrices of its layers."""

import math
from typing import NamedTuple

import numpy as np

from numtopo.weights.layers.tensors import Shape


class Form(NamedTuple):
    """A tensor is reshaped to ``split``, its axes are put in ``order``, and it is reshaped to matrices.

    Attributes
    ----------
    shape
        The shape of each matrix.
    input_axis
        The matrix's axis of inputs, where the kind of tensor tells it.
    n_stacked
        The number of layers along the tensor's first axis, or 0 if it is one layer.
    split, order
        For each layer, the shape in between and the order of its axes. Empty if no axis moves.
    """

    shape: tuple[int, int]
    input_axis: int | None = None
    n_stacked: int = 0
    split: Shape = ()
    order: Shape = ()

    def matrices(self, array: np.ndarray) -> list[np.ndarray]:
        if self.n_stacked:
            return [self._matrix(part) for part in array]
        return [self._matrix(array)]

    def _matrix(self, part: np.ndarray) -> np.ndarray:
        if self.order:
            part = part.reshape(self.split).transpose(self.order)
        return part.reshape(self.shape)

    def layer_names(self, name: str) -> list[str]:
        if self.n_stacked:
            return [f"{name}[{index}]" for index in range(self.n_stacked)]
        return [name]

    def stacked(self, count: int) -> "Form":
        return self._replace(n_stacked=count)


def plain(shape: Shape) -> Form:
    """A matrix, or a kernel (outputs, inputs, *window) as outputs × the rest."""
    return Form((shape[0], math.prod(shape[1:])), input_axis=1 if len(shape) > 2 else None)


def transposed(shape: Shape, groups: int = 1) -> Form:
    """PyTorch's transposed kernel (inputs, outputs / groups, *window) as outputs × the rest."""
    inputs_per_group = shape[0] // groups
    outputs_per_group = shape[1]
    window = math.prod(shape[2:])
    return Form(
        (groups * outputs_per_group, inputs_per_group * window),
        input_axis=1,
        split=(groups, inputs_per_group, outputs_per_group, window),
        order=(0, 2, 1, 3),
    )


def outputs_last(shape: Shape, n_axes: int = 1) -> Form:
    """A kernel whose last ``n_axes`` are the outputs, as outputs × the rest."""
    rest = math.prod(shape[:-n_axes])
    n_outputs = math.prod(shape[-n_axes:])
    return Form((n_outputs, rest), input_axis=1, split=(rest, n_outputs), order=(1, 0))


def outputs_before_inputs(shape: Shape) -> Form:
    """Keras's transposed kernel (*window, outputs, inputs) as outputs × the rest."""
    window = math.prod(shape[:-2])
    n_outputs, n_inputs = shape[-2:]
    return Form(
        (n_outputs, window * n_inputs), input_axis=1, split=(window, n_outputs, n_inputs), order=(1, 0, 2)
    )


def dense(shape: Shape, n_axes: int) -> Form:
    """A dense kernel whose last ``n_axes`` are the outputs, as inputs × outputs."""
    n_inputs = math.prod(shape[:-n_axes])
    n_outputs = math.prod(shape[-n_axes:])
    return Form((n_inputs, n_outputs), input_axis=0)
