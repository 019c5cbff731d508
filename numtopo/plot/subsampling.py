"""How far subsamples lie from their data."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from numtopo.plot.axes import axes_or_new, side_legend

if TYPE_CHECKING:
    from numtopo.homology.subsampling import SubsamplingStability


def stability(result: "SubsamplingStability", ax: Axes | None = None) -> Axes:
    """Draw the measured distances against the batch size, with their range, beside the bounds.

    Parameters
    ----------
    result : SubsamplingStability
        What ``subsampling_stability`` returns.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> X, _ = nt.datasets.circles(100, random_state=0)
    >>> ax = nt.plot.stability(nt.subsampling_stability(X, [10, 50], n_repeats=2))
    >>> ax.get_xlabel()
    'batch size'
    """
    ax = axes_or_new(ax)
    order = result.batch_sizes.argsort()
    sizes = result.batch_sizes[order]
    curves = {
        "Hausdorff, measured": (result.hausdorff, "C0", "o-"),
        "expected if independent": (result.expected_hausdorff, "C0", "--"),
        "bound on the expectation": (result.hausdorff_bounds[:, 0], "C0", ":"),
        "bottleneck, measured": (result.bottleneck, "C1", "o-"),
        "its bound, 2 × Hausdorff": (result.bottleneck_bound.mean(axis=1), "C1", ":"),
    }
    lines = []
    for values, colour, style in curves.values():
        by_size = values[order].reshape(len(sizes), -1)  # One column, or one for each subsample.
        lines += ax.plot(sizes, by_size.mean(axis=1), style, color=colour, markersize=4)
        ax.fill_between(sizes, by_size.min(axis=1), by_size.max(axis=1), color=colour, alpha=0.2, linewidth=0)
    ax.set(xscale="log", xlabel="batch size", ylabel="distance to the whole data", ylim=(0, None))
    side_legend(ax, lines, list(curves))
    return ax
