"""Training curves."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from numtopo.plot.axes import axes_or_new, side_legend

_SHARE_COLOURS = {"shared_edges": "0.4", "neural_persistence": "tab:purple"}  # All other curves are losses.
_MIN_UNMARKED_EPOCHS = 20


def history(curves: Mapping[str, Sequence[float]], ax: Axes | None = None) -> Axes:
    """Draw training curves: losses on a log scale, and shares between 0 and 1 on a second axis.

    Parameters
    ----------
    curves : mapping of str to sequence of float
        A value for each epoch under each name, as in a fitted model's ``history_``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> ax = nt.plot.history({"loss": [3.0, 1.0, 0.5], "shared_edges": [0.1, 0.4, 0.6]})
    >>> ax.get_yscale()
    'log'
    """
    ax = axes_or_new(ax)
    ax.set(xlabel="epoch", ylabel="loss", yscale="log")
    share_ax = ax.twinx()
    share_ax.set(ylabel="share (dashed)", ylim=(0, 1))
    lines = []
    for name, values in curves.items():
        epochs = range(1, len(values) + 1)
        marker = "." if len(values) < _MIN_UNMARKED_EPOCHS else ""
        if name in _SHARE_COLOURS:
            lines += share_ax.plot(epochs, values, color=_SHARE_COLOURS[name], linestyle="--", marker=marker)
        else:
            lines += ax.plot(epochs, values, marker=marker)
    side_legend(ax, lines, list(curves), borderaxespad=4)
    return ax
