"""The whole training state in a file, written at intervals and when a signal asks to stop."""

import dataclasses
import numbers
import time
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.autoencoder.arguments import Arguments, changed_arguments, code_outline, given_arguments, is_auto
from numtopo.autoencoder.loop import Trainer
from numtopo.autoencoder.migrations import FORMAT_VERSION, migrate, stored_defaults
from numtopo.autoencoder.progress import Progress
from numtopo.autoencoder.recipes import Recipe
from numtopo.autoencoder.stop_signals import HeldSignals
from numtopo.io.archive import read_archive, write_archive
from numtopo.io.atomic import remove_partial_copies
from numtopo.validation.row_blocks import fingerprint

KIND = "checkpoint"


class Checkpoint:
    """The file at ``path``, and the run that it may hold. A fit calls ``begin``, ``attach`` and ``run``."""

    def __init__(self, path: Path, seconds: float, resume: bool) -> None:
        if path.exists() and not resume:
            raise ValueError(
                f"{path} exists. Pass resume=True to go on from it, or remove it to start afresh."
            )
        if not path.parent.is_dir():
            raise FileNotFoundError(f"The folder for {path} does not exist.")
        self.path = path
        self.seconds = seconds
        self.job: dict[str, Any] = {}  # All that the result depends on.
        self._stored: dict[str, Any] = {}
        self._arrays: dict[str, np.ndarray] = {}
        if path.exists():
            description, self._arrays = read_archive(path, KIND, FORMAT_VERSION)
            self._stored = migrate(KIND, description)
        remove_partial_copies(path)

    def with_stored_seed(self, arguments: Arguments) -> Arguments:
        """A run that drew its own seed goes on with that one."""
        if not self._stored or isinstance(arguments["random_state"], numbers.Integral):
            return arguments
        return {**arguments, "random_state": self._stored["arguments"]["random_state"]}

    def begin(
        self, table: Any, distances: np.ndarray | None, arguments: Arguments, defaults: Recipe
    ) -> tuple[Arguments, Recipe]:
        """The arguments and defaults to train with: those of the stored run, if there is one.

        Raises ``ValueError`` if that run had other data, or other arguments from its user.
        """
        digest = fingerprint(table) if distances is None else fingerprint(table, distances)
        self.job = {"fingerprint": digest, "arguments": given_arguments(arguments) | code_outline(arguments)}
        if self._stored:
            self._check_same_job()
            self.job["arguments"] = self._stored["arguments"]
            defaults = stored_defaults(self._stored)
            chosen = {
                name: value for name, value in self._stored["settings"].items() if is_auto(arguments[name])
            }
            arguments = {**arguments, **chosen}
        self.job["defaults"] = dataclasses.asdict(defaults)
        return arguments, defaults

    def _check_same_job(self) -> None:
        if self._stored["fingerprint"] != self.job["fingerprint"]:
            raise ValueError(f"{self.path} is from a run on other data.")
        changed = changed_arguments(self._stored["arguments"], self.job["arguments"])
        # Spelling out the value that "auto" stood for changes nothing.
        in_force = {name: self._stored["settings"].get(name, old) for name, (old, _) in changed.items()}
        changes = [
            f"{name} was {in_force[name]!r}, not {new!r}"
            for name, (_, new) in changed.items()
            if new != in_force[name]
        ]
        if changes:
            raise ValueError(f"{self.path} is from a run with other settings: {'; '.join(changes)}.")

    def attach(self, trainer: Trainer, settings: dict[str, Any]) -> None:
        """Take ``trainer`` to the stored state, if there is one. ``settings`` are its resolved arguments."""
        self._trainer = trainer
        self.job["settings"] = settings
        if not self._stored:
            return
        live = trainer.arrays()
        if _shapes(live) != _shapes(self._arrays):
            raise ValueError(f"{self.path} is from a run with other layers.")
        for name, array in live.items():
            array[...] = self._arrays[name]
        trainer.state = self._stored["state"]

    def run(self, progress: Progress) -> None:
        """Train to the end. A stop signal waits until its step has ended and is saved."""
        self._due = time.monotonic() + self.seconds
        with HeldSignals() as signals:
            self._trainer.run(progress, lambda: self._after_step(signals))

    def _after_step(self, signals: HeldSignals) -> None:
        if signals.pending or self._trainer.is_done or time.monotonic() >= self._due:
            self._save()
            if signals.pending:
                signals.deliver()

    def _save(self) -> None:
        description = self.job | {"state": self._trainer.state}
        write_archive(self.path, KIND, FORMAT_VERSION, description, self._trainer.arrays())
        self._due = time.monotonic() + self.seconds


def _shapes(arrays: dict[str, np.ndarray]) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in arrays.items()}
