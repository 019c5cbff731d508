"""What layer a tensor is, as far as the names and shapes in a checkpoint tell."""

import math
import re
from collections.abc import Mapping

from numtopo.nn.convolution_cpu import SIDE
from numtopo.weights import forms
from numtopo.weights.forms import Form
from numtopo.weights.names import UNKNOWN, bias_name, is_matrix_name, is_weight_name, why_no_layer
from numtopo.weights.tensors import Shape, split_name

# "experts.3.conv.weight" belongs to one expert, and "experts.w1" to all.
_EXPERTS = re.compile(
    r"(expert|moe(?![a-z])|switch_mlp)(?!.*[./_]\d+[./])|(gate|up|down)_proj$|(in|out)put_linear\.weight$",
    re.I,
)
_FLAT_EXPERTS = re.compile(r"experts\.mlp\.[wv]\d$")  # DBRX joins its experts' rows, and omits their number.
_TO_HEADS = re.compile(r"(^|[./_])(query|key|value|q|k|v|qkv|kv|w[qkv])(_proj|_dense)?[./]$", re.I)
_FROM_HEADS = re.compile(r"(^|[./_])(out|output|o|wo)(_proj|_dense)?[./]$", re.I)
_CONVOLUTION = re.compile(r"conv", re.I)
_TRANSPOSED = re.compile(r"(deconv|conv(\dd)?_?(trans|tr(?![a-z]))|transp\w*conv)\w*(\.\d+|\.conv)?\.$", re.I)
# Ordinary convolutions have these names too, but with odd windows. A "t" may stand for time.
_UPSAMPLING = re.compile(
    r"(^|[._])(ups?\d*|(up_?conv|upsampl|upscal|t(r|rans)?_?conv|conv_?t(?![a-z]))\w*)(\.\d+|\.conv)?\.$",
    re.I,
)
_KERAS_TRANSPOSED = re.compile(r"conv\dd_transpose")
_NORM = re.compile(r"(norm|(^|[._])ln)(_?\d*|_f)\.$", re.I)
_NUMBERED = re.compile(r"(.*?)(\d+)\.")
_LONG_WINDOW = 32  # Few convolutions have one so long, and few stacked matrices so short a side.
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
        return (name not in self.convolutions and self._why_no_layer(name)) or self.form(name) or UNKNOWN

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
            return forms.plain(shape[1:]).stacked(shape[0])
        if last.endswith("kernel"):
            return self._kernel(name)
        return self._torch_weight(name) if last == "weight" else self._other(name)

    def _why_no_layer(self, name: str) -> str | None:
        shape = self.shapes[name]
        path, last = split_name(name)
        if reason := why_no_layer(name, shape):
            return reason
        bias = self._bias(name)
        is_elementwise = bias == shape and not (len(shape) == 2 and 1 in shape)
        if last == "weight" and (is_elementwise or (bias is None and _NORM.search(path))):
            return "a norm's gains"
        if _FLAT_EXPERTS.search(name):
            return UNKNOWN
        if self.has_convention and not is_matrix_name(last) and bias is None:
            return None if _CONVOLUTION.search(last) or self._is_experts(name) else UNKNOWN
        return None

    def _bias(self, name: str) -> Shape | None:
        found = bias_name(name, self.shapes)
        return self.shapes[found] if found else None

    def _is_experts(self, name: str) -> bool:
        shape = self.shapes[name]
        path, last = split_name(name)
        if len(shape) != 3 or not _EXPERTS.search(name) or _CONVOLUTION.search(name):
            return False
        if _TO_HEADS.search(path) or (last == "kernel" and "attention" in path.lower()):
            return False
        bias = self._bias(name)
        return bias is None or (len(bias) > 1 and bias[0] == shape[0])

    def _own_transposed(self, name: str) -> Form | None:
        """numtopo stores a transposed convolution as inputs × (window · outputs), the encoder's mirror image."""
        match = self.is_ours and re.fullmatch(r"(.*)decoder\.(\d+)\.weight", name)
        if not match:
            return None
        n_inputs, width = self.shapes[name]
        previous = self.shapes.get(f"{match[1]}decoder.{int(match[2]) - 1}.weight")
        if previous is None or previous[1] == n_inputs or width % SIDE**2:
            return None
        encoder = [shape for other, shape in self.shapes.items() if other.startswith(match[1] + "encoder.")]
        return forms.dense((n_inputs, SIDE**2, width // SIDE**2), 1) if (width, n_inputs) in encoder else None

    def _kernel(self, name: str) -> Form | None:
        """Flax and Keras put the outputs last, on as many axes as the bias has."""
        shape = self.shapes[name]
        path, last = split_name(name)
        bias = self._bias(name)
        if last == "depthwise_kernel" or re.search(r"depthwise_conv\dd[_\d]*/$", path):
            return forms.outputs_last(shape, 2)
        if bias is None or len(bias) == 1:
            return _single_kernel(name, shape, bias)
        is_one = len(bias) < len(shape) and bias == shape[-len(bias) :]
        is_stack = len(bias) < len(shape) and bias == (shape[0], *shape[len(shape) - len(bias) + 1 :])
        if is_one and (not is_stack or _TO_HEADS.search(path)):
            return forms.dense(shape, len(bias))
        if is_stack and not is_one:  # A scan over layers.
            is_dense = len(shape) == 3 or len(bias) > 2
            form = (
                forms.dense(shape[1:], len(bias) - 1)
                if is_dense
                else _single_kernel(name, shape[1:], bias[1:])
            )
            return form and form.stacked(shape[0])
        return None

    def _torch_weight(self, name: str) -> Form | None:
        """An ordinary kernel and a transposed one differ only in which of the first two axes is the outputs'."""
        shape = self.shapes[name]
        path = split_name(name)[0]
        bias = self._bias(name)
        if bias and len(bias) == 2 and len(shape) == 3 and bias[0] == shape[0] and bias[1] in shape[1:]:
            return forms.plain(shape[1:]).stacked(shape[0]) if bias[1] > 1 else forms.plain(shape)
        n_outputs = math.prod(bias) if bias else self._size_of_next_norm(path)
        if n_outputs is not None and n_outputs != shape[0]:
            groups, rest = divmod(n_outputs, shape[1])
            return None if rest or not groups or shape[0] % groups else forms.transposed(shape, groups)
        if n_outputs is not None and shape[0] != shape[1]:
            is_grouped = _TRANSPOSED.search(path) and max(shape[2:]) > 1 and shape[0] % shape[1] == 0
            return None if is_grouped and shape[1] > 1 else forms.plain(shape)
        if self._follows_transposed(name):
            return forms.transposed(shape) if shape[-1] % 2 == 0 else None
        is_upsampling = _UPSAMPLING.search(path) and max(shape[2:]) > 1
        if _TRANSPOSED.search(path) or (is_upsampling and shape[-1] % 2 == 0):
            return forms.transposed(shape) if shape[1] > 1 else None  # One output, or one for each input.
        if is_upsampling:
            return None
        if n_outputs is None and len(shape) == 3 and not _CONVOLUTION.search(path):
            return (
                None
                if shape[1] > 1 and shape[2] >= min(_LONG_WINDOW, max(16, shape[0]))
                else forms.plain(shape)
            )
        return forms.plain(shape)

    def _size_of_next_norm(self, path: str) -> int | None:
        """In a Sequential, a batch norm right after a convolution has as many channels as it has outputs."""
        match = _NUMBERED.fullmatch(path)
        means = match and self.shapes.get(f"{match[1]}{int(match[2]) + 1}.running_mean")
        return means[0] if means else None

    def _follows_transposed(self, name: str) -> bool:
        """Whether the last convolution in the same Sequential is transposed, has this window and feeds axis 0."""
        match = _NUMBERED.fullmatch(split_name(name)[0])
        if not match:
            return False
        shape = self.shapes[name]
        for step in range(1, _REACH + 1):
            other = f"{match[1]}{int(match[2]) - step}.weight"
            if len(self.shapes.get(other, ())) > 2:
                if self.shapes[other][1:] != (shape[0], *shape[2:]) or max(shape[2:]) == 1:
                    return False
                form = self.form(other)
                return form is not None and bool(form.order)
        return False

    def _other(self, name: str) -> Form | None:
        """A tensor with three or more axes, under a name that follows no framework's habit."""
        shape = self.shapes[name]
        last = split_name(name)[1]
        bias = self._bias(name)
        is_convolution = _CONVOLUTION.search(name) or (len(shape) > 3 and not self.has_convention)
        if bias == shape[-1:] != shape[:1]:
            return forms.outputs_last(shape)
        if bias == shape[:1] and (is_convolution or is_weight_name(last)):
            return forms.plain(shape)
        could_be_window = len(shape) == 4 and shape[0] == shape[1] < shape[3]
        could_be_window = could_be_window and (shape[2] != shape[3] or shape[3] > _WIDE_WINDOW)
        return forms.plain(shape) if is_convolution and not could_be_window else None


def _single_kernel(name: str, shape: Shape, bias: Shape | None) -> Form | None:
    """One kernel of Flax or Keras, with a vector for a bias or with none."""
    path = split_name(name)[0]
    if bias and bias != shape[-1:]:
        if bias == shape[-2:-1] and shape[-1] > 1:
            return forms.outputs_before_inputs(shape)
        return forms.outputs_last(shape, 2) if bias == (shape[-2] * shape[-1],) else None
    if _KERAS_TRANSPOSED.search(path):
        return forms.outputs_before_inputs(shape)
    if _FROM_HEADS.search(path) and len(shape) == 3:
        return forms.dense(shape, 1)
    if bias is None and _TO_HEADS.search(path) and shape[0] > 1:
        return forms.dense(shape, 2) if len(shape) == 3 else None
    is_convolution = bias or _CONVOLUTION.search(name) or (len(shape) > 3 and shape[0] == shape[1])
    return forms.outputs_last(shape) if is_convolution else None
