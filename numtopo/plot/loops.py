"""Cycles drawn on a map, and the phases of a loop's rows."""

import itertools
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from numtopo.plot.axes import axes_or_new, literal
from numtopo.plot.colours import as_numbers
from numtopo.plot.embeddings import embedding, scatter
from numtopo.validation import as_floats, as_table, check_same_rows

_TURN = 2 * np.pi
_PHASE_COLOURS = mpl.colormaps["hsv"].with_extremes(bad="0.82")
_QUARTERS = {0: "0", _TURN / 4: "π/2", _TURN / 2: "π", 3 * _TURN / 4: "3π/2", _TURN: "2π"}
_N_BINS = 48
_MAX_CLASSES = 30


def cycle(Z: ArrayLike, loop: Any, labels: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """Draw a map of the data with a cycle over it.

    Parameters
    ----------
    Z : array_like of shape (n, d)
        Any method's map, with a row for each row of the data. Its first two coordinates are drawn.
    loop : Loop or array_like of int
        One of the results of ``find_loops``, or the simplices that ``RipsPersistence.cycle`` gives.
    labels : array_like of shape (n,), optional
        What to colour the points by. By default a ``Loop``'s phase, with grey for the rows that have none.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> square = [[0, 0], [1, 0], [1, 1], [0, 1]]
    >>> ax = nt.plot.cycle(square, nt.rips_persistence(square).cycle(1, 0))
    >>> len(ax.collections[-1].get_segments())
    4
    """
    points = as_floats(as_table(Z, "Z"))
    ends = _edges_of(loop)
    if points.shape[1] < 2 or ends.max(initial=0) >= len(points):
        raise ValueError("Z must have at least two columns, and a row for each row of the data.")
    ax = axes_or_new(ax)
    if labels is None and hasattr(loop, "phase"):
        check_same_rows(len(loop.phase), len(points))
        _scatter_by_phase(points, loop.phase, ax)
    else:
        embedding(points, labels, ax)
    ax.add_collection(LineCollection(list(points[ends, :2]), colors="black", linewidths=1.2, zorder=2))
    return ax


def _edges_of(loop: Any) -> np.ndarray:
    if hasattr(loop, "rows"):
        return np.column_stack([loop.rows, np.roll(loop.rows, -1)])
    simplices = np.asarray(loop)
    if simplices.ndim != 2 or simplices.dtype.kind not in "iu" or simplices.min(initial=0) < 0:
        raise ValueError(
            "loop must be one of the loops from find_loops, or a row of vertices for each simplex."
        )
    if simplices.shape[1] == 1:  # A component's cycle is two vertices.
        simplices = simplices.T
    sides = list(itertools.combinations(range(simplices.shape[1]), 2))
    return np.unique(np.sort(simplices)[:, sides].reshape(-1, 2), axis=0)


def _scatter_by_phase(points: np.ndarray, phase: np.ndarray, ax: Axes) -> None:
    dots, shown = scatter(points, ax)
    dots.set_array(phase[shown])
    dots.set_cmap(_PHASE_COLOURS)
    dots.set_clim(0, _TURN)
    bar = ax.figure.colorbar(dots, ax=ax, label="phase")
    bar.set_ticks(list(_QUARTERS), labels=list(_QUARTERS.values()))


def phases(loop: Any, labels: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """Show how many rows lie at each phase of a loop, or where on it each class lies.

    Parameters
    ----------
    loop : Loop
        One of the results of ``find_loops``.
    labels : array_like of shape (n,), optional
        A class for each row of the data. The 30 largest get a line each, in their order round the loop.
        Many different numbers, such as times, are drawn against the phase.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> X, _ = nt.datasets.circles(400, random_state=0)
    >>> nt.plot.phases(nt.find_loops(X)[0]).get_xlabel()
    'phase'
    """
    if labels is not None and np.shape(labels) != loop.phase.shape:
        raise ValueError(f"There are {len(loop.phase)} rows, and labels of shape {np.shape(labels)}.")
    ax = axes_or_new(ax)
    has_phase = ~np.isnan(loop.phase)
    if labels is None:
        ax.hist(loop.phase[has_phase], _N_BINS, range=(0, _TURN))
        ax.set(ylabel="rows")
    elif (numbers := _as_measurements(labels)) is not None:
        ax.scatter(loop.phase[has_phase], numbers[has_phase], 4, linewidths=0, rasterized=True)
        ax.set(ylabel="label")
    else:
        _classes_round_the_loop(loop.phase[has_phase], np.asarray(labels)[has_phase].astype(str), ax)
    ax.set(xlabel="phase", xlim=(0, _TURN))
    ax.set_xticks(list(_QUARTERS), list(_QUARTERS.values()))
    return ax


def _as_measurements(labels: ArrayLike) -> np.ndarray | None:
    """The labels as numbers, if that is what they are and there are too many different ones for classes."""
    numbers = as_numbers(np.asarray(labels).astype(str))
    is_measurement = numbers is not None and len(np.unique(numbers)) > _MAX_CLASSES
    return numbers if is_measurement else None


def _classes_round_the_loop(phase: np.ndarray, labels: np.ndarray, ax: Axes) -> None:
    names, counts = np.unique(labels, return_counts=True)
    largest = names[np.argsort(-counts, kind="stable")[:_MAX_CLASSES]]
    members = {name: phase[labels == name] for name in largest}
    in_order = sorted(members, key=lambda name: np.angle(np.exp(1j * members[name]).sum()) % _TURN)
    histograms = np.array([np.histogram(members[name], _N_BINS, (0, _TURN))[0] for name in in_order])
    shades = histograms / histograms.max(axis=1, keepdims=True)
    extent = (0, _TURN, len(in_order) - 0.5, -0.5)
    ax.imshow(shades, cmap="Blues", vmin=0, aspect="auto", interpolation="nearest", extent=extent)
    ax.set_yticks(
        range(len(in_order)), [literal(name or "(none)", 25) for name in in_order], fontsize="small"
    )
