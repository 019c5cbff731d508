"""How each kind of weight tensor becomes the matrices of its layers."""

import math
from typing import NamedTuple

import numpy as np

from numtopo.weights.tensors import Shape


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
    """

    shape: tuple[int, int]
    input_axis: int | None = None
    n_stacked: int = 0
    split: Shape = ()
    order: Shape = ()

    def matrices(self, array: np.ndarray) -> list[np.ndarray]:
        parts = list(array) if self.n_stacked else [array]
        if self.order:
            parts = [part.reshape(self.split).transpose(self.order) for part in parts]
        return [part.reshape(self.shape) for part in parts]

    def layer_names(self, name: str) -> list[str]:
        return [f"{name}[{index}]" for index in range(self.n_stacked)] or [name]

    def stacked(self, count: int) -> "Form":
        return self._replace(n_stacked=count)


def plain(shape: Shape) -> Form:
    """A matrix, or a kernel (outputs, inputs, *window) as outputs × the rest."""
    return Form((shape[0], math.prod(shape[1:])), input_axis=1 if len(shape) > 2 else None)


def transposed(shape: Shape, groups: int = 1) -> Form:
    """PyTorch's transposed kernel (inputs, outputs / groups, *window) as outputs × the rest."""
    split = (groups, shape[0] // groups, shape[1], math.prod(shape[2:]))
    return Form((groups * split[2], split[1] * split[3]), input_axis=1, split=split, order=(0, 2, 1, 3))


def outputs_last(shape: Shape, n_axes: int = 1) -> Form:
    """A kernel whose last ``n_axes`` are the outputs, as outputs × the rest."""
    split = (math.prod(shape[:-n_axes]), math.prod(shape[-n_axes:]))
    return Form((split[1], split[0]), input_axis=1, split=split, order=(1, 0))


def outputs_before_inputs(shape: Shape) -> Form:
    """Keras's transposed kernel (*window, outputs, inputs) as outputs × the rest."""
    split = (math.prod(shape[:-2]), *shape[-2:])
    return Form((split[1], split[0] * split[2]), input_axis=1, split=split, order=(1, 0, 2))


def dense(shape: Shape, n_axes: int) -> Form:
    """A dense kernel whose last ``n_axes`` are the outputs, as inputs × outputs."""
    return Form((math.prod(shape[:-n_axes]), math.prod(shape[-n_axes:])), input_axis=0)
