"""A map with what its audit found."""

from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from numtopo.plot.axes import axes_or_new
from numtopo.plot.embeddings import in_the_plane, pulled_in, scatter
from numtopo.plot.pages.findings import check_audit
from numtopo.quality.audit.results import COLLAPSED, CROSSED, KEPT, TORN, Audit, no_pairs
from numtopo.quality.audit.rings import sides
from numtopo.validation import as_floats, as_table

_ERROR_COLOURS = LinearSegmentedColormap.from_list(
    "errors", ["0.8", *mpl.colormaps["magma"]([0.8, 0.45, 0.1])]
)
_RANDOM_ERROR = 0.5  # That of a row placed at random, which gets the last colour.


class _Style(NamedTuple):
    colour: str
    width: float
    dashes: str = "solid"


_LOOP_STYLES = {
    KEPT: _Style("#009e73", 1.4),
    TORN: _Style("#0072b2", 1.0),
    CROSSED: _Style("#7b3294", 1.0),
    COLLAPSED: _Style("#8c6d31", 1.0),
}
_FALSE_RING = _Style("black", 1.2, "dotted")
_STRETCHED = _Style("0.45", 0.5, "dashed")
_TEAR = _Style("#e41a1c", 2.2)


def audit(Z: ArrayLike, report: Audit, ax: Axes | None = None) -> Axes:
    """Draw a map coloured by its rows' errors, with its loops, tears, crossings, false rings and stretched edges.

    Parameters
    ----------
    Z : array_like of shape (n, d)
        The map that was audited. Its first two coordinates are drawn.
    report : Audit
        The result of ``numtopo.audit``.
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
    >>> ax = nt.plot.audit(X, nt.audit(X, X))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['kept loop']
    """
    points = as_floats(as_table(Z, "Z"))
    check_audit(report, len(points))
    ax = axes_or_new(ax)
    dots, shown = scatter(points, ax)
    dots.set(array=report.row_errors[shown], cmap=_ERROR_COLOURS, clim=(0, _RANDOM_ERROR))
    ax.figure.colorbar(dots, ax=ax, label="row error", extend="max")

    places = in_the_plane(pulled_in(points[:, :2])[0])
    places[shown] = dots.get_offsets()
    handles: list[Any] = []
    for name, style, pairs in _lines_of(report):
        if len(pairs):
            lines = LineCollection(
                list(places[pairs]),
                colors=style.colour,
                linewidths=style.width,
                linestyles=style.dashes,
                label=name,
            )
            handles.append(ax.add_collection(lines))
    crossings = _all_pairs([loop.crossings for loop in report.loops])
    if len(crossings):
        x, y = places[crossings].mean(axis=1).T
        handles.append(ax.scatter(x, y, 70, _TEAR.colour, marker="x", zorder=3, label="crossing"))
    if handles:
        below = (0.5, -0.1)
        ax.legend(
            handles=handles,
            loc="upper center",
            bbox_to_anchor=below,
            ncols=3,
            frameon=False,
            fontsize="small",
        )
    return ax


def _lines_of(report: Audit) -> list[tuple[str, _Style, np.ndarray]]:
    """Each kind of line, from the lowest to the uppermost, with its pairs of rows."""
    lines = [("stretched edge", _STRETCHED, report.stretched_edges)]
    for verdict, style in _LOOP_STYLES.items():
        cycles = [sides(loop.rows) for loop in report.loops if loop.verdict == verdict]
        lines.append((f"{verdict} loop", style, _all_pairs(cycles)))
    lines.append(("false ring", _FALSE_RING, _all_pairs([sides(loop.rows) for loop in report.false_loops])))
    lines.append(("tear", _TEAR, _all_pairs([loop.tears for loop in report.loops])))
    return lines


def _all_pairs(parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([no_pairs(), *parts])
