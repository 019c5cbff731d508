"""The formats of what users store, and the one place where older ones become today's.

A file's description is JSON. Each step takes that of one version to that of the next, so all other code
knows the newest format only. A step is never changed once it is released, and reads nothing that may change.
"""

from collections.abc import Callable, Mapping
from typing import Any

from numtopo.autoencoder.recipes import Guidance, Recipe

Description = dict[str, Any]

FORMAT_VERSION = 2

# Version 1 stored "auto" for what numtopo 0.1.0 worked out from this table.
_DEFAULTS_OF_VERSION_1 = {
    "outlier_radius": None,
    "keeps_units": True,
    "subspace": 128,
    "spare_components": 0,
    "hidden": [128, 128, 64],
    "block": "relu",
    "tanh_output": False,
    "pca_start_below": 0.35,
    "loop_starts": 6,
    "topology_weight": 0.35,
    "topology_factor": 1.0,
    "adds_terms": True,
    "term_ratios": {"neighbors": 0.7, "density": 1.6},
    "distance_unit": "radius",
    "latent_scale": False,
    "guidance": None,
    "batch_size": 128,
    "learning_rate": 6e-3,
    "warm_up": 0.05,
    "weight_decay": 0.0,
    "steps_per_root_row": 40.0,
    "min_steps": 3000,
    "max_steps": 9000,
    "n_epochs": 50,
}


def _without_auto(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value != "auto"}


def _metric_from_1(old: Description) -> str:
    """The arguments may have been changed between the fit and the save, but "spherical" is the fit's own."""
    if old["spherical"]:
        return "cosine"
    return "manhattan" if old["arguments"]["metric"] == "manhattan" else "euclidean"


def _model_from_1(old: Description) -> Description:
    """The values that "auto" stood for depended on the data, and are not known."""
    new: Description = {
        "metric": _metric_from_1(old),
        "by_column": old["arguments"]["standardize"],
        "arguments": _without_auto(old["arguments"]),
        "settings": None,
        "far_rows": [],
        "far_map": None,
        "triangulation": None,
        "loops": [],
    }
    return old | new


def _checkpoint_from_1(old: Description) -> Description:
    """With no settings stored, the resumed run works them out again from the old defaults."""
    return old | {
        "arguments": _without_auto(old["arguments"]),
        "settings": {},
        "defaults": _DEFAULTS_OF_VERSION_1,
    }


def _sweep_from_1(old: Description) -> Description:
    return old | {"job": _without_auto(old["job"]), "defaults": _DEFAULTS_OF_VERSION_1}


# For each kind of file, the step from each older version.
_STEPS: dict[str, dict[int, Callable[[Description], Description]]] = {
    "model": {1: _model_from_1},
    "checkpoint": {1: _checkpoint_from_1},
    "sweep": {1: _sweep_from_1},
}


def migrate(kind: str, description: Description) -> Description:
    """The description of a "model", "checkpoint" or "sweep" in today's format."""
    for version in range(description["format_version"], FORMAT_VERSION):
        description = _STEPS[kind][version](description)
    return description


def stored_defaults(description: Description) -> Recipe:
    """The defaults with which a checkpoint's run or a sweep began."""
    fields = description["defaults"]
    guidance = Guidance(**fields["guidance"]) if fields["guidance"] else None
    return Recipe(**fields | {"hidden": tuple(fields["hidden"]), "guidance": guidance})
