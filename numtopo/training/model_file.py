"""A fitted model as an archive of arrays and JSON."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo import nn
from numtopo.io.archive import read_archive, write_archive
from numtopo.training.architectures import as_layers
from numtopo.training.autoencoder import Autoencoder
from numtopo.training.scaling import Scaling

KIND, FORMAT_VERSION = "model", 1
_STORABLE_LAYERS = {
    layer.__name__: layer
    for layer in (
        nn.Convolution,
        nn.Dense,
        nn.Dropout,
        nn.Gaussian,
        nn.Tanh,
        nn.Transpose,
        nn.TransposedConvolution,
    )
}
_NETWORKS = ("encoder", "decoder")
CODE_ARGUMENTS = (*_NETWORKS, "extra_loss", "callbacks")


class Fit(NamedTuple):
    """All that training leaves behind."""

    model: Autoencoder
    columns: Sequence[str] | None
    history: dict[str, list[float]]
    n_steps: int
    seed: int


def plain_arguments(arguments: dict[str, Any], seed: int) -> dict[str, Any]:
    """The estimator's arguments that decide the result and hold no code, and with the seed that was used."""
    left_out = (*CODE_ARGUMENTS, "verbose")
    return {name: value for name, value in arguments.items() if name not in left_out} | {"random_state": seed}


def code_outline(arguments: dict[str, Any]) -> dict[str, Any]:
    """What can be said in JSON of the arguments that hold code, to tell one job from another."""
    layers = {name: list(map(_describe, as_layers(name, arguments[name]))) for name in _NETWORKS}
    return layers | {"extra_loss": bool(arguments["extra_loss"]), "callbacks": len(arguments["callbacks"])}


def save(path: str | os.PathLike[str], arguments: dict[str, Any], fit: Fit) -> None:
    model = fit.model
    description = {
        "arguments": plain_arguments(arguments, fit.seed),
        "own_layers": [name for name in _NETWORKS if arguments[name] is not None],
        **{name: list(map(_describe, getattr(model, name).layers.values())) for name in _NETWORKS},
        "statistics": list(model.parameters.statistics),
        "unit": model.scaling.unit,
        "spherical": model.scaling.spherical,
        "columns": fit.columns,
        "history": fit.history,
        "n_steps": fit.n_steps,
    }
    arrays = model.state_dict() | model.scaling.arrays()
    write_archive(path, KIND, FORMAT_VERSION, description, arrays)


def load(path: str | os.PathLike[str], code: dict[str, Any]) -> tuple[dict[str, Any], Fit]:
    """The estimator's arguments and its fit. ``code`` holds the arguments that no file can."""
    description, arrays = read_archive(path, KIND, FORMAT_VERSION)
    try:
        layers = {name: _rebuild(name, description[name], code) for name in _NETWORKS}
        encoder, decoder = (nn.Network(name, layers[name]) for name in _NETWORKS)
        scaling = Scaling(
            arrays.pop("centre"),
            arrays.pop("factor"),
            arrays.pop("basis", None),
            description["unit"],
            description["spherical"],
        )
        n_components = _check_shapes(path, encoder, decoder, scaling, arrays)
        statistics = {name: arrays.pop(name) for name in description["statistics"]}
        model = Autoencoder(encoder, decoder, nn.Parameters(arrays, statistics), scaling, n_components)
        stored = description["arguments"]
        arguments = {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}
        arguments |= {name: layers[name] for name in description["own_layers"]} | code
        history, n_steps = description["history"], description["n_steps"]
        return arguments, Fit(model, description["columns"], history, n_steps, stored["random_state"])
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is a damaged model file: {error!r}.") from None


def _describe(layer: Any) -> dict[str, Any]:
    if type(layer) not in _STORABLE_LAYERS.values():
        return {"type": "Custom"}
    return {"type": type(layer).__name__, **dataclasses.asdict(layer)}


def _rebuild(name: str, descriptions: list[dict[str, Any]], code: dict[str, Any]) -> list[nn.Layer]:
    if given := as_layers(name, code.get(name)):
        if list(map(_describe, given)) != descriptions:
            raise ValueError(f"The {name} that you passed differs from the saved one, {descriptions}.")
        return given
    if {"type": "Custom"} in descriptions:
        raise ValueError(
            f"This model has a custom {name}, and a model file holds no code. "
            f"Load it in Python with TopologicalAutoencoder.load(path, {name}=...)."
        )
    return [_STORABLE_LAYERS[fields.pop("type")](**fields) for fields in descriptions]


def _check_shapes(
    path: object, encoder: nn.Network, decoder: nn.Network, scaling: Scaling, arrays: dict[str, np.ndarray]
) -> int:
    """Kernels check no bounds, so the arrays must fit the layers. Returns the codes' width."""
    rng, n_features = np.random.default_rng(0), len(scaling.centre)
    width = n_features if scaling.basis is None else scaling.basis.shape[-1]
    first = encoder.initialize(width, rng)
    second = decoder.initialize(first.n_outputs, rng)
    expected = first.trainable | first.statistics | second.trainable | second.statistics
    wrong = [name for name, array in expected.items() if arrays[name].shape != np.shape(array)]
    shapes = {"centre": (n_features,), "factor": (n_features,), "basis": (n_features, width)}
    wrong += [name for name, array in scaling.arrays().items() if array.shape != shapes[name]]
    if wrong or second.n_outputs != width:
        raise ValueError(f"The arrays in {path} do not fit its layers: {', '.join(wrong) or 'decoder'}.")
    return first.n_outputs
