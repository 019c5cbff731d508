"""Edges and triangles over points in the plane."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from numpy.typing import ArrayLike

from numtopo.geometry.distances import pairwise_distances
from numtopo.plot.embeddings import embedding
from numtopo.validation import as_floats, as_table, check_number

_MAX_TRIANGLES = 500_000


def edges(
    Z: ArrayLike,
    pairs: ArrayLike,
    labels: ArrayLike | None = None,
    ax: Axes | None = None,
    color: str = "0.3",
) -> Axes:
    """An embedding with edges over it: a tree's, or the critical ones in a ``pairs`` of ``rips_persistence``."""
    ax, points = embedding(Z, labels, ax), as_floats(as_table(Z, "Z"))
    ends = np.reshape(pairs, (-1, 2)).astype(np.int64)
    if points.shape[1] < 2 or ends.max(initial=0) >= len(points):
        raise ValueError("Z must have at least two columns, and a row for each end of an edge.")
    ax.add_collection(
        LineCollection(
            list(points[ends[ends.min(axis=1) >= 0], :2]), colors=color, linewidths=0.7, zorder=0.9
        )
    )
    return ax


def rips_complex(points: ArrayLike, scale: float, ax: Axes | None = None) -> Axes:
    """The edges and triangles of the Rips complex of plane points at a scale."""
    plane = as_floats(as_table(points, "points"))
    if plane.shape[1] != 2:
        raise ValueError(f"points must have 2 columns, not {plane.shape[1]}.")
    joined = np.triu(pairwise_distances(plane) <= check_number("scale", scale), 1)
    pairs, triangles = np.argwhere(joined), []
    for u, v in pairs:
        triangles += [plane[[u, v, w]] for w in np.flatnonzero(joined[u] & joined[v])]
        if len(triangles) > _MAX_TRIANGLES:
            raise ValueError(f"The complex has over {_MAX_TRIANGLES:,} triangles. Lower the scale.")
    ax = edges(plane, pairs, ax=ax)
    ax.add_collection(PolyCollection(triangles, facecolors="#f5d9a8", linewidths=0, zorder=0.8))
    ax.set(xlabel="", ylabel="")
    return ax
