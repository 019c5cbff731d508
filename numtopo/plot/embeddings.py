"""An embedding, coloured by label."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from numpy.typing import ArrayLike

from numtopo.autoencoder.far_rows import find_far_rows
from numtopo.plot.axes import axes_or_new
from numtopo.plot.colours import as_column
from numtopo.plot.legends import colour_by_label
from numtopo.validation import as_floats, as_table

_MAX_POINTS = 200_000  # More would only be drawn over each other.
_FAR_RADIUS = 12.0  # In radii of the other points.
_PLAIN_RADIUS = 6.0  # In median distances from the middle.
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
        What to colour by. A few classes get a legend. Up to 200 get a colour each, and their names on the
        map. Many different numbers get a colour bar, unless they are codes such as 0 to 76.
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
    column = None if labels is None else as_column(labels, len(points))
    ax = axes_or_new(ax)
    dots, shown = scatter(points, ax)
    if column is not None:
        colour_by_label(ax, dots, column, shown)
    return ax


def scatter(points: np.ndarray, ax: Axes) -> tuple[PathCollection, np.ndarray]:
    """Draw the points in one colour. Returns their dots, and the row that each dot shows."""
    shown = shuffled_rows(len(points), _MAX_POINTS)
    drawn, far = pulled_in(points[shown, :2])
    x, y = in_the_plane(drawn).T
    if points.shape[1] > 1:
        ax.set(xlabel="z1", ylabel="z2")
        ax.set_aspect("equal", adjustable="datalim")
    else:
        ax.set(xlabel="z1", ylabel="random spread")
    size = float(np.clip(_TOTAL_AREA / len(shown), 0.5, 25))
    dots = ax.scatter(x, y, size, linewidths=0, rasterized=True)
    if len(far):
        _circle_far_points(ax, x[far], y[far])
    return dots, shown


def shuffled_rows(n_rows: int, limit: int) -> np.ndarray:
    """At most ``limit`` rows, in a random order so that no class lies on top."""
    return np.random.default_rng(0).choice(n_rows, min(n_rows, limit), replace=False)


def in_the_plane(points: np.ndarray) -> np.ndarray:
    """The first two coordinates. A single one gets a random second."""
    if points.shape[1] > 1:
        return points[:, :2]
    return np.column_stack([points, np.random.default_rng(1).random(len(points), points.dtype)])


def pulled_in(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points with the far ones moved to just outside the rest, and the places of those."""
    far = None
    if np.isfinite(points).all() and not _fill_the_picture(points):
        far = find_far_rows(points, None, _FAR_RADIUS, "euclidean", False)
    if far is None:
        return points, np.empty(0, int)
    centre = far.boundary.median
    edge = _FAR_MARGIN * np.linalg.norm(points[far.outermost] - centre, axis=1).max()
    _, vectors = far.boundary.offsets(points[far.rows])
    drawn = points.astype(float)
    drawn[far.rows] = centre + edge * vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return drawn, far.rows


def _fill_the_picture(points: np.ndarray) -> bool:
    """Whether half of the points reach well out from the middle, as in most maps, which then load no kernel."""
    distances = np.hypot.reduce(abs(points - np.median(points, axis=0)), axis=1)
    return bool(distances.max() <= _PLAIN_RADIUS * np.median(distances))


def _circle_far_points(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    ax.scatter(x, y, 60, facecolors="none", edgecolors="0.3", linewidths=0.6, rasterized=True)
    note = f"Circled: {len(x):,} far out, drawn nearer"
    ax.text(0.01, 0.01, note, transform=ax.transAxes, fontsize="small", color="0.3")
