"""A sweep's folder: what was asked, and each finished trial's scores and model."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

from numtopo.autoencoder import model_file
from numtopo.autoencoder.arguments import changed_arguments
from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.autoencoder.migrations import FORMAT_VERSION, migrate, stored_defaults
from numtopo.autoencoder.recipes import DEFAULTS, Recipe
from numtopo.io.archive import to_json, write_json
from numtopo.io.atomic import remove_partial_copies


class Records:
    """``job`` is all that a trial's result depends on, besides its own settings and the ``defaults``.

    Those are the defaults with which the sweep began, so that its trials stay comparable.
    """

    def __init__(self, folder: Path, job: dict[str, Any]) -> None:
        self.trials = folder / "trials"
        path = folder / "sweep.json"
        self.defaults = _reopen(path, job) if path.exists() else _begin(path, job)
        self.trials.mkdir(exist_ok=True)

    def _path(self, settings: dict[str, Any], suffix: str) -> Path:
        digest = hashlib.sha256(to_json(settings, sort_keys=True).encode()).hexdigest()
        return self.trials / f"{digest[:16]}{suffix}"

    def scores(self, settings: dict[str, Any]) -> dict[str, float]:
        """Empty if the trial is not done."""
        path = self._path(settings, ".json")
        return json.loads(path.read_bytes())["scores"] if path.exists() else {}

    def add(self, settings: dict[str, Any], scores: dict[str, float], fit: model_file.Fit) -> None:
        model_path = self._path(settings, ".npz")
        record_path = self._path(settings, ".json")
        remove_partial_copies(model_path)
        remove_partial_copies(record_path)
        model_file.save(model_path, fit)
        # The record comes last, since it marks the trial as done.
        write_json(record_path, {"settings": fit.settings, "scores": scores})

    def model(self, settings: dict[str, Any], **code: Any) -> TopologicalAutoencoder:
        return TopologicalAutoencoder.load(self._path(settings, ".npz"), **code)


def _begin(path: Path, job: dict[str, Any]) -> Recipe:
    """Describe a new sweep at ``path``, and return its defaults."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_partial_copies(path)
    write_json(path, {"format_version": FORMAT_VERSION, "job": job, "defaults": dataclasses.asdict(DEFAULTS)})
    return DEFAULTS


def _reopen(path: Path, job: dict[str, Any]) -> Recipe:
    """The defaults of the sweep that ``path`` describes, which must be for the same ``job``."""
    stored = _read_description(path)
    changed = changed_arguments(stored["job"], job)
    if changed:
        raise ValueError(
            f"{path.parent} holds a sweep that differs in {', '.join(changed)}. Choose another folder."
        )
    return stored_defaults(stored)


def _read_description(path: Path) -> dict[str, Any]:
    stored = json.loads(path.read_bytes())
    if not isinstance(stored, dict) or not {"format_version", "job"} <= stored.keys():
        raise ValueError(f"{path} is not from numtopo. Choose another folder.")
    if stored["format_version"] > FORMAT_VERSION:
        raise ValueError(f"{path} is from a newer release. Upgrade numtopo.")
    return migrate("sweep", stored)
