"""Which of a network's tensors are layers, by the user's patterns and by recognition."""

import collections
import fnmatch
import functools
from collections.abc import Sequence
from typing import NamedTuple

from numtopo.validation import some
from numtopo.weights.layers.forms import Form, outputs_last, plain
from numtopo.weights.layers.names import VECTOR
from numtopo.weights.layers.recognition import Recognizer
from numtopo.weights.layers.tensors import Network, Shape, split_name

_EXCLUDED = "excluded"


class Selection(NamedTuple):
    """It is shared between calls, so nothing in it may be changed."""

    forms: dict[str, Form]  # The tensors that hold layers, in order.
    left_out: dict[str, str]  # The others, each with the reason.
    may_be_tied: frozenset[str]  # The layers that have the shape of another, or of its transpose.
    is_ours: bool  # Whether the network is numtopo's.


def select_layers(network: Network, include: tuple[str, ...], exclude: tuple[str, ...]) -> Selection:
    """Raises ``ValueError`` if a pattern matches nothing, or if no tensor is a layer."""
    tensors = [(name, tensor.shape, tensor.is_float) for name, tensor in network.tensors.items()]
    return _select(
        tuple(tensors),
        tuple(network.left_out.items()),
        tuple(network.convolutions.items()),
        network.named,
        include,
        exclude,
    )


def is_chosen(name: str, include: Sequence[str], exclude: Sequence[str]) -> bool:
    is_included = not include or any(_matches(name, pattern) for pattern in include)
    return is_included and not any(_matches(name, pattern) for pattern in exclude)


@functools.lru_cache(16)  # A monitor meets the same names and shapes at each check.
def _select(
    tensors: tuple[tuple[str, Shape, bool], ...],
    known_left_out: tuple[tuple[str, str], ...],
    convolutions: tuple[tuple[str, int], ...],
    named: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
) -> Selection:
    """Judge each of ``tensors``: (name, shape, whether it holds floats). The rest is as in ``Network``."""
    shapes = {name: shape for name, shape, _ in tensors}
    for pattern in include + exclude:
        if not any(_matches(name, pattern) for name in shapes):
            raise ValueError(f"The pattern {pattern!r} matches none of {some(list(shapes))}.")
    recognizer = Recognizer(shapes, dict(convolutions))
    known = dict(known_left_out)

    def judge(name: str, shape: Shape, is_float: bool) -> Form | str:
        if not is_chosen(name, include, exclude):
            return _EXCLUDED
        if len(shape) < 2 or 0 in shape:
            return VECTOR
        if not named:
            return plain(shape)
        if name in include:  # Named in full, so it counts whatever it is.
            return recognizer.form(name) or _usual_form(name, shape)
        if name in known:
            return known[name]
        if not is_float:
            return "not a float of 16 to 64 bits"
        return recognizer.judge(name)

    forms = {}
    left_out = {}
    for name, shape, is_float in tensors:
        verdict = judge(name, shape, is_float)
        if isinstance(verdict, Form):
            forms[name] = verdict
        else:
            left_out[name] = verdict
    if not forms:
        raise ValueError(_no_layer_message(left_out))

    in_order = sorted(forms, key=lambda name: [not _matches(name, pattern) for pattern in include])
    # An array that is passed without a name, or is named in full, counts even if it repeats another.
    candidates = {name: shapes[name] for name in forms if named and name not in include}
    return Selection(
        {name: forms[name] for name in in_order}, left_out, _sharing_a_shape(candidates), recognizer.is_ours
    )


def _usual_form(name: str, shape: Shape) -> Form:
    is_kernel = split_name(name)[1] == "kernel"
    return outputs_last(shape) if is_kernel else plain(shape)


def _no_layer_message(left_out: dict[str, str]) -> str:
    if not left_out:
        return "There is no weight matrix."
    telling_first = sorted(left_out, key=lambda name: left_out[name] in (VECTOR, _EXCLUDED))
    reasons = some([f"{name}: {left_out[name]}" for name in telling_first])
    return f"There is no weight matrix (left out: {reasons})."


def _sharing_a_shape(shapes: dict[str, Shape]) -> frozenset[str]:
    """The names whose shape is another's, in any order of the axes."""
    sizes = {name: tuple(sorted(shape)) for name, shape in shapes.items()}
    counts = collections.Counter(sizes.values())
    return frozenset(name for name, size in sizes.items() if counts[size] > 1)


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatch.fnmatchcase(name, pattern)
