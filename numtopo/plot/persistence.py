"""Diagrams, barcodes, Betti curves and subsampling."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from numtopo.homology.diagrams.bars import as_diagrams, count_alive
from numtopo.plot.axes import axes_or_new, side_legend

if TYPE_CHECKING:
    from numtopo.homology.subsampling import SubsamplingStability

_MAX_BARS = 40


class _Bars:
    """Diagrams by dimension, and the scales ``bottom`` and ``top`` at which infinite ends are drawn."""

    def __init__(self, result: Any) -> None:
        self.diagrams = as_diagrams(result, "result")
        self.threshold = getattr(result, "threshold", np.inf)
        ends = np.concatenate([np.empty((0, 2)), *self.diagrams.values()])
        finite = ends[np.isfinite(ends)]
        low = float(finite.min(initial=0))
        high = self.threshold if self.threshold < np.inf else float(finite.max(initial=0))
        margin = 0.1 * (high - low) or 1
        self.bottom = low - margin if (ends == -np.inf).any() else low
        self.top = high + margin

    def clipped(self, bars: np.ndarray) -> np.ndarray:
        """The births and the deaths, as they are drawn."""
        return np.clip(bars, self.bottom, self.top).T


def _label(symbol: str, dim: int | None) -> str:
    return "bars" if dim is None else f"{symbol}{dim}"


def diagram(result: Any, ax: Axes | None = None) -> Axes:
    """Each bar as a point (birth, death). Those that never die lie on the dotted line.

    ``result`` comes from ``rips_persistence``, or is an array with a row (birth, death) for each bar, or a list
    of such arrays by dimension.
    """
    given = _Bars(result)
    ax = axes_or_new(ax)
    ax.plot([given.bottom, given.top], [given.bottom, given.top], color="0.5", linewidth=0.8)
    ax.axhline(given.top, color="0.5", linewidth=0.8, linestyle=":")
    for dim, bars in given.diagrams.items():
        births, deaths = given.clipped(bars)
        ax.scatter(births, deaths, 12, color=f"C{dim or 0}", alpha=0.7, linewidths=0, label=_label("H", dim))
    ax.set(xlabel="birth", ylabel="death", aspect="equal")
    ax.legend(loc="lower right")
    return ax


def barcode(result: Any, ax: Axes | None = None) -> Axes:
    """The 40 longest bars of each dimension. Those that never die end in an arrow.

    ``result`` is as for ``diagram``.
    """
    given = _Bars(result)
    ax = axes_or_new(ax)
    first = 0
    ticks = {}
    for dim, bars in given.diagrams.items():
        shown = bars[np.sort(np.argsort(bars[:, 0] - bars[:, 1])[:_MAX_BARS])]
        rows = first + np.arange(len(shown))
        color = f"C{dim or 0}"
        ax.hlines(rows, *given.clipped(shown), color=color)
        endless = rows[np.isinf(shown[:, 1])]
        ax.plot(np.full(len(endless), given.top), endless, f"{color}>", markersize=4)
        ticks[first + len(shown) / 2] = f"{_label('H', dim)}\n{len(shown)} of {len(bars)}"
        first += len(shown) + 4
    ax.set_yticks(list(ticks), list(ticks.values()))
    ax.set(xlabel="scale", ylim=(first - 2, -2))
    return ax


def betti_curves(result: Any, ax: Axes | None = None) -> Axes:
    """The Betti numbers against the scale. ``result`` is as for ``diagram``."""
    given = _Bars(result)
    ax = axes_or_new(ax)
    scales = np.linspace(given.bottom, min(given.threshold, given.top), 1000)
    for dim, bars in given.diagrams.items():
        ax.step(scales, count_alive(bars, scales), where="post", color=f"C{dim or 0}", label=_label("β", dim))
    ax.set_yscale("symlog", linthresh=1)
    ax.set(xlabel="scale", ylabel="Betti number", ylim=(-0.1, None))
    ax.legend(loc="upper right")
    return ax


def stability(result: "SubsamplingStability", ax: Axes | None = None) -> Axes:
    """The measured distances, with their range, beside the bounds."""
    ax, order = axes_or_new(ax), result.batch_sizes.argsort()
    sizes = result.batch_sizes[order]
    curves = {
        "Hausdorff, measured": ("C0o-", result.hausdorff),
        "expected if independent": ("C0--", result.expected_hausdorff[:, None]),
        "bound on the expectation": ("C0:", result.hausdorff_bounds[:, :1]),
        "bottleneck, measured": ("C1o-", result.bottleneck),
        "its bound, 2 × Hausdorff": ("C1:", result.bottleneck_bound.mean(axis=1, keepdims=True)),
    }
    lines = []
    for style, values in curves.values():
        lines += ax.plot(sizes, values[order].mean(axis=1), style, markersize=4)
        ax.fill_between(
            sizes,
            values[order].min(axis=1),
            values[order].max(axis=1),
            color=style[:2],
            alpha=0.2,
            linewidth=0,
        )
    ax.set(xscale="log", xlabel="batch size", ylabel="distance to the whole data", ylim=(0, None))
    side_legend(ax, lines, list(curves))
    return ax
