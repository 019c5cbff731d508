"""The kernels of Flax and Keras, which have their outputs last, on as many axes as the bias has."""

import re

from numtopo.weights.layers import forms
from numtopo.weights.layers.forms import Form
from numtopo.weights.layers.names import CONVOLUTION, TO_HEADS
from numtopo.weights.layers.tensors import Shape, split_name

_FROM_HEADS = re.compile(r"(^|[./_])(out|output|o|wo)(_proj|_dense)?[./]$", re.I)
_KERAS_TRANSPOSED = re.compile(r"conv\dd_transpose")
_KERAS_DEPTHWISE = re.compile(r"depthwise_conv\dd[_\d]*/$")


def kernel_form(name: str, shape: Shape, bias: Shape | None) -> Form | None:
    """The form of a kernel with three or more axes, given its bias's shape, or None if that cannot be told."""
    path, last = split_name(name)
    if last == "depthwise_kernel" or _KERAS_DEPTHWISE.search(path):
        return forms.outputs_last(shape, 2)
    if bias is None or len(bias) == 1:
        return _single_kernel(name, shape, bias)
    if not 0 < len(bias) < len(shape):
        return None
    fits_one_layer = bias == shape[-len(bias) :]
    bias_of_each = bias[1:]
    fits_a_stack = bias[0] == shape[0] and bias_of_each == shape[-len(bias_of_each) :]
    if fits_one_layer and (not fits_a_stack or TO_HEADS.search(path)):
        return forms.dense(shape, len(bias))
    if fits_a_stack and not fits_one_layer:
        return _scanned_kernels(name, shape, bias_of_each)
    return None


def _scanned_kernels(name: str, shape: Shape, bias_of_each: Shape) -> Form | None:
    """The kernels of Flax's scan over layers, which lie along the first axis."""
    n_layers = shape[0]
    shape_of_each = shape[1:]
    form: Form | None
    if len(shape_of_each) == 2 or len(bias_of_each) > 1:
        form = forms.dense(shape_of_each, len(bias_of_each))
    else:
        form = _single_kernel(name, shape_of_each, bias_of_each)
    return None if form is None else form.stacked(n_layers)


def _single_kernel(name: str, shape: Shape, bias: Shape | None) -> Form | None:
    """One kernel of Flax or Keras, with a vector for a bias or with none."""
    path = split_name(name)[0]
    if bias and bias != shape[-1:]:
        if bias == shape[-2:-1] and shape[-1] > 1:
            return forms.outputs_before_inputs(shape)
        is_depthwise = bias == (shape[-2] * shape[-1],)
        return forms.outputs_last(shape, 2) if is_depthwise else None
    if _KERAS_TRANSPOSED.search(path):
        return forms.outputs_before_inputs(shape)
    if _FROM_HEADS.search(path) and len(shape) == 3:
        return forms.dense(shape, 1)
    if bias is None and TO_HEADS.search(path) and shape[0] > 1:
        return forms.dense(shape, 2) if len(shape) == 3 else None
    has_square_window = len(shape) > 3 and shape[0] == shape[1]
    if bias or has_square_window or CONVOLUTION.search(name):
        return forms.outputs_last(shape)
    return None
