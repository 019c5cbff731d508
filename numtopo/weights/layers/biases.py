"""A layer's bias as one more input: a row or a column that is appended to its matrix."""

import functools

import numpy as np

from numtopo.io.npz import Tensor
from numtopo.weights.layers.forms import Form
from numtopo.weights.layers.names import bias_name
from numtopo.weights.layers.tensors import as_array


class Biases:
    """The biases of the layers in ``forms``, among a network's ``tensors``. At least one must have a bias."""

    def __init__(self, tensors: dict[str, Tensor], forms: dict[str, Form], layout: str | None) -> None:
        if not any(bias_name(name, tensors) for name in forms):
            raise ValueError(
                "No layer has a bias with a name like its weight's, such as fc.weight and fc.bias."
            )
        self.tensors = tensors
        self.forms = forms
        self.layout = layout

    def append_to(self, name: str, matrices: list[np.ndarray]) -> list[np.ndarray]:
        """The ``matrices`` of the tensor ``name``, each with its bias if there is one."""
        biases = self._read(name)
        if biases is None:
            return matrices
        n_rows, n_columns = self.forms[name].shape
        axis = self._input_axis(name, biases.shape[1])
        shape = (-1, n_columns) if axis == 0 else (n_rows, -1)
        return [
            np.concatenate([matrix, bias.reshape(shape)], axis)
            for matrix, bias in zip(matrices, biases, strict=True)
        ]

    def _read(self, name: str) -> np.ndarray | None:
        """A row for each layer in the tensor."""
        found = bias_name(name, self.tensors)
        if found is None:
            return None
        bias = as_array(self.tensors[found].read())
        if found.endswith("affine"):  # numtopo's own, whose first row is the bias.
            return bias[:1]
        n_layers = self.forms[name].n_stacked or 1
        return bias.reshape(n_layers, -1)

    def _input_axis(self, name: str, bias_size: int) -> int:
        form = self.forms[name]
        if form.input_axis is not None:
            n_outputs = form.shape[1 - form.input_axis]
            # numtopo's transposed convolutions have a bias for each place in the window.
            axes = {form.input_axis} if bias_size % n_outputs == 0 else set()
        else:
            axes = {axis for axis in (0, 1) if form.shape[1 - axis] == bias_size}
        if len(axes) == 2:  # A square matrix.
            axes = self._usual_input_axes
        if len(axes) != 1:
            raise ValueError(f"Cannot tell which side of {name!r} its bias belongs to: pass a layout.")
        (axis,) = axes
        return axis

    @functools.cached_property
    def _usual_input_axes(self) -> set[int]:
        """The axis of the inputs, as given or as the oblong layers' biases show it."""
        if self.layout:
            return {1 if self.layout == "out-in" else 0}
        axes = set()
        for name, form in self.forms.items():
            n_rows, n_columns = form.shape
            if form.input_axis is not None or n_rows == n_columns:
                continue
            biases = self._read(name)
            if biases is not None:
                are_rows_outputs = n_rows == biases.shape[1]
                axes.add(1 if are_rows_outputs else 0)
        return axes
