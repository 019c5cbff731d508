"""A fitted model as an archive of arrays and JSON."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo import nn
from numtopo.autoencoder.arguments import NETWORKS, STORABLE_LAYERS, as_layers, describe_layer
from numtopo.autoencoder.far_map import FarMap
from numtopo.autoencoder.kept_loops import KeptLoop
from numtopo.autoencoder.migrations import FORMAT_VERSION, migrate
from numtopo.autoencoder.model import Autoencoder
from numtopo.autoencoder.scaling import Scaling
from numtopo.autoencoder.triangulation import Triangulation
from numtopo.geometry.metrics import metric_named
from numtopo.io.archive import read_archive, write_archive

KIND = "model"
_TRIANGULATION = "triangulation."


class Fit(NamedTuple):
    """All that training leaves behind."""

    model: Autoencoder
    arguments: dict[str, Any]  # Those that were not "auto" and hold no code, with the seed that was used.
    own_layers: list[str]  # Which of the networks the user gave.
    settings: dict[str, Any] | None  # The arguments with a value for each "auto", where those are known.
    columns: Sequence[str] | None
    far_rows: np.ndarray
    loops: list[KeptLoop]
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
    description: dict[str, Any] = {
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
    arrays = model.state_dict() | model.scaling.arrays()
    description["loops"] = [_take_apart(loop, f"loop.{i}.", arrays) for i, loop in enumerate(fit.loops)]
    description["triangulation"] = model.triangulation and _take_apart(
        model.triangulation, _TRIANGULATION, arrays
    )
    write_archive(path, KIND, FORMAT_VERSION, description, arrays)


def _take_apart(record: Any, prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Add a dataclass's arrays to ``arrays``, under the ``prefix``, and return its other fields."""
    fields = vars(record)
    arrays |= {prefix + name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    return {name: value for name, value in fields.items() if not isinstance(value, np.ndarray)}


def _arrays_under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Take those that ``_take_apart`` added out of ``arrays`` again."""
    return {name.removeprefix(prefix): arrays.pop(name) for name in list(arrays) if name.startswith(prefix)}


def load(path: str | os.PathLike[str], code: dict[str, Any]) -> Fit:
    """Read a fit. ``code`` holds the estimator's arguments that no file can."""
    description, arrays = read_archive(path, KIND, FORMAT_VERSION)
    try:
        description = migrate(KIND, description)
        loops = [
            KeptLoop(**fields, **_arrays_under(f"loop.{i}.", arrays))
            for i, fields in enumerate(description["loops"])
        ]
        return Fit(
            model=_rebuild_model(path, description, arrays, code),
            arguments=description["arguments"],
            own_layers=description["own_layers"],
            settings=description["settings"],
            columns=description["columns"],
            far_rows=np.array(description["far_rows"], np.int64),
            loops=loops,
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
    triangulation = None
    if description["triangulation"]:
        triangulation = Triangulation(**description["triangulation"], **_arrays_under(_TRIANGULATION, arrays))
        if triangulation.axes.shape != (len(triangulation.landmarks), scaling.n_features - 1):
            raise ValueError(f"The arrays in {path} do not fit its landmarks.")
    n_components = _check_shapes(path, encoder, decoder, scaling, arrays)
    statistics = {name: arrays.pop(name) for name in description["statistics"]}
    model = Autoencoder(encoder, decoder, nn.Parameters(arrays, statistics), scaling, n_components)
    model.triangulation = triangulation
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
