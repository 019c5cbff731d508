"""The classes' names, written on the map where they hide no other name, and few dots."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation

from numtopo.plot.axes import literal
from numtopo.plot.colours import Classes, central_dots

_MAX_LETTERS = 32
_INK = 0.7  # Names are darker than their dots, to be read against them.
_NAME_LAYER = 4

# Lengths are in points. A box is its lower left corner and its upper right.
_MARGIN = 0.8  # Round each name.
_CELL = 3.0  # Of the grid that tells where there are dots.
_COST_OF_HIDING = 0.5  # The length of line that is as bad as hiding a square point of dots.
_MAX_COST_OF_HIDING = 90.0  # Deep inside a large class, a name stays there.

# The offsets from its class at which a name is tried, spread evenly like a sunflower's seeds.
_SEEDS = np.arange(1500)
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_DIRECTIONS = np.column_stack([np.cos(_GOLDEN_ANGLE * _SEEDS), np.sin(_GOLDEN_ANGLE * _SEEDS)])
_OFFSETS = 5 * np.sqrt(_SEEDS)[:, None] * _DIRECTIONS


def write_names(ax: Axes, dots: np.ndarray, classes: Classes) -> None:
    """Name each class that has a colour. A name that had to give way has a line to its class."""
    counts = np.bincount(classes.class_of_row, minlength=classes.n_coloured)[: classes.n_coloured]
    largest_first = np.argsort(-counts, kind="stable").tolist()
    n_letters = sum(min(len(name), _MAX_LETTERS) for name in classes.names)
    font_size = float(np.clip(240 / np.sqrt(n_letters), 6, 9))  # So that together they fill a like area.
    names = [
        ax.annotate(
            literal(classes.names[number], _MAX_LETTERS),
            tuple(dots[dot]),
            xytext=(0, 0),
            textcoords="offset points",
            color=tuple(_INK * classes.colours[number, :3]),
            fontsize=font_size,
            horizontalalignment="center",
            verticalalignment="center",
            path_effects=[withStroke(linewidth=2, foreground="white", alpha=0.9)],
            zorder=_NAME_LAYER,
            in_layout=False,
        )
        for number, dot in central_dots(dots, classes.class_of_row, largest_first).items()
    ]
    ax.add_artist(_Arranger(ax, names, dots))


class _Arranger(Artist):
    """Places the names just before they are drawn, when the size and the limits of the axes are known."""

    def __init__(self, ax: Axes, names: list[Annotation], dots: np.ndarray) -> None:
        super().__init__()
        self.set(zorder=_NAME_LAYER - 1, in_layout=False)
        self._ax = ax
        self._names = names
        self._dots = dots

    def draw(self, renderer: RendererBase) -> None:
        pixels_per_point = self._ax.figure.dpi / 72
        frame = self._ax.bbox.get_points() / pixels_per_point
        room = _Room(frame, self._ax.transData.transform(self._dots) / pixels_per_point)
        for name in self._names:
            name.set_visible(True)  # A hidden text has no size.
            place = self._ax.transData.transform(name.xy) / pixels_per_point
            size = np.ptp(name.get_window_extent(renderer).get_points(), axis=0) / pixels_per_point
            box = room.take(place, size / 2 + _MARGIN)
            if box is None:
                name.set_visible(False)
                continue
            name.xyann = tuple(box.mean(axis=0) - place)
            nearest_edge = np.clip(place, box[0], box[1])
            x, y = np.column_stack([place, nearest_edge]) * pixels_per_point
            Line2D(x, y, color=name.get_color(), linewidth=0.4, alpha=0.7).draw(renderer)


class _Room:
    """Where in the box ``frame`` there are dots, and names so far."""

    def __init__(self, frame: np.ndarray, dots: np.ndarray) -> None:
        self._frame = frame
        self._taken = np.empty((0, 2, 2))
        edges = [np.arange(low, high + 2 * _CELL, _CELL) for low, high in frame.T]
        has_dots = np.histogramdd(dots, edges)[0] > 0
        self._area_below = np.pad(has_dots.cumsum(axis=0).cumsum(axis=1), (1, 0)) * _CELL**2

    def take(self, place: np.ndarray, half_size: np.ndarray) -> np.ndarray | None:
        """The free box that best balances a short line to ``place`` against hidden dots, if there is one."""
        if not self._are_inside(np.array([[place, place]]))[0]:
            return None
        boxes = (place + _OFFSETS)[:, None] + [-half_size, half_size]
        boxes = boxes[self._are_inside(boxes)]
        boxes = boxes[~self._overlap_names(boxes)]
        if len(boxes) == 0:
            return None
        lines = np.linalg.norm(np.clip(place, boxes[:, 0], boxes[:, 1]) - place, axis=1)
        shifts = np.linalg.norm(boxes.mean(axis=1) - place, axis=1)
        hiding = np.minimum(_COST_OF_HIDING * self._hidden_areas(boxes), _MAX_COST_OF_HIDING)
        best = boxes[(lines + shifts / 4 + hiding).argmin()]
        self._taken = np.concatenate([self._taken, [best]])
        return best

    def _are_inside(self, boxes: np.ndarray) -> np.ndarray:
        return np.all((boxes[:, 0] >= self._frame[0]) & (boxes[:, 1] <= self._frame[1]), axis=1)

    def _overlap_names(self, boxes: np.ndarray) -> np.ndarray:
        overlaps = np.ones((len(boxes), len(self._taken)), bool)
        for axis in (0, 1):
            overlaps &= boxes[:, 0, [axis]] < self._taken[:, 1, axis]
            overlaps &= boxes[:, 1, [axis]] > self._taken[:, 0, axis]
        return np.any(overlaps, axis=1)

    def _hidden_areas(self, boxes: np.ndarray) -> np.ndarray:
        cells = (boxes - self._frame[0]) / _CELL
        left, bottom = np.floor(cells[:, 0]).astype(int).T
        right, top = np.ceil(cells[:, 1]).astype(int).T
        below = self._area_below
        return below[right, top] - below[left, top] - below[right, bottom] + below[left, bottom]
