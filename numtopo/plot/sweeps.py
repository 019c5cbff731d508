"""A sweep's scores."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from numtopo.plot.axes import axes_or_new, literal

if TYPE_CHECKING:
    from numtopo.sweeps.sweep import SweepResult

_MAX_ROWS = 40


def sweep(result: "SweepResult", ax: Axes | None = None) -> Axes:
    """Draw the scores of the 40 best settings, from the best down, with a dot for each seed.

    Parameters
    ----------
    result : SweepResult
        What ``numtopo.sweep`` returns.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> X, _ = nt.datasets.swiss_roll(100, random_state=0)
    >>> brief = nt.TopologicalAutoencoder(max_epochs=1)
    >>> result = nt.sweep(X, {"batch_size": [32]}, estimator=brief, n_workers=1)
    >>> ax = nt.plot.sweep(result)
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['batch_size=32']
    """
    ax = axes_or_new(ax)
    scores = _scores_by_settings(result)
    names = list(scores)[:_MAX_ROWS]
    for row, name in enumerate(names):
        ax.plot(scores[name], [row] * len(scores[name]), "C0o", alpha=0.7)
    ax.set_yticks(range(len(names)), [literal(name, 80) for name in names], fontsize="small")
    ax.set(xlabel=f"{result.score} on held-out rows", ylim=(len(names) - 0.5, -0.5))
    ax.grid(axis="y", color="0.9")
    return ax


def _scores_by_settings(result: "SweepResult") -> dict[str, list[float]]:
    """The finished trials' scores, with those that differ only in their seed under one name."""
    scores: dict[str, list[float]] = {}
    for trial in result.trials:
        if not trial.scores:
            continue
        settings = [f"{key}={value}" for key, value in trial.settings.items() if key != "random_state"]
        name = ", ".join(settings)
        scores.setdefault(name, []).append(trial.scores[result.score])
    return scores
