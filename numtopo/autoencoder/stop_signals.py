"""Holding back the signals that end a job, until its work is saved."""

import signal
import threading
from typing import Any, Self

# Ctrl-C, a closed terminal, and what Slurm, Grid Engine and LSF send before they kill a job.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2", "SIGXCPU")
_STOP_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


class HeldSignals:
    """Within this context a stop signal waits in ``pending`` until ``deliver``, or the context's end.

    A scheduler signals a whole process group and a job script passes the signal on, so repeats count as
    one. Only a second Ctrl-C, which a person meant, acts at once.
    """

    def __init__(self) -> None:
        self.pending: list[int] = []
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # No other thread gets signals.
            for number in _STOP_SIGNALS:
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    self._handlers[number] = signal.signal(number, self._hold)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        self._handlers.clear()
        arrived = self.pending
        self.pending = []
        for number in arrived:
            signal.raise_signal(number)

    def deliver(self) -> None:
        """Let the pending signals act. If the program's own handlers return, go on holding signals."""
        self.__exit__()
        self.__enter__()

    def _hold(self, number: int, _: object) -> None:
        if number not in self.pending:
            self.pending.append(number)
        elif number == signal.SIGINT:
            self.deliver()
