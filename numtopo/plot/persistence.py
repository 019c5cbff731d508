"""Diagrams, barcodes, Betti curves and subsampling."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from numtopo.plot.axes import axes_or_new, side_legend

if TYPE_CHECKING:
    from numtopo.topology.rips import RipsPersistence
    from numtopo.topology.subsampling import SubsamplingStability

_MAX_BARS = 40


def _beyond(result: "RipsPersistence") -> float:
    """The scale at which infinity is drawn."""
    ends = np.concatenate(result.diagrams).ravel()
    return 1.1 * (result.threshold if result.threshold < np.inf else ends[np.isfinite(ends)].max()) or 1


def diagram(result: "RipsPersistence", ax: Axes | None = None) -> Axes:
    """Each bar as a point (birth, death). Those that never die lie on the dotted line."""
    ax, top = axes_or_new(ax), _beyond(result)
    ax.plot([0, top], [0, top], color="0.5", linewidth=0.8)
    ax.axhline(top, color="0.5", linewidth=0.8, linestyle=":")
    for dim, bars in enumerate(result.diagrams):
        births, deaths = np.minimum(bars, top).T
        ax.scatter(births, deaths, 12, color=f"C{dim}", alpha=0.7, linewidths=0, label=f"H{dim}")
    ax.set(xlabel="birth", ylabel="death", aspect="equal")
    ax.legend(loc="lower right")
    return ax


def barcode(result: "RipsPersistence", ax: Axes | None = None) -> Axes:
    """The 40 longest bars of each dimension. Those that never die end in an arrow."""
    ax, top, first = axes_or_new(ax), _beyond(result), 0
    ticks = {}
    for dim, bars in enumerate(result.diagrams):
        shown = bars[np.sort(np.argsort(bars[:, 0] - bars[:, 1])[:_MAX_BARS])]
        rows = first + np.arange(len(shown))
        ax.hlines(rows, *np.minimum(shown, top).T, color=f"C{dim}")
        endless = rows[np.isinf(shown[:, 1])]
        ax.plot(np.full(len(endless), top), endless, f"C{dim}>", markersize=4)
        ticks[first + len(shown) / 2] = f"H{dim}\n{len(shown)} of {len(bars)}"
        first += len(shown) + 4
    ax.set_yticks(list(ticks), list(ticks.values()))
    ax.set(xlabel="scale", ylim=(first - 2, -2))
    return ax


def betti_curves(result: "RipsPersistence", ax: Axes | None = None) -> Axes:
    """The Betti numbers against the scale."""
    ax = axes_or_new(ax)
    scales = np.linspace(0, min(result.threshold, _beyond(result)), 1000)
    for dim, counts in enumerate(result.betti(scales)):
        ax.step(scales, counts, where="post", color=f"C{dim}", label=f"β{dim}")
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
