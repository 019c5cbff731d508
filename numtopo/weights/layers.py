"""The layers of a network, as matrices that are read one tensor at a time."""

import collections
import fnmatch
import functools
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from numtopo.validation import check_choice, some
from numtopo.validation.devices import in_place
from numtopo.weights.forms import Form, outputs_last, plain
from numtopo.weights.names import VECTOR, bias_name
from numtopo.weights.quantized import refuse_unnamed_codes, resolve_quantized
from numtopo.weights.recognition import Recognizer
from numtopo.weights.reparametrized import resolve_reparametrized
from numtopo.weights.sources import open_network
from numtopo.weights.tensors import Shape, as_array, split_name
from numtopo.weights.ties import Ties

Patterns = str | Sequence[str]
Measured = TypeVar("Measured")

TIED = "tied to a weight that counts already"


class _Plan(NamedTuple):
    """The tensors that are layers, those that are not, and the layers that could be tied to another."""

    forms: dict[str, Form]
    left_out: dict[str, str]
    may_be_tied: frozenset[str]
    is_ours: bool


class Layers:
    """The layers among a network's tensors.

    Attributes
    ----------
    forms
        For each tensor that holds layers, how it becomes their matrices.
    left_out
        The other tensors, each with the reason. Tied weights join them as they are read.
    twins
        For each tied layer that was read, the name under which it counts.
    """

    def __init__(
        self, weights: Any, include: Patterns = (), exclude: Patterns = (), layout: str | None = None
    ) -> None:
        if layout is not None:
            check_choice("layout", layout, ("in-out", "out-in"))
        self.network = network = open_network(weights)
        if network.named:
            resolve_quantized(network)
            resolve_reparametrized(network)
        else:
            refuse_unnamed_codes(network)
        self.tensors = network.tensors
        self.include = (include,) if isinstance(include, str) else tuple(include)
        exclude = (exclude,) if isinstance(exclude, str) else tuple(exclude)
        self._refuse_quantized(exclude)
        self._plan = _make_plan(
            tuple([(name, tensor.shape, tensor.is_float) for name, tensor in self.tensors.items()]),
            tuple(network.left_out.items()),
            tuple(network.convolutions.items()),
            network.named,
            self.include,
            exclude,
        )
        self.forms = self._plan.forms
        self.left_out = dict(self._plan.left_out)
        self.twins: dict[str, str] = {}
        # Plain matrices are taken as inputs × outputs, and so are numtopo's own.
        self.layout = layout or ("in-out" if self._plan.is_ours or not network.named else None)

    def _refuse_quantized(self, exclude: tuple[str, ...]) -> None:
        """The float layers that remain would pass for the whole network, so quantised ones are never skipped."""
        for name, cause in self.network.refused.items():
            if not _is_chosen(name, self.include, exclude):
                continue
            if name in self.include and self._stands_alone(name):
                continue
            raise ValueError(
                f"The network is quantised, and the weights of {name!r} cannot be recovered with certainty "
                f"({cause}). Measure the float model, or dequantise this one with the library that made it."
            )

    def _stands_alone(self, name: str) -> bool:
        """Whether a tensor of codes has no scales that could belong to it, so that it can be taken as it is."""
        path = split_name(name)[0]
        beside = [other for other in self.tensors if other.startswith(path)]
        has_scales = any(
            re.search(r"scale|absmax|SCB|codebook", other.removeprefix(path)) for other in beside
        )
        return len(self.tensors[name].shape) > 1 and not has_scales

    @property
    def has_order(self) -> bool:
        """safetensors keeps no order, so only numbers in the names or the user's patterns give one."""
        kinds = {re.sub(r"\d+", "", name) for name in self.forms}
        return self.network.ordered or len(kinds) <= max(1, len(self.include))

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
        if biases and not any(bias_name(name, self.tensors) for name in self.forms):
            raise ValueError(
                "No layer has a bias with a name like its weight's, such as fc.weight and fc.bias."
            )
        ties = Ties(self.network)
        results: dict[str, Measured] = {}

        def measure_tensor(name: str, form: Form) -> None:  # Its end frees the tensor.
            tensor = self.tensors[name].read()
            resident = in_place(tensor) if gpu and not biases and form == plain(tensor.shape) else None
            array, peak = resident or (as_array(tensor), None)
            target: dict[str, Measured] | None = results
            if name in self._plan.may_be_tied and (twin := ties.find_twin(name, tensor, array, peak)):
                self.twins.update(
                    zip(form.layer_names(name), self.forms[twin].layer_names(twin), strict=False)
                )
                self.left_out[name] = TIED
                target = tied
            if target is None:
                return
            matrices = [array] if resident else form.matrices(array)
            if biases:
                matrices = self._with_biases(name, matrices)
            for layer, matrix in zip(form.layer_names(name), matrices, strict=True):
                target[layer] = function(layer, matrix)

        for name, form in self.forms.items():
            measure_tensor(name, form)
        return results

    def matrix(self, name: str) -> np.ndarray:
        """The matrix of a tensor that is one layer."""
        return self.forms[name].matrices(as_array(self.tensors[name].read()))[0]

    def _with_biases(self, name: str, matrices: list[np.ndarray]) -> list[np.ndarray]:
        bias = self._bias(name)
        if bias is None:
            return matrices
        form = self.forms[name]
        if form.input_axis is not None:
            # numtopo's transposed convolutions have a bias for each place in the window.
            fits = bias.shape[1] % form.shape[1 - form.input_axis] == 0
            axes = [form.input_axis] if fits else []
        else:
            axes = [axis for axis in (0, 1) if form.shape[1 - axis] == bias.shape[1]]
        if len(axes) == 2:
            axes = self._input_axes
        if len(axes) != 1:
            raise ValueError(f"Cannot tell which side of {name!r} its bias belongs to: pass a layout.")
        shape = (-1, form.shape[1]) if axes[0] == 0 else (form.shape[0], -1)
        return [
            np.concatenate([matrix, row.reshape(shape)], axes[0])
            for matrix, row in zip(matrices, bias, strict=True)
        ]

    def _bias(self, name: str) -> np.ndarray | None:
        """A row for each layer in the tensor."""
        found = bias_name(name, self.tensors)
        if found is None:
            return None
        bias = as_array(self.tensors[found].read())
        return bias[:1] if found.endswith("affine") else bias.reshape(self.forms[name].n_stacked or 1, -1)

    @functools.cached_property
    def _input_axes(self) -> list[int]:
        """The axis of the inputs, as given or as the oblong layers' biases show it."""
        if self.layout:
            return [int(self.layout == "out-in")]
        axes = set()
        for name, form in self.forms.items():
            n_rows, n_columns = form.shape
            if form.input_axis is None and n_rows != n_columns and (bias := self._bias(name)) is not None:
                axes.add(int(n_rows == bias.shape[1]))
        return list(axes)


@functools.lru_cache(16)  # A monitor meets the same names and shapes at each check.
def _make_plan(
    tensors: tuple[tuple[str, Shape, bool], ...],
    known_left_out: tuple[tuple[str, str], ...],
    convolutions: tuple[tuple[str, int], ...],
    named: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
) -> _Plan:
    """Judge each of ``tensors``: (name, shape, whether it holds floats). The rest is as in ``Network``."""
    shapes = {name: shape for name, shape, _ in tensors}
    for pattern in include + exclude:
        if not any(_matches(name, pattern) for name in shapes):
            raise ValueError(f"The pattern {pattern!r} matches none of {some(list(shapes))}.")
    recognizer = Recognizer(shapes, dict(convolutions))
    known = dict(known_left_out)

    def judge(name: str, shape: Shape, is_float: bool) -> Form | str:
        if not _is_chosen(name, include, exclude):
            return "excluded"
        if len(shape) < 2 or 0 in shape:
            return VECTOR
        if not named:
            return plain(shape)
        if name in include:
            is_kernel = split_name(name)[1] == "kernel"
            return recognizer.form(name) or (outputs_last(shape) if is_kernel else plain(shape))
        if name in known:
            return known[name]
        return recognizer.judge(name) if is_float else "not a float of 16 to 64 bits"

    verdicts = {tensor[0]: judge(*tensor) for tensor in tensors}
    left_out = {name: verdict for name, verdict in verdicts.items() if isinstance(verdict, str)}
    chosen = [(name, verdict) for name, verdict in verdicts.items() if isinstance(verdict, Form)]
    chosen.sort(key=lambda item: [not _matches(item[0], pattern) for pattern in include])
    if not chosen:
        telling_first = sorted(left_out.items(), key=lambda item: item[1] in (VECTOR, "excluded"))
        reasons = some([f"{name}: {reason}" for name, reason in telling_first])
        raise ValueError(f"There is no weight matrix{reasons and f' (left out: {reasons})'}.")
    sizes = {name: tuple(sorted(shapes[name])) for name, _ in chosen if named and name not in include}
    counts = collections.Counter(sizes.values())
    may_be_tied = frozenset(name for name, size in sizes.items() if counts[size] > 1)
    return _Plan(dict(chosen), left_out, may_be_tied, recognizer.is_ours)


def _is_chosen(name: str, include: Sequence[str], exclude: Sequence[str]) -> bool:
    is_included = not include or any(_matches(name, pattern) for pattern in include)
    return is_included and not any(_matches(name, pattern) for pattern in exclude)


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatch.fnmatchcase(name, pattern)
