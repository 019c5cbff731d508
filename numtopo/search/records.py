"""A sweep's folder: what was asked, and each finished trial's scores and model."""

import hashlib
import json
from pathlib import Path
from typing import Any

from numtopo.io.archive import to_json, write_json
from numtopo.training.estimator import TopologicalAutoencoder

FORMAT_VERSION = 1


class Records:
    """``job`` is all that a trial's result depends on, besides its own settings."""

    def __init__(self, folder: Path, job: dict[str, Any]) -> None:
        self.trials, path, job = folder / "trials", folder / "sweep.json", json.loads(to_json(job))
        if path.exists():
            stored = json.loads(path.read_bytes())
            if not isinstance(stored, dict) or not {"format_version", "job"} <= stored.keys():
                raise ValueError(f"{path} is not from numtopo. Choose another folder.")
            if stored["format_version"] > FORMAT_VERSION:
                raise ValueError(f"{path} is from a newer release. Upgrade numtopo.")
            if changed := [name for name, value in stored["job"].items() if job[name] != value]:
                raise ValueError(
                    f"{folder} holds a sweep that differs in {', '.join(changed)}. Choose another folder."
                )
        self.trials.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            write_json(path, {"format_version": FORMAT_VERSION, "job": job})

    def _path(self, settings: dict[str, Any], suffix: str) -> Path:
        return self.trials / (
            hashlib.sha256(to_json(settings, sort_keys=True).encode()).hexdigest()[:16] + suffix
        )

    def scores(self, settings: dict[str, Any]) -> dict[str, float] | None:
        path = self._path(settings, ".json")
        return json.loads(path.read_bytes())["scores"] if path.exists() else None

    def add(self, settings: dict[str, Any], scores: dict[str, float], model: TopologicalAutoencoder) -> None:
        model.save(self._path(settings, ".npz"))
        write_json(
            self._path(settings, ".json"), {"settings": settings, "scores": scores}
        )  # Last: it marks the trial done.

    def model(self, settings: dict[str, Any], **code: Any) -> TopologicalAutoencoder:
        return TopologicalAutoencoder.load(self._path(settings, ".npz"), **code)
