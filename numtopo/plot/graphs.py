"""Edges and triangles over points in the plane."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from numpy.typing import ArrayLike

from numtopo.geometry.distances import pairwise_distances
from numtopo.plot.embeddings import embedding
from numtopo.validation import as_floats, as_table, check_number

_MAX_TRIANGLES = 500_000
_EDGE_LAYER = 0.9  # Matplotlib draws the dots at 1, on top.
_TRIANGLE_LAYER = 0.8


def edges(
    Z: ArrayLike,
    pairs: ArrayLike,
    labels: ArrayLike | None = None,
    ax: Axes | None = None,
    color: str = "0.3",
) -> Axes:
    """Draw an embedding with edges over it.

    Parameters
    ----------
    Z : array_like of shape (n, d)
        The points, of which the first two coordinates are drawn.
    pairs : array_like of int
        Rows of ``Z``, two for each edge: a tree's edges, or one dimension's ``pairs`` from
        ``rips_persistence``. An edge with a negative end is left out.
    labels : array_like of shape (n,), optional
        What to colour the points by, as for ``embedding``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    color : str, default "0.3"
        The edges' colour, as Matplotlib names it.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> ax = nt.plot.edges([[0, 0], [1, 0], [0, 1]], [[0, 1], [0, 2]])
    >>> len(ax.collections[-1].get_segments())
    2
    """
    points = as_floats(as_table(Z, "Z"))
    ends = np.reshape(pairs, (-1, 2)).astype(np.int64)
    if points.shape[1] < 2 or ends.max(initial=0) >= len(points):
        raise ValueError("Z must have at least two columns, and a row for each end of an edge.")
    ax = embedding(points, labels, ax)
    has_both_ends = ends.min(axis=1) >= 0
    segments = list(points[ends[has_both_ends], :2])
    ax.add_collection(LineCollection(segments, colors=color, linewidths=0.7, zorder=_EDGE_LAYER))
    return ax


def rips_complex(points: ArrayLike, scale: float, ax: Axes | None = None) -> Axes:
    """Draw the edges and triangles of the Rips complex of points in the plane.

    Parameters
    ----------
    points : array_like of shape (n, 2)
        The vertices.
    scale : float
        The greatest distance at which two points are joined.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> ax = nt.plot.rips_complex([[0, 0], [1, 0], [0, 1], [3, 0]], scale=1.5)
    >>> dots, edges, triangles = ax.collections
    >>> len(edges.get_paths()), len(triangles.get_paths())
    (3, 1)
    """
    plane = as_floats(as_table(points, "points"))
    if plane.shape[1] != 2:
        raise ValueError(f"points must have 2 columns, not {plane.shape[1]}.")
    is_near = pairwise_distances(plane) <= check_number("scale", scale)
    is_joined = np.triu(is_near, 1)  # Each edge once, from its lower row to its higher.
    pairs = np.argwhere(is_joined)
    triangles = []
    for u, v in pairs:
        common_neighbours = np.flatnonzero(is_joined[u] & is_joined[v])
        triangles += [plane[[u, v, w]] for w in common_neighbours]
        if len(triangles) > _MAX_TRIANGLES:
            raise ValueError(f"The complex has over {_MAX_TRIANGLES:,} triangles. Lower the scale.")
    ax = edges(plane, pairs, ax=ax)
    ax.add_collection(PolyCollection(triangles, facecolors="#f5d9a8", linewidths=0, zorder=_TRIANGLE_LAYER))
    ax.set(xlabel="", ylabel="")
    return ax
