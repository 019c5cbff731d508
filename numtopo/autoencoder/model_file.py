"""A fitted model as an archive of arrays and JSON."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo import nn
from numtopo.autoencoder.arguments import NETWORKS, STORABLE_LAYERS, as_layers, describe_layer
from numtopo.autoencoder.far_map import FarMap
from numtopo.autoencoder.migrations import FORMAT_VERSION, migrate
from numtopo.autoencoder.model import Autoencoder
from numtopo.autoencoder.scaling import Scaling
from numtopo.geometry.metrics import metric_named
from numtopo.io.archive import read_archive, write_archive

KIND = "model"


class Fit(NamedTuple):
    """All that training leaves behind."""

    model: Autoencoder
    arguments: dict[str, Any]  # Those that were not "auto" and hold no code, with the seed that was used.
    own_layers: list[str]  # Which of the networks the user gave.
    settings: dict[str, Any] | None  # The arguments with a value for each "auto", where those are known.
    columns: Sequence[str] | None
    far_rows: np.ndarray
    history: dict[str, list[float]]
    n_steps: int

    def constructor_arguments(self) -> dict[str, Any]:
        """The ``arguments`` with tuples for JSON's lists, and the networks that the user gave."""
        arguments = {
            name: tuple(value) if isinstance(value, list) else value for name, value in self.arguments.items()
        }
        for name in self.own_layers:
            network = getattr(self.model, name)
            arguments[name] = list(network.layers.values())
        return arguments


def save(path: str | os.PathLike[str], fit: Fit) -> None:
    model = fit.model
    description = {
        "arguments": fit.arguments,
        "settings": fit.settings,
        "own_layers": fit.own_layers,
        "encoder": [describe_layer(layer) for layer in model.encoder.layers.values()],
        "decoder": [describe_layer(layer) for layer in model.decoder.layers.values()],
        "statistics": list(model.parameters.statistics),
        "unit": model.scaling.unit,
        "metric": model.scaling.metric.name,
        "by_column": model.scaling.by_column,
        "columns": fit.columns,
        "far_rows": fit.far_rows,
        "far_map": model.far_map.describe() if model.far_map else None,
        "history": fit.history,
        "n_steps": fit.n_steps,
    }
    write_archive(path, KIND, FORMAT_VERSION, description, model.state_dict() | model.scaling.arrays())


def load(path: str | os.PathLike[str], code: dict[str, Any]) -> Fit:
    """Read a fit. ``code`` holds the estimator's arguments that no file can."""
    description, arrays = read_archive(path, KIND, FORMAT_VERSION)
    try:
        description = migrate(KIND, description)
        return Fit(
            model=_rebuild_model(path, description, arrays, code),
            arguments=description["arguments"],
            own_layers=description["own_layers"],
            settings=description["settings"],
            columns=description["columns"],
            far_rows=np.array(description["far_rows"], np.int64),
            history=description["history"],
            n_steps=description["n_steps"],
        )
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is a damaged model file: {error!r}.") from None


def _rebuild_model(
    path: object, description: dict[str, Any], arrays: dict[str, np.ndarray], code: dict[str, Any]
) -> Autoencoder:
    encoder, decoder = (nn.Network(name, _rebuild_layers(name, description[name], code)) for name in NETWORKS)
    scaling = Scaling(
        metric=metric_named(description["metric"]),
        centre=arrays.pop("centre"),
        factor=arrays.pop("factor"),
        by_column=description["by_column"],
        bounds=arrays.pop("bounds", None),
        basis=arrays.pop("basis", None),
        unit=description["unit"],
    )
    n_components = _check_shapes(path, encoder, decoder, scaling, arrays)
    statistics = {name: arrays.pop(name) for name in description["statistics"]}
    model = Autoencoder(encoder, decoder, nn.Parameters(arrays, statistics), scaling, n_components)
    if description["far_map"]:
        model.far_map = FarMap.from_description(description["far_map"], scaling, n_components)
    return model


def _rebuild_layers(name: str, descriptions: list[dict[str, Any]], code: dict[str, Any]) -> list[nn.Layer]:
    given = as_layers(name, code.get(name))
    if given:
        if [describe_layer(layer) for layer in given] != descriptions:
            raise ValueError(f"The {name} that you passed differs from the saved one, {descriptions}.")
        return given
    if {"type": "Custom"} in descriptions:
        raise ValueError(
            f"This model has a custom {name}, and a model file holds no code. "
            f"Load it in Python with TopologicalAutoencoder.load(path, {name}=...)."
        )
    return [_rebuild_layer(**fields) for fields in descriptions]


def _rebuild_layer(type: str, **fields: Any) -> nn.Layer:
    return STORABLE_LAYERS[type](**fields)


def _check_shapes(
    path: object, encoder: nn.Network, decoder: nn.Network, scaling: Scaling, arrays: dict[str, np.ndarray]
) -> int:
    """Kernels check no bounds, so the arrays must fit the layers. Returns the codes' width."""
    rng = np.random.default_rng(0)
    n_features = scaling.n_features
    width = scaling.n_inputs
    encoding = encoder.initialize(width, rng)
    decoding = decoder.initialize(encoding.n_outputs, rng)
    expected = encoding.trainable | encoding.statistics | decoding.trainable | decoding.statistics
    wrong = [name for name, array in expected.items() if arrays[name].shape != np.shape(array)]
    shapes = {
        "centre": (n_features,),
        "factor": (n_features,),
        "bounds": (2, n_features),
        "basis": (n_features, width),
    }
    wrong += [name for name, array in scaling.arrays().items() if array.shape != shapes[name]]
    if wrong or decoding.n_outputs != width:
        raise ValueError(f"The arrays in {path} do not fit its layers: {', '.join(wrong) or 'decoder'}.")
    return encoding.n_outputs
