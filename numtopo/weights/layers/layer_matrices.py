"""The layers of a network, as matrices that are read one tensor at a time."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from numtopo.choices import LAYOUTS
from numtopo.validation import check_choice
from numtopo.validation.devices import in_place
from numtopo.weights.layers.biases import Biases
from numtopo.weights.layers.forms import plain
from numtopo.weights.layers.quantized import has_no_scales, refuse_unnamed_codes, resolve_quantized
from numtopo.weights.layers.reparametrized import resolve_reparametrized
from numtopo.weights.layers.selection import is_chosen, select_layers
from numtopo.weights.layers.sources import open_network
from numtopo.weights.layers.tensors import as_array
from numtopo.weights.layers.ties import Ties

Patterns = str | Sequence[str]
Measured = TypeVar("Measured")

TIED = "tied to a weight that counts already"


class Layers:
    """The layers among a network's tensors. The arguments are those of ``neural_persistence``.

    Attributes
    ----------
    forms
        For each tensor that holds layers, how it becomes their matrices.
    left_out
        The other tensors, each with the reason. Tied weights join them as they are read.
    twins
        For each tied layer that was read, the name under which it counts.
    layout
        "in-out" or "out-in", if it was given or can be presumed.
    """

    def __init__(
        self, weights: Any, include: Patterns = (), exclude: Patterns = (), layout: str | None = None
    ) -> None:
        if layout is not None:
            check_choice("layout", layout, LAYOUTS)
        network = open_network(weights)
        if network.named:
            resolve_quantized(network)
            resolve_reparametrized(network)
        else:
            refuse_unnamed_codes(network)
        self.network = network
        self.include = _as_tuple(include)
        self.exclude = _as_tuple(exclude)
        self._refuse_quantized()
        selection = select_layers(network, self.include, self.exclude)
        self.forms = selection.forms
        self.left_out = dict(selection.left_out)
        self.twins: dict[str, str] = {}
        self._may_be_tied = selection.may_be_tied
        self.layout = layout
        if layout is None and (selection.is_ours or not network.named):
            self.layout = "in-out"

    def _refuse_quantized(self) -> None:
        """The float layers that remain would pass for the whole network, so quantised ones are never skipped."""
        for name, cause in self.network.refused.items():
            if not is_chosen(name, self.include, self.exclude):
                continue
            if name in self.include and has_no_scales(self.network, name):
                continue
            raise ValueError(
                f"The network is quantised, and the weights of {name!r} cannot be recovered with certainty "
                f"({cause}). Measure the float model, or dequantise this one with the library that made it."
            )

    @property
    def has_order(self) -> bool:
        """safetensors keeps no order, so only numbers in the names or the user's patterns give one."""
        if self.network.ordered:
            return True
        without_numbers = {re.sub(r"\d+", "", name) for name in self.forms}
        return len(without_numbers) <= max(1, len(self.include))

    def matrix(self, name: str) -> np.ndarray:
        """The matrix of a tensor that is one layer."""
        array = as_array(self.network.tensors[name].read())
        return self.forms[name].matrices(array)[0]

    def measure(
        self,
        function: Callable[[str, Any], Measured],
        *,
        gpu: bool = False,
        biases: bool = False,
        tied: dict[str, Measured] | None = None,
    ) -> dict[str, Measured]:
        """``function(name, matrix)`` for each layer, by name. A tied weight counts under its first name.

        Parameters
        ----------
        gpu
            Whether a matrix that is on the GPU stays there.
        biases
            Whether each matrix gets its bias, if it has one, as one more input.
        tied
            If given, receives the results under the tied weights' other names.
        """
        all_biases = Biases(self.network.tensors, self.forms, self.layout) if biases else None
        ties = Ties(self.network)
        results: dict[str, Measured] = {}
        for name, form in self.forms.items():
            matrices, twin = self._read(name, ties, stay_on_gpu=gpu and not biases)
            if twin is not None:
                self._note_tie(name, twin)
            target = results if twin is None else tied
            if target is not None:
                if all_biases:
                    matrices = all_biases.append_to(name, matrices)
                for index, layer in enumerate(form.layer_names(name)):
                    target[layer] = function(layer, matrices[index])
            del matrices  # So that it is freed before the next is read.
        return results

    def _read(self, name: str, ties: Ties, stay_on_gpu: bool) -> tuple[list[Any], str | None]:
        """A tensor's matrices, and the name under which it was read before, if it was."""
        form = self.forms[name]
        tensor = self.network.tensors[name].read()
        on_gpu = in_place(tensor) if stay_on_gpu and form == plain(tensor.shape) else None
        if on_gpu:
            array, peak = on_gpu
            matrices = [array]
        else:
            array = as_array(tensor)
            peak = None
            matrices = form.matrices(array)
        twin = ties.find_twin(name, tensor, array, peak) if name in self._may_be_tied else None
        return matrices, twin

    def _note_tie(self, name: str, twin: str) -> None:
        self.left_out[name] = TIED
        own_layers = self.forms[name].layer_names(name)
        twin_layers = self.forms[twin].layer_names(twin)
        self.twins.update(zip(own_layers, twin_layers, strict=False))


def _as_tuple(patterns: Patterns) -> tuple[str, ...]:
    return (patterns,) if isinstance(patterns, str) else tuple(patterns)
