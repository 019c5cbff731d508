"""Progress on standard error: a bar on a terminal, and a few lines in a log."""

import sys
from typing import Any, Self

_LOG_LINES = 10


class Progress:
    def __init__(self, first_step: int, n_steps: int, verbose: bool) -> None:
        self.n_steps, self.verbose, self.step, self.n_lines = n_steps, verbose, first_step, 0
        self.bar: Any = None
        if verbose and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            from tqdm import tqdm

            self.bar = tqdm(initial=first_step, total=n_steps, desc="Training", unit="step")

    def advance(self) -> None:
        self.step += 1
        if self.bar is not None:
            self.bar.update()

    def show(self, record: dict[str, float]) -> None:
        if not self.verbose:
            return
        summary = ", ".join(f"{name} {record[name]:.4g}" for name in record if name.endswith("loss"))
        if self.bar is not None:
            self.bar.set_postfix_str(summary, refresh=False)
        elif (due := _LOG_LINES * self.step // self.n_steps) > self.n_lines:
            self.n_lines = due
            print(f"Step {self.step} of {self.n_steps}: {summary}", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()
