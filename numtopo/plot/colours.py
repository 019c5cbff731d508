"""A colour for each label, with the legend or the colour bar that explains it."""

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D

from numtopo.plot.axes import side_legend

_PAIRS = mpl.colormaps["tab20"](np.arange(20))  # Ten hues, each strong and then pale.
_NAVY = (0.1, 0.1, 0.25, 1.0)
_GREY = (0.8, 0.8, 0.8, 1.0)  # For the classes past the palette's end, and for missing numbers.
_PALETTE = np.vstack([_PAIRS[::2], _NAVY, _PAIRS[1::2]])


def colour_by_label(ax: Axes, dots: PathCollection, labels: np.ndarray) -> None:
    """Classes get a legend. Numbers get a colour bar, if they are more than the palette has colours."""
    names, class_of_dot, counts = np.unique(labels.astype(str), return_inverse=True, return_counts=True)
    numbers = as_numbers(names)
    if numbers is not None and len(names) > len(_PALETTE):
        _add_colour_bar(ax, dots, numbers[class_of_dot])
        return
    order = np.arange(len(names)) if numbers is None else numbers.argsort()
    largest = np.argsort(-counts, kind="stable")[: len(_PALETTE)]
    listed = order[np.isin(order, largest)]
    colours = np.tile(_GREY, (len(names), 1))
    colours[listed] = _PALETTE[: len(listed)]
    dots.set_facecolor(colours[class_of_dot])  # type: ignore[arg-type]

    texts = [name or "(none)" for name in names[listed]]
    handles = [_legend_dot(tuple(colour)) for colour in colours[listed]]
    if len(listed) < len(names):
        texts.append("(others)")
        handles.append(_legend_dot(_GREY))
    side_legend(ax, handles, texts)


def as_numbers(names: np.ndarray) -> np.ndarray | None:
    """The numbers that the names spell, with NaN for an empty one. None if any is a word."""
    try:
        return np.where(names == "", "nan", names).astype(float)
    except ValueError:
        return None


def _add_colour_bar(ax: Axes, dots: PathCollection, values: np.ndarray) -> None:
    dots.set_array(values)
    dots.set_cmap(mpl.colormaps["viridis"].with_extremes(bad=_GREY))
    ax.figure.colorbar(dots, ax=ax)


def _legend_dot(colour: tuple[float, float, float, float]) -> Line2D:
    return Line2D([], [], marker="o", linestyle="", color=colour)
