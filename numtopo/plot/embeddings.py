"""An embedding, coloured by label."""

import contextlib

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from numtopo.autoencoder.far_rows import find_far_rows
from numtopo.plot.axes import axes_or_new, side_legend
from numtopo.validation import as_floats, as_table

_PAIRED = mpl.colormaps["tab20"](np.arange(20))
_PALETTE = np.vstack([_PAIRED[::2], [[0.1, 0.1, 0.25, 1]], _PAIRED[1::2]])
_OTHERS = (0.8, 0.8, 0.8, 1.0)
_MAX_POINTS = 200_000  # More would only be drawn over each other.
_FAR_RADIUS = 12.0  # In radii of the other points.


def embedding(Z: ArrayLike, labels: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """Scatter the first two coordinates. Classes get a legend, and many numbers a colour bar.

    Points so far out that they would shrink all others to a dot are drawn at the edge, in their direction.
    """
    points, ax = as_floats(as_table(Z, "Z")), axes_or_new(ax)
    if labels is not None and np.shape(labels) != (len(points),):
        raise ValueError(f"There are {len(points)} points, and labels of shape {np.shape(labels)}.")
    rng = np.random.default_rng(0)
    shown = rng.permutation(len(points))[:_MAX_POINTS]  # Shuffled, so that no class lies on top.
    planar = points.shape[1] > 1
    drawn, far = _pulled_in(points[shown, :2])
    x, y = drawn[:, 0], drawn[:, 1] if planar else rng.random(len(shown))
    size = float(np.clip(30_000 / len(shown), 0.5, 25))
    dots = ax.scatter(x, y, size, linewidths=0, rasterized=True)
    if len(far):
        ax.scatter(x[far], y[far], 60, facecolors="none", edgecolors="0.3", linewidths=0.6, rasterized=True)
        note = f"Circled: {len(far):,} far out, drawn nearer"
        ax.text(0.01, 0.01, note, transform=ax.transAxes, fontsize="small", color="0.3")
    ax.set(xlabel="z1", ylabel="z2" if planar else "random spread")
    if planar:
        ax.set_aspect("equal", adjustable="datalim")
    if labels is not None:
        _colour(ax, dots, np.asarray(labels)[shown])
    return ax


def _pulled_in(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points with the far ones moved to just outside the rest, and the places of those."""
    far = find_far_rows(points, None, _FAR_RADIUS, "euclidean", False) if np.isfinite(points).all() else None
    if far is None:
        return points, np.empty(0, int)
    centre = far.boundary.median
    edge = 1.2 * np.linalg.norm(points[far.outermost] - centre, axis=1).max()
    _, vectors = far.boundary.offsets(points[far.rows])
    drawn = points.astype(float)
    drawn[far.rows] = centre + edge * vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return drawn, far.rows


def _colour(ax: Axes, dots: mpl.collections.PathCollection, labels: np.ndarray) -> None:
    names, classes, counts = np.unique(labels.astype(str), return_inverse=True, return_counts=True)
    order = np.arange(len(names))
    with contextlib.suppress(ValueError):
        numbers = np.where(names == "", "nan", names).astype(float)
        order = numbers.argsort()
        if len(names) > len(_PALETTE):
            dots.set_array(numbers[classes])
            dots.set_cmap(mpl.colormaps["viridis"].with_extremes(bad=_OTHERS))
            ax.figure.colorbar(dots, ax=ax)
            return
    listed = order[np.isin(order, np.argsort(-counts, kind="stable")[: len(_PALETTE)])]
    colours = np.tile(_OTHERS, (len(names), 1))
    colours[listed] = _PALETTE[: len(listed)]
    dots.set_facecolor(colours[classes])  # type: ignore[arg-type]
    entries = [(names[k] or "(none)", tuple(colours[k])) for k in listed]
    entries += [("(others)", _OTHERS)] * (len(listed) < len(names))
    handles = [Line2D([], [], marker="o", linestyle="", color=colour) for _, colour in entries]
    side_legend(ax, handles, [name for name, _ in entries])
