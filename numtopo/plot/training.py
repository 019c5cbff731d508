"""Training curves."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from numtopo.plot.axes import axes_or_new, side_legend

_SHARES = {"shared_edges": "0.4", "neural_persistence": "tab:purple"}


def history(curves: Mapping[str, Sequence[float]], ax: Axes | None = None) -> Axes:
    """Plot a model's ``history_``: losses on a log scale, and shares between 0 and 1 on a second axis."""
    ax = axes_or_new(ax)
    share = ax.twinx()
    ax.set(xlabel="epoch", ylabel="loss", yscale="log")
    share.set(ylabel="share (dashed)", ylim=(0, 1))
    lines = []
    for name, values in curves.items():
        epochs, marker = range(1, len(values) + 1), "." if len(values) < 20 else ""
        if name in _SHARES:
            lines += share.plot(epochs, values, color=_SHARES[name], linestyle="--", marker=marker)
        else:
            lines += ax.plot(epochs, values, marker=marker)
    side_legend(ax, lines, list(curves), borderaxespad=4)
    return ax
