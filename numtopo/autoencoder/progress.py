"""Progress on standard error: a bar on a terminal, and a few lines in a log."""

import sys
from typing import Any, Self

_LOG_LINES = 10


class Progress:
    """A context for a run from ``first_step`` to ``n_steps``, which shows nothing unless it is ``verbose``."""

    def __init__(self, first_step: int, n_steps: int, verbose: bool) -> None:
        self.step = first_step
        self.n_steps = n_steps
        self.verbose = verbose
        self.n_lines = 0
        self.bar: Any = None
        if verbose and _is_watched():
            from tqdm import tqdm

            self.bar = tqdm(initial=first_step, total=n_steps, desc="Training", unit="step")

    def advance(self) -> None:
        self.step += 1
        if self.bar is not None:
            self.bar.update()

    def show(self, record: dict[str, float]) -> None:
        """Show the losses in an epoch's ``record``."""
        if not self.verbose:
            return
        summary = ", ".join(f"{name} {value:.4g}" for name, value in record.items() if name.endswith("loss"))
        if self.bar is not None:
            self.bar.set_postfix_str(summary, refresh=False)
            return
        n_lines_due = _LOG_LINES * self.step // self.n_steps
        if n_lines_due > self.n_lines:
            self.n_lines = n_lines_due
            print(f"Step {self.step} of {self.n_steps}: {summary}", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()


class Stages:
    """A context for the stages before training. It is a ``Watcher`` of the layout."""

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.bar: Any = None

    def begin(self, title: str, n_steps: int = 0) -> None:
        self._close_bar()
        if self.verbose and n_steps and _is_watched():
            from tqdm import tqdm

            self.bar = tqdm(total=n_steps, desc=title, unit="step")
        elif self.verbose:
            print(f"{title}.", file=sys.stderr, flush=True)

    def advance(self) -> None:
        if self.bar is not None:
            self.bar.update()

    def _close_bar(self) -> None:
        if self.bar is not None:
            self.bar.close()
        self.bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_bar()


def _is_watched() -> bool:
    """Whether standard error goes to a terminal or a notebook."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules
