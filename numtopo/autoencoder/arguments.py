"""The estimator's arguments as the user gave them: their checks, and how they are stored and compared."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from numtopo import nn
from numtopo.autoencoder.architectures import ARCHITECTURES
from numtopo.autoencoder.recipes import OBJECTIVES, PAPER_RECIPES
from numtopo.geometry.metrics import METRIC_CHOICES, PRECOMPUTED, metric_named
from numtopo.io.archive import to_json
from numtopo.losses.topological import check_term
from numtopo.validation import check_choice, check_integer

Arguments = Mapping[str, Any]

AUTO = "auto"
NETWORKS = ("encoder", "decoder")
CODE_ARGUMENTS = (*NETWORKS, "extra_loss", "callbacks")
STORABLE_LAYERS = {
    layer.__name__: layer
    for layer in (
        nn.Convolution,
        nn.Dense,
        nn.Dropout,
        nn.Fourier,
        nn.Gaussian,
        nn.Tanh,
        nn.Transpose,
        nn.TransposedConvolution,
    )
}


def is_auto(value: object) -> bool:
    """Whether an argument, which may be an array, is left to numtopo."""
    return isinstance(value, str) and value == AUTO


def check_choices(arguments: Arguments) -> None:
    """Check the arguments that do not depend on the data and are never "auto"."""
    check_term(arguments["term"], arguments["max_dim"])
    check_choice("metric", arguments["metric"], METRIC_CHOICES)
    check_choice("architecture", arguments["architecture"], ARCHITECTURES)
    check_choice("objective", arguments["objective"], OBJECTIVES)
    check_choice("standardize", arguments["standardize"], (False, True))
    if arguments["recipe"] is not None:
        check_choice("recipe", arguments["recipe"], PAPER_RECIPES)
    metric = arguments["metric"]
    if arguments["standardize"] and (metric == PRECOMPUTED or metric_named(metric).degree == 0):
        raise ValueError(
            f"standardize sets the columns' units, and the {metric} metric has none. Leave it off, "
            "or choose a metric that measures the columns' differences, such as 'euclidean'."
        )
    if metric == PRECOMPUTED and (arguments["image_shape"] or any(arguments[name] for name in NETWORKS)):
        raise ValueError(
            "With metric='precomputed' the rows have no features for an image_shape, an encoder or a decoder. "
            "If you have features too, pass them as X, and the matrix as distances=."
        )
    if arguments["extra_loss"] is not None and not callable(arguments["extra_loss"]):
        raise ValueError("extra_loss must be a function of (x, z, reconstruction).")
    if callable(arguments["callbacks"]) or not all(map(callable, arguments["callbacks"])):
        raise ValueError("callbacks must be a list of functions.")


def as_sizes(name: str, given: Any) -> list[int]:
    """An argument such as ``hidden`` as a list of positive integers."""
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        raise ValueError(f"{name} must be a sequence of integers, not {given!r}.")
    return [check_integer(f"Each entry of {name}", size, 1) for size in given]


def as_layers(name: str, given: Any) -> list[nn.Layer]:
    """The argument ``encoder`` or ``decoder`` as a list, which is empty for None."""
    if given is None:
        return []
    layers = list(given) if isinstance(given, list | tuple) else [given]
    if not all(hasattr(layer, "initialize") for layer in layers):
        raise ValueError(f"{name} must be a layer from numtopo.nn, such as Custom, or a list of them.")
    return layers


def draw_seed(random_state: Any) -> int:
    """The integer that ``random_state`` stands for in this fit."""
    if random_state is None:
        random_state = np.random.default_rng()
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(4))
    return check_integer("random_state", random_state, 0)


def given_arguments(arguments: Arguments) -> dict[str, Any]:
    """A copy, in JSON's types, of the arguments that decide the result, hold no code and are not "auto"."""
    left_out = (*CODE_ARGUMENTS, "verbose")
    given = {name: value for name, value in arguments.items() if name not in left_out and not is_auto(value)}
    return json.loads(to_json(given))


def code_outline(arguments: Arguments) -> dict[str, Any]:
    """What can be said in JSON of the arguments that hold code, to tell one job from another."""
    outline: dict[str, Any] = {
        name: [describe_layer(layer) for layer in as_layers(name, arguments[name])] for name in NETWORKS
    }
    outline["extra_loss"] = bool(arguments["extra_loss"])
    outline["callbacks"] = len(arguments["callbacks"])
    return json.loads(to_json(outline))


def describe_layer(layer: Any) -> dict[str, Any]:
    """The type and fields of one of numtopo's layers. Any other is only "Custom"."""
    if type(layer) not in STORABLE_LAYERS.values():
        return {"type": "Custom"}
    return {"type": type(layer).__name__, **dataclasses.asdict(layer)}


def changed_arguments(stored: Arguments, given: Arguments) -> dict[str, tuple[Any, Any]]:
    """The old and the new value of each argument that differs. One that is absent was "auto"."""
    pairs = {name: (stored.get(name, AUTO), given.get(name, AUTO)) for name in {**stored, **given}}
    return {name: (old, new) for name, (old, new) in pairs.items() if old != new}
