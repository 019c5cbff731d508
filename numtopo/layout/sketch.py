"""A first layout that gets the large scale right. Forces improve a layout, but never untangle it."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from numtopo.geometry.classical_scaling import landmark_axes
from numtopo.geometry.distances import pairwise_distances
from numtopo.geometry.neighbors.exact import nearest_among
from numtopo.geometry.neighbors.lists_cpu import Neighbors
from numtopo.geometry.space import as_space
from numtopo.runtime.blas import serial_blas

_JUDGED_ROWS = 400
_PATH_PIVOTS = 48
_PATH_NEIGHBORS = 10
_UNROLLED_STRESS = 0.06
_UNROLLED_SHARE = 0.8


class Sketch(NamedTuple):
    """Places for all rows, and the distances that the finished layout should have. Both are in radii."""

    places: np.ndarray  # (n, components)
    pivots: np.ndarray  # The numbers of some rows.
    distances: np.ndarray  # (n, pivots)


def flat_sketch(distances: np.ndarray, pivots: np.ndarray, n_components: int) -> Sketch:
    """Classical scaling from all rows' ``distances`` to the ``pivots``. For Euclidean rows it is a projection.

    The pivots give every row coordinates, whose principal axes depend little on which rows the pivots are.
    """
    squares = np.square(distances)
    pivot_axes = landmark_axes(squares[pivots]).astype(np.float32)
    squares -= squares.mean(axis=0)
    with serial_blas():
        coordinates = squares @ pivot_axes
        axes = np.linalg.eigh(coordinates.T @ coordinates).eigenvectors[:, ::-1][:, :n_components]
        leading = coordinates @ axes
    leading *= np.where((leading**3).sum(axis=0) < 0, -1, 1)  # An axis has no sign of its own.
    places = np.zeros((len(distances), n_components), np.float32)
    places[:, : leading.shape[1]] = leading
    return Sketch(places, pivots, distances)


def unrolled_sketch(flat: Sketch, neighbors: Neighbors, unit: float) -> Sketch | None:
    """The sketch of Isomap (Tenenbaum, de Silva and Langford, 2000), if the data is a sheet that unrolls.

    The ``neighbors``' distances are in radii once they are divided by ``unit``.
    """
    n_components = flat.places.shape[1]
    pivots = flat.pivots[:_PATH_PIVOTS]
    direct = flat.distances[:, :_PATH_PIVOTS]
    along = _path_lengths(neighbors, pivots, unit)
    along = np.where(np.isfinite(along), along, direct)
    unrolled = flat_sketch(along, pivots, n_components)
    if _stress(unrolled) > _UNROLLED_STRESS:
        return None
    # Part of the way back to the direct distances bends the sheet in the plane, and does not twist it.
    return unrolled._replace(distances=along**_UNROLLED_SHARE * direct ** (1 - _UNROLLED_SHARE))


def recall(places: np.ndarray, neighbors: Neighbors, shuffled: np.ndarray) -> float:
    """The share of the data's neighbours that are neighbours among the ``places``, on a sample of the rows."""
    judged = shuffled[:_JUDGED_ROWS]
    space = as_space(places, "euclidean")
    in_data = neighbors.rows[judged]
    in_places = nearest_among(space.take(judged), space, in_data.shape[1] + 1).rows
    return float((in_data[:, :, None] == in_places[:, None, :]).any(axis=2).mean())


def local_dimension(distances: np.ndarray) -> float:
    """The estimate of Levina and Bickel (2004), from how fast each row's neighbours get further away."""
    nearer = distances[:, :-1]
    with np.errstate(all="ignore"):
        growth = np.log(distances[:, -1:] / nearer)[nearer > 0]
    return 1 / growth.mean() if growth.any() else np.inf


def _path_lengths(neighbors: Neighbors, pivots: np.ndarray, unit: float) -> np.ndarray:
    """Every row's distances to the pivots through the graph, which are infinite where no path leads."""
    from scipy.sparse.csgraph import dijkstra

    rows = neighbors.rows[:, :_PATH_NEIGHBORS]
    n_rows, k = rows.shape
    lengths = neighbors.distances[:, :k].ravel() / np.float64(unit)
    graph = csr_array((lengths, rows.ravel(), k * np.arange(n_rows + 1)), (n_rows, n_rows))
    return np.ascontiguousarray(dijkstra(graph, directed=False, indices=pivots).T, np.float32)


def worst_error(sketch: Sketch) -> float:
    """The root mean square error of the distances of the row that the sketch places worst."""
    return float(np.sqrt(np.square(_errors(sketch)).mean(axis=1).max()))


def _stress(sketch: Sketch) -> float:
    """The error of the sketch's distances, relative to their size."""
    return float(np.sqrt(np.square(_errors(sketch)).sum() / np.square(sketch.distances).sum()))


def _errors(sketch: Sketch) -> np.ndarray:
    return pairwise_distances(sketch.places, sketch.places[sketch.pivots]) - sketch.distances
