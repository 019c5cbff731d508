"""A sweep's scores."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from numtopo.plot.axes import axes_or_new, literal

if TYPE_CHECKING:
    from numtopo.sweeps.sweep import SweepResult

_MAX_ROWS = 40


def sweep(result: "SweepResult", ax: Axes | None = None) -> Axes:
    """The scores of the 40 best settings, from the best down, with a dot for each seed."""
    ax = axes_or_new(ax)
    rows: dict[str, list[float]] = {}
    for trial in result.trials:
        if trial.scores:
            name = ", ".join(
                f"{key}={value}" for key, value in trial.settings.items() if key != "random_state"
            )
            rows.setdefault(name, []).append(trial.scores[result.score])
    names = list(rows)[:_MAX_ROWS]
    for row, name in enumerate(names):
        ax.plot(rows[name], [row] * len(rows[name]), "C0o", alpha=0.7)
    ax.set_yticks(range(len(names)), [literal(name, 80) for name in names], fontsize="small")
    ax.set(xlabel=f"{result.score} on held-out rows", ylim=(len(names) - 0.5, -0.5))
    ax.grid(axis="y", color="0.9")
    return ax
