"""Neural persistence by layer and through training."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from numtopo.plot.axes import axes_or_new, literal, side_legend

if TYPE_CHECKING:
    from numtopo.weights.persistence import NeuralPersistence

_AXIS = "normalised neural persistence"
_MAX_TICKS, _MAX_LEGEND = 60, 10


def layer_persistence(result: "NeuralPersistence", ax: Axes | None = None) -> Axes:
    """Each layer's normalised value, between its bounds."""
    ax, rows = axes_or_new(ax), range(len(result.names))
    bounds = ax.hlines(rows, *result.normalized_bounds.T, color="0.8", linewidth=3)
    dots = ax.plot(result.normalized, rows, "o", markersize=4)
    mean = ax.axvline(result.mean, color="0.3", linestyle="--", linewidth=1)
    step = -(-len(rows) // _MAX_TICKS)
    ax.set_yticks(rows[::step], [literal(name, 50) for name in result.names[::step]], fontsize="small")
    ax.set(xlabel=_AXIS, ylim=(len(rows) - 0.5, -0.5))
    side_legend(ax, [*dots, bounds, mean], ["layer", "bounds", "mean"])
    return ax


def persistence_curve(
    results: Sequence["NeuralPersistence"], names: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Each layer that all checkpoints have, and the mean of those, over checkpoints called ``names``."""
    from numtopo.weights.comparison import NOT_COMMON, on_common_layers

    results = on_common_layers(results)
    ax = axes_or_new(ax)
    common = results[0].names
    few = len(common) <= _MAX_LEGEND
    lines = ax.plot([result.normalized for result in results], color=None if few else "0.8", linewidth=1)
    mean = ax.plot([result.mean for result in results], "ko-", linewidth=2, markersize=4)
    if names is not None:
        step = -(-len(names) // 20)
        ax.set_xticks(range(0, len(names), step), map(literal, names[::step]), rotation=30, ha="right")
    ax.set(xlabel="checkpoint", ylabel=_AXIS)
    is_restricted = any(NOT_COMMON in result.left_out.values() for result in results)
    label = "mean of the common layers" if is_restricted else "mean"
    side_legend(ax, mean + (lines if few else lines[:1]), [label, *(common if few else ["layers"])])
    return ax
