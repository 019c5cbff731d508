"""Neural persistence by layer and through training."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from numtopo.plot.axes import axes_or_new, literal, side_legend
from numtopo.runtime.integers import ceil_divide

if TYPE_CHECKING:
    from numtopo.weights.persistence import NeuralPersistence

_AXIS_LABEL = "normalised neural persistence"
_MAX_LAYER_TICKS = 60
_MAX_CHECKPOINT_TICKS = 20
_MAX_LAYERS_IN_LEGEND = 10


def layer_persistence(result: "NeuralPersistence", ax: Axes | None = None) -> Axes:
    """Draw each layer's normalised neural persistence, between its bounds.

    Parameters
    ----------
    result : NeuralPersistence
        What ``neural_persistence`` returns.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> rng = np.random.default_rng(0)
    >>> weights = {"first": rng.normal(size=(8, 6)), "second": rng.normal(size=(6, 4))}
    >>> ax = nt.plot.layer_persistence(nt.neural_persistence(weights))
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['first', 'second']
    """
    ax = axes_or_new(ax)
    rows = range(len(result.names))
    lower, upper = result.normalized_bounds.T
    bounds = ax.hlines(rows, lower, upper, color="0.8", linewidth=3)
    (dots,) = ax.plot(result.normalized, rows, "o", markersize=4)
    mean = ax.axvline(result.mean, color="0.3", linestyle="--", linewidth=1)
    step = ceil_divide(len(rows), _MAX_LAYER_TICKS)
    ax.set_yticks(rows[::step], [literal(name, 50) for name in result.names[::step]], fontsize="small")
    ax.set(xlabel=_AXIS_LABEL, ylim=(len(rows) - 0.5, -0.5))
    side_legend(ax, [dots, bounds, mean], ["layer", "bounds", "mean"])
    return ax


def persistence_curve(
    results: Sequence["NeuralPersistence"], names: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw neural persistence over checkpoints: each layer that all of them have, and the mean of those.

    Parameters
    ----------
    results : sequence of NeuralPersistence
        What ``neural_persistence`` returns for each checkpoint, in their order.
    names : sequence of str, optional
        The checkpoints' names, for the horizontal axis.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> rng = np.random.default_rng(0)
    >>> results = [nt.neural_persistence({"layer": rng.normal(size=(8, 6))}) for _ in range(2)]
    >>> ax = nt.plot.persistence_curve(results, names=["early", "late"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['mean', 'layer']
    """
    from numtopo.weights.common_layers import NOT_COMMON, on_common_layers

    results = on_common_layers(results)
    ax = axes_or_new(ax)
    values = [result.normalized for result in results]
    if len(results[0].names) <= _MAX_LAYERS_IN_LEGEND:
        layer_lines = ax.plot(values, linewidth=1)
        layer_labels = list(results[0].names)
    else:
        grey_lines = ax.plot(values, color="0.8", linewidth=1)
        layer_lines = grey_lines[:1]  # One stands for all in the legend.
        layer_labels = ["layers"]
    (mean_line,) = ax.plot([result.mean for result in results], "ko-", linewidth=2, markersize=4)
    if names is not None:
        step = ceil_divide(len(names), _MAX_CHECKPOINT_TICKS)
        ax.set_xticks(range(0, len(names), step), map(literal, names[::step]), rotation=30, ha="right")
    ax.set(xlabel="checkpoint", ylabel=_AXIS_LABEL)
    is_restricted = any(NOT_COMMON in result.left_out.values() for result in results)
    mean_label = "mean of the common layers" if is_restricted else "mean"
    side_legend(ax, [mean_line, *layer_lines], [mean_label, *layer_labels])
    return ax
