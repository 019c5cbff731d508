"""What layer a tensor is, as far as the names and shapes in a checkpoint tell."""

import math
import re
from collections.abc import Mapping

from numtopo.nn.convolution_cpu import SIDE
from numtopo.weights.layers import forms
from numtopo.weights.layers.flax_kernels import kernel_form
from numtopo.weights.layers.forms import Form
from numtopo.weights.layers.names import (
    CONVOLUTION,
    NORM_GAINS,
    TO_HEADS,
    UNKNOWN,
    bias_name,
    is_matrix_name,
    is_weight_name,
    why_no_layer,
)
from numtopo.weights.layers.tensors import Shape, split_name

# "experts.3.conv.weight" belongs to one expert, and "experts.w1" to all.
_EXPERTS = re.compile(
    r"(expert|moe(?![a-z])|switch_mlp)(?!.*[./_]\d+[./])|(gate|up|down)_proj$|(in|out)put_linear\.weight$",
    re.I,
)
_FLAT_EXPERTS = re.compile(r"experts\.mlp\.[wv]\d$")  # DBRX joins its experts' rows, and omits their number.
_TRANSPOSED = re.compile(r"(deconv|conv(\dd)?_?(trans|tr(?![a-z]))|transp\w*conv)\w*(\.\d+|\.conv)?\.$", re.I)
# Ordinary convolutions have these names too, but with odd windows. A "t" may stand for time.
_UPSAMPLING = re.compile(
    r"(^|[._])(ups?\d*|(up_?conv|upsampl|upscal|t(r|rans)?_?conv|conv_?t(?![a-z]))\w*)(\.\d+|\.conv)?\.$",
    re.I,
)
_NORM = re.compile(r"(norm|(^|[._])ln)(_?\d*|_f)\.$", re.I)
_OUR_DECODER = re.compile(r"(?P<model>.*)decoder\.(?P<number>\d+)\.weight")
_NUMBERED = re.compile(r"(?P<container>.*?)(?P<number>\d+)\.")
_LONG_WINDOW = 32  # Few convolutions have one so long, and few stacked matrices so short a side.
_FAIRLY_LONG_WINDOW = 16  # Rare too, unless the convolution has more outputs than that.
_WIDE_WINDOW = 11  # AlexNet's, and the widest square one in common use.
_REACH = 4  # How far before a convolution in a Sequential the last one is looked for.


class Recognizer:
    """Judges the tensors of one network.

    Parameters
    ----------
    shapes
        The shapes of all its tensors, by name.
    convolutions
        For kernels of a known type, the number of groups if it is transposed, and 0 if not.
    """

    def __init__(self, shapes: Mapping[str, Shape], convolutions: Mapping[str, int]) -> None:
        self.shapes = shapes
        self.convolutions = convolutions
        self._forms: dict[str, Form | None] = {}
        self.is_ours = any(name.endswith(".affine") for name in shapes)
        # Where a framework has named the layers' weights, a matrix with another name is likely none.
        self.has_convention = not self.is_ours and any(
            path and last in ("weight", "kernel") for path, last in map(split_name, shapes)
        )

    def judge(self, name: str) -> Form | str:
        """The form of a float tensor with two or more axes, or why it is left out."""
        if name not in self.convolutions and (reason := self._why_no_layer(name)):
            return reason
        return self.form(name) or UNKNOWN

    def form(self, name: str) -> Form | None:
        """The form of a tensor that is taken to be a weight, or None if that cannot be told."""
        if name not in self._forms:
            self._forms[name] = self._find_form(name)
        return self._forms[name]

    def _find_form(self, name: str) -> Form | None:
        shape = self.shapes[name]
        last = split_name(name)[1]
        if name in self.convolutions:
            groups = self.convolutions[name]
            return forms.transposed(shape, groups) if groups else forms.plain(shape)
        if len(shape) == 2:
            return self._own_transposed(name) or forms.plain(shape)
        if self._is_experts(name):
            return _stack_of_matrices(shape)
        if last.endswith("kernel"):
            return kernel_form(name, shape, self._bias(name))
        if last == "weight":
            return self._torch_weight(name)
        return self._other(name)

    def _why_no_layer(self, name: str) -> str | None:
        shape = self.shapes[name]
        path, last = split_name(name)
        if reason := why_no_layer(name, shape):
            return reason
        bias = self._bias(name)
        has_one_output = len(shape) == 2 and 1 in shape
        has_bias_for_each_entry = bias == shape and not has_one_output
        is_named_norm = bias is None and _NORM.search(path)
        if last == "weight" and (has_bias_for_each_entry or is_named_norm):
            return NORM_GAINS
        if _FLAT_EXPERTS.search(name):
            return UNKNOWN
        if self.has_convention and not is_matrix_name(last) and bias is None:
            is_layer = CONVOLUTION.search(last) or self._is_experts(name)
            return None if is_layer else UNKNOWN
        return None

    def _bias(self, name: str) -> Shape | None:
        found = bias_name(name, self.shapes)
        return self.shapes[found] if found else None

    def _is_experts(self, name: str) -> bool:
        """Whether a tensor holds the matrices of several experts along its first axis."""
        shape = self.shapes[name]
        path, last = split_name(name)
        if len(shape) != 3 or not _EXPERTS.search(name) or CONVOLUTION.search(name):
            return False
        if TO_HEADS.search(path) or (last == "kernel" and "attention" in path.lower()):
            return False
        bias = self._bias(name)
        return bias is None or (len(bias) > 1 and bias[0] == shape[0])

    def _own_transposed(self, name: str) -> Form | None:
        """numtopo stores a transposed convolution as inputs × (window · outputs), the encoder's mirror image."""
        match = _OUR_DECODER.fullmatch(name) if self.is_ours else None
        if match is None:
            return None
        n_inputs, width = self.shapes[name]
        n_outputs, remainder = divmod(width, SIDE**2)
        previous = self.shapes.get(f"{match['model']}decoder.{int(match['number']) - 1}.weight")
        if previous is None or remainder:
            return None
        if previous[1] == n_inputs:  # It chains as a dense layer.
            return None
        encoder = match["model"] + "encoder."
        encoder_shapes = [shape for other, shape in self.shapes.items() if other.startswith(encoder)]
        if (width, n_inputs) not in encoder_shapes:
            return None
        return forms.dense((n_inputs, SIDE**2, n_outputs), 1)

    def _torch_weight(self, name: str) -> Form | None:
        """An ordinary kernel and a transposed one differ only in which of the first two axes is the outputs'.

        The number of outputs tells them apart, if a bias or a norm shows it and the two axes differ.
        """
        shape = self.shapes[name]
        path = split_name(name)[0]
        bias = self._bias(name)
        if bias and _is_bias_of_stack(bias, shape):
            return _stack_of_matrices(shape) if bias[1] > 1 else forms.plain(shape)
        n_outputs = math.prod(bias) if bias else self._size_of_next_norm(path)
        if n_outputs is None or n_outputs == shape[0] == shape[1]:
            return self._kernel_by_hints(name, knows_outputs=n_outputs is not None)
        if n_outputs != shape[0]:
            return _transposed_with_outputs(shape, n_outputs)
        # A transposed kernel in groups can have as many outputs as inputs, and then looks ordinary.
        could_be_grouped = shape[1] > 1 and shape[0] % shape[1] == 0
        if could_be_grouped and _has_window(shape) and _TRANSPOSED.search(path):
            return None
        return forms.plain(shape)

    def _kernel_by_hints(self, name: str, knows_outputs: bool) -> Form | None:
        """A PyTorch kernel whose sizes do not tell whether it is transposed, by its name and its neighbours."""
        shape = self.shapes[name]
        path = split_name(name)[0]
        has_even_window = shape[-1] % 2 == 0  # Usual for transposed kernels, and rare for others.
        if self._follows_transposed(name):
            return forms.transposed(shape) if has_even_window else None
        is_upsampling = _UPSAMPLING.search(path) and _has_window(shape)
        if _TRANSPOSED.search(path) or (is_upsampling and has_even_window):
            return forms.transposed(shape) if shape[1] > 1 else None  # One output, or one for each input.
        if is_upsampling:
            return None
        is_surely_convolution = knows_outputs or CONVOLUTION.search(path)
        if not is_surely_convolution and _could_be_stack(shape):
            return None
        return forms.plain(shape)

    def _size_of_next_norm(self, path: str) -> int | None:
        """In a Sequential, a batch norm right after a convolution has as many channels as it has outputs."""
        following = _sibling(path, 1)
        if following is None:
            return None
        means = self.shapes.get(following + "running_mean")
        return means[0] if means else None

    def _follows_transposed(self, name: str) -> bool:
        """Whether the last convolution in the same Sequential is transposed, has this window and feeds axis 0."""
        shape = self.shapes[name]
        previous = self._previous_convolution(split_name(name)[0])
        if previous is None or not _has_window(shape):
            return False
        if self.shapes[previous][1:] != (shape[0], *shape[2:]):
            return False
        form = self.form(previous)
        return form is not None and bool(form.order)  # Of PyTorch's kernels, only transposed ones move axes.

    def _previous_convolution(self, path: str) -> str | None:
        for step in range(1, _REACH + 1):
            earlier = _sibling(path, -step)
            if earlier is not None and len(self.shapes.get(earlier + "weight", ())) > 2:
                return earlier + "weight"
        return None

    def _other(self, name: str) -> Form | None:
        """A tensor with three or more axes, under a name that follows no framework's habit."""
        shape = self.shapes[name]
        last = split_name(name)[1]
        bias = self._bias(name)
        is_convolution = CONVOLUTION.search(name) or (len(shape) > 3 and not self.has_convention)
        bias_fits_first_axis = bias == shape[:1]
        bias_fits_last_axis = bias == shape[-1:]
        if bias_fits_last_axis and not bias_fits_first_axis:
            return forms.outputs_last(shape)
        if bias_fits_first_axis and (is_convolution or is_weight_name(last)):
            return forms.plain(shape)
        if is_convolution and not _could_start_with_window(shape):
            return forms.plain(shape)
        return None


def _sibling(path: str, offset: int) -> str | None:
    """The path of the module so many places on in the same Sequential, or None outside one."""
    match = _NUMBERED.fullmatch(path)
    if match is None:
        return None
    return f"{match['container']}{int(match['number']) + offset}."


def _has_window(shape: Shape) -> bool:
    """Whether a PyTorch kernel spans more than one position."""
    return max(shape[2:]) > 1


def _could_start_with_window(shape: Shape) -> bool:
    """Whether a kernel may be (height, width, inputs, outputs), and not (outputs, inputs, height, width)."""
    if len(shape) != 4:
        return False
    starts_with_small_square = shape[0] == shape[1] < shape[3]
    ends_with_small_square = shape[2] == shape[3] <= _WIDE_WINDOW
    return starts_with_small_square and not ends_with_small_square


def _could_be_stack(shape: Shape) -> bool:
    """Whether a tensor's last axis is long for the window of a convolution in one dimension."""
    if len(shape) != 3 or shape[1] <= 1:
        return False
    n_outputs, _, window = shape
    return window >= _LONG_WINDOW or window >= max(_FAIRLY_LONG_WINDOW, n_outputs)


def _is_bias_of_stack(bias: Shape, shape: Shape) -> bool:
    """Whether a bias has a row for each matrix along the first axis."""
    return len(bias) == 2 and len(shape) == 3 and bias[0] == shape[0] and bias[1] in shape[1:]


def _stack_of_matrices(shape: Shape) -> Form:
    return forms.plain(shape[1:]).stacked(shape[0])


def _transposed_with_outputs(shape: Shape, n_outputs: int) -> Form | None:
    """PyTorch's transposed kernel, in as many groups as give it ``n_outputs``, if any number does."""
    groups, remainder = divmod(n_outputs, shape[1])
    if remainder or groups == 0 or shape[0] % groups:
        return None
    return forms.transposed(shape, groups)
