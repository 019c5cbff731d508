"""An embedding, coloured by label."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from numpy.typing import ArrayLike

from numtopo.autoencoder.far_rows import find_far_rows
from numtopo.plot.axes import axes_or_new
from numtopo.plot.colours import colour_by_label
from numtopo.validation import as_floats, as_table

_MAX_POINTS = 200_000  # More would only be drawn over each other.
_FAR_RADIUS = 12.0  # In radii of the other points.
_FAR_MARGIN = 1.2  # Far points are drawn this many times as far out as the outermost other.
_TOTAL_AREA = 30_000  # Of all dots, in square points.


def embedding(Z: ArrayLike, labels: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """Scatter the first two coordinates of an embedding.

    Points so far out that they would shrink all others to a dot are drawn at the edge, in their direction.

    Parameters
    ----------
    Z : array_like of shape (n, d)
        The points. A single coordinate is spread out at random along the vertical axis.
    labels : array_like of shape (n,), optional
        What to colour by. Classes get a legend, and many different numbers a colour bar.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> Z, labels = nt.datasets.circles(100, random_state=0)
    >>> ax = nt.plot.embedding(Z, labels)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['0', '1']
    """
    points = as_floats(as_table(Z, "Z"))
    if labels is not None and np.shape(labels) != (len(points),):
        raise ValueError(f"There are {len(points)} points, and labels of shape {np.shape(labels)}.")
    ax = axes_or_new(ax)
    dots, shown = scatter(points, ax)
    if labels is not None:
        colour_by_label(ax, dots, np.asarray(labels)[shown])
    return ax


def scatter(points: np.ndarray, ax: Axes) -> tuple[PathCollection, np.ndarray]:
    """Draw the points in one colour. Returns their dots, and the row that each dot shows."""
    rng = np.random.default_rng(0)
    shown = rng.permutation(len(points))[:_MAX_POINTS]  # Shuffled, so that no class lies on top.
    drawn, far = _pulled_in(points[shown, :2])
    x = drawn[:, 0]
    if points.shape[1] > 1:
        y = drawn[:, 1]
        ax.set(xlabel="z1", ylabel="z2")
        ax.set_aspect("equal", adjustable="datalim")
    else:
        y = rng.random(len(shown))
        ax.set(xlabel="z1", ylabel="random spread")
    size = float(np.clip(_TOTAL_AREA / len(shown), 0.5, 25))
    dots = ax.scatter(x, y, size, linewidths=0, rasterized=True)
    if len(far):
        _circle_far_points(ax, x[far], y[far])
    return dots, shown


def _pulled_in(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points with the far ones moved to just outside the rest, and the places of those."""
    far = None
    if np.isfinite(points).all():
        far = find_far_rows(points, None, _FAR_RADIUS, "euclidean", False)
    if far is None:
        return points, np.empty(0, int)
    centre = far.boundary.median
    edge = _FAR_MARGIN * np.linalg.norm(points[far.outermost] - centre, axis=1).max()
    _, vectors = far.boundary.offsets(points[far.rows])
    drawn = points.astype(float)
    drawn[far.rows] = centre + edge * vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return drawn, far.rows


def _circle_far_points(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    ax.scatter(x, y, 60, facecolors="none", edgecolors="0.3", linewidths=0.6, rasterized=True)
    note = f"Circled: {len(x):,} far out, drawn nearer"
    ax.text(0.01, 0.01, note, transform=ax.transAxes, fontsize="small", color="0.3")
