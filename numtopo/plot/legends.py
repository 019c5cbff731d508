"""A colour for each label, with the legend, the names or the colour bar that explain it."""

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.lines import Line2D

from numtopo.plot.axes import side_legend
from numtopo.plot.colours import Classes, as_classes, as_measurements, read_labels
from numtopo.plot.names import write_names
from numtopo.plot.palette import GREY

MEASUREMENT_COLOURS = mpl.colormaps["viridis"].with_extremes(bad=GREY)

# A legend may take this share of the axes' width. Its sizes are in units of its font's.
_LEGEND_SHARE = 0.26
_LETTER_WIDTH = 0.6
_DOT_WIDTH = 3.0
_LINE_HEIGHT = 1.45
_LEGEND_FONT = 8.5  # In points.


def colour_by_label(ax: Axes, dots: PathCollection, column: np.ndarray, shown: np.ndarray) -> None:
    """Colour the dots, each of which shows the row of ``column`` that ``shown`` names."""
    labels = read_labels(column, shown)
    measurements = as_measurements(labels)
    if measurements is not None:
        dots.set_array(measurements)
        dots.set_cmap(MEASUREMENT_COLOURS)
        ax.figure.colorbar(dots, ax=ax)
        return
    classes = as_classes(labels)
    dots.set_facecolor(classes.colours[classes.class_of_row])
    if _legend_fits(ax, classes):
        handles = [Line2D([], [], marker="o", linestyle="", color=tuple(rgba)) for rgba in classes.colours]
        side_legend(ax, handles, classes.names, fontsize=_LEGEND_FONT, handletextpad=0.2, borderaxespad=0)
    else:
        write_names(ax, np.asarray(dots.get_offsets()), classes)


def _legend_fits(ax: Axes, classes: Classes) -> bool:
    """Whether a legend would be no taller than the axes, and leave them most of their width."""
    font_pixels = _LEGEND_FONT * ax.figure.dpi / 72
    width = ax.bbox.width / font_pixels
    height = ax.bbox.height / font_pixels
    legend_width = _DOT_WIDTH + _LETTER_WIDTH * max(map(len, classes.names))
    return legend_width <= _LEGEND_SHARE * width and _LINE_HEIGHT * len(classes.names) <= height
