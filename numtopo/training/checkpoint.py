"""The whole training state in a file, written at intervals and when a signal asks to stop."""

import contextlib
import json
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numtopo.io.archive import read_archive, to_json, write_archive
from numtopo.training.loop import Trainer

KIND, FORMAT_VERSION = "checkpoint", 1
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Checkpoint:
    def __init__(self, path: Path, seconds: float, resume: bool) -> None:
        if path.exists() and not resume:
            raise ValueError(
                f"{path} exists. Pass resume=True to go on from it, or remove it to start afresh."
            )
        if not path.parent.is_dir():
            raise FileNotFoundError(f"The folder for {path} does not exist.")
        self.path, self.seconds, self._signal = path, seconds, 0
        self.stored, self.arrays = read_archive(path, KIND, FORMAT_VERSION) if path.exists() else ({}, {})

    def attach(self, trainer: Trainer, arguments: dict[str, Any], fingerprint: str) -> None:
        """Take ``trainer`` to the stored state, if there is one for these arguments and this data."""
        self.trainer, self.job = (
            trainer,
            json.loads(to_json({"arguments": arguments, "fingerprint": fingerprint})),
        )
        if not self.stored:
            return
        if self.stored["fingerprint"] != fingerprint:
            raise ValueError(f"{self.path} is from a run on other data.")
        old, new = self.stored["arguments"], self.job["arguments"]
        if changes := [
            f"{name} was {old[name]!r}, not {new[name]!r}" for name in old if old[name] != new[name]
        ]:
            raise ValueError(f"{self.path} is from a run with other settings: {'; '.join(changes)}.")
        live = trainer.arrays()
        if {name: a.shape for name, a in live.items()} != {name: a.shape for name, a in self.arrays.items()}:
            raise ValueError(f"{self.path} is from a run with other layers.")
        for name, array in live.items():
            array[...] = self.arrays[name]
        trainer.state = self.stored["state"]

    def save(self) -> None:
        write_archive(
            self.path, KIND, FORMAT_VERSION, self.job | {"state": self.trainer.state}, self.trainer.arrays()
        )
        self._due = time.monotonic() + self.seconds

    def after_step(self) -> None:
        if self._signal or time.monotonic() >= self._due or self.trainer.is_done:
            self.save()
        if self._signal:
            number, self._signal = self._signal, 0
            signal.raise_signal(number)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """Hold a stop signal back until the step has ended and is saved. A second one acts at once."""
        self._due = time.monotonic() + self.seconds
        numbers = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
        handlers = {
            n: handler for n in numbers if (handler := signal.getsignal(n)) not in (None, signal.SIG_IGN)
        }

        def note(number: int, _: object) -> None:
            self._signal = number
            signal.signal(number, handlers[signal.Signals(number)])

        for number in handlers:
            signal.signal(number, note)
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if self._signal:
            signal.raise_signal(self._signal)
