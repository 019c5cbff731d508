"""Diagrams, barcodes and Betti curves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from numtopo.homology.diagrams.bars import as_diagrams, count_alive
from numtopo.homology.diagrams.significance import USUAL_LEVEL, loop_p_values
from numtopo.plot.axes import axes_or_new

_MAX_BARS = 40
_ROWS_BETWEEN_DIMENSIONS = 4
_N_SCALES = 1000


class _Bars:
    """Diagrams by dimension, and the scales ``bottom`` and ``top`` at which infinite ends are drawn."""

    def __init__(self, result: Any) -> None:
        self.diagrams = as_diagrams(result, "result")
        self.threshold = getattr(result, "threshold", np.inf)
        ends = np.concatenate([np.empty((0, 2)), *self.diagrams.values()])
        finite = ends[np.isfinite(ends)]
        low = float(finite.min(initial=0))
        high = self.threshold if self.threshold < np.inf else float(finite.max(initial=0))
        margin = 0.1 * (high - low) if high != low else 1
        has_infinite_birth = (ends == -np.inf).any()
        self.bottom = low - margin if has_infinite_birth else low
        self.top = high + margin

    def clipped(self, bars: np.ndarray) -> np.ndarray:
        """The births and the deaths, as they are drawn."""
        return np.clip(bars, self.bottom, self.top).T


def _label(symbol: str, dim: int | None) -> str:
    """A lone diagram has no known dimension."""
    return "bars" if dim is None else f"{symbol}{dim}"


def _colour(dim: int | None) -> str:
    return "C0" if dim is None else f"C{dim}"


def diagram(result: Any, ax: Axes | None = None) -> Axes:
    """Draw each bar as a point (birth, death). Those that never die lie on the dotted line.

    Loops that the diagram shows to be significant at 5% are circled. ``find_loops`` also sees through noise.

    Parameters
    ----------
    result : RipsPersistence, array_like of shape (k, 2), or list of those arrays
        What ``rips_persistence`` returns, one diagram with a row (birth, death) for each bar, or a
        diagram for each dimension.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> square = nt.rips_persistence([[0, 0], [1, 0], [1, 1], [0, 1]])
    >>> ax = nt.plot.diagram(square)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['H0', 'H1']
    """
    given = _Bars(result)
    ax = axes_or_new(ax)
    diagonal = [given.bottom, given.top]
    ax.plot(diagonal, diagonal, color="0.5", linewidth=0.8)
    ax.axhline(given.top, color="0.5", linewidth=0.8, linestyle=":")
    for dim, bars in given.diagrams.items():
        births, deaths = given.clipped(bars)
        ax.scatter(births, deaths, 12, color=_colour(dim), alpha=0.7, linewidths=0, label=_label("H", dim))
    if 1 in given.diagrams:
        p_values = result.p_values() if hasattr(result, "p_values") else loop_p_values(given.diagrams[1])
        _circle_significant_loops(ax, given, p_values)
    ax.set(xlabel="birth", ylabel="death", aspect="equal")
    ax.legend(loc="lower right")
    return ax


def _circle_significant_loops(ax: Axes, given: _Bars, p_values: np.ndarray) -> None:
    significant = given.diagrams[1][p_values <= USUAL_LEVEL]
    if len(significant):
        births, deaths = given.clipped(significant)
        label = f"p ≤ {USUAL_LEVEL}"
        ax.scatter(births, deaths, 110, facecolors="none", edgecolors="black", linewidths=1, label=label)


def barcode(result: Any, ax: Axes | None = None) -> Axes:
    """Draw the 40 longest bars of each dimension. Those that never die end in an arrow.

    Parameters
    ----------
    result : RipsPersistence, array_like of shape (k, 2), or list of those arrays
        What ``rips_persistence`` returns, one diagram with a row (birth, death) for each bar, or a
        diagram for each dimension.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> square = nt.rips_persistence([[0, 0], [1, 0], [1, 1], [0, 1]])
    >>> ax = nt.plot.barcode(square)
    >>> ax.get_xlabel()
    'scale'
    """
    given = _Bars(result)
    ax = axes_or_new(ax)
    first_row = 0
    ticks = {}
    for dim, bars in given.diagrams.items():
        shown = _longest_in_their_order(bars)
        rows = first_row + np.arange(len(shown))
        births, deaths = given.clipped(shown)
        ax.hlines(rows, births, deaths, color=_colour(dim))
        endless = rows[np.isinf(shown[:, 1])]
        ax.plot(np.full(len(endless), given.top), endless, ">", color=_colour(dim), markersize=4)
        middle_row = first_row + len(shown) / 2
        ticks[middle_row] = f"{_label('H', dim)}\n{len(shown)} of {len(bars)}"
        first_row += len(shown) + _ROWS_BETWEEN_DIMENSIONS
    ax.set_yticks(list(ticks), list(ticks.values()))
    ax.set(xlabel="scale", ylim=(first_row - 2, -2))
    return ax


def _longest_in_their_order(bars: np.ndarray) -> np.ndarray:
    births, deaths = bars.T
    longest_first = np.argsort(births - deaths)
    return bars[np.sort(longest_first[:_MAX_BARS])]


def betti_curves(result: Any, ax: Axes | None = None) -> Axes:
    """Draw each dimension's Betti number, the number of bars that are alive, against the scale.

    Parameters
    ----------
    result : RipsPersistence, array_like of shape (k, 2), or list of those arrays
        What ``rips_persistence`` returns, one diagram with a row (birth, death) for each bar, or a
        diagram for each dimension.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numtopo as nt
    >>> square = nt.rips_persistence([[0, 0], [1, 0], [1, 1], [0, 1]])
    >>> ax = nt.plot.betti_curves(square)
    >>> [int(line.get_ydata().max()) for line in ax.lines]
    [4, 1]
    """
    given = _Bars(result)
    ax = axes_or_new(ax)
    scales = np.linspace(given.bottom, min(given.threshold, given.top), _N_SCALES)
    for dim, bars in given.diagrams.items():
        ax.step(scales, count_alive(bars, scales), where="post", color=_colour(dim), label=_label("β", dim))
    ax.set_yscale("symlog", linthresh=1)
    ax.set(xlabel="scale", ylabel="Betti number", ylim=(-0.1, None))
    ax.legend(loc="upper right")
    return ax
