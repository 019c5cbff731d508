"""What all pictures share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def axes_or_new(ax: Axes | None) -> Axes:
    """``ax``, or the axes of a new figure of pyplot's."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    _, new_ax = plt.subplots(layout="constrained")
    return new_ax


def offscreen(width: float, height: float) -> Axes:
    """Axes on a figure that needs no display, with its size in inches."""
    return offscreen_grid(width, height, 1, 1)[0]


def offscreen_grid(width: float, height: float, n_down: int, n_across: int) -> list[Axes]:
    """The panels of one such figure, row by row."""
    figure = Figure((width, height), dpi=130, layout="constrained")
    return list(figure.subplots(n_down, n_across, squeeze=False).flat)


def literal(text: object, limit: int = 40) -> str:
    """Users' text, cut to ``limit`` characters, in a form that Matplotlib does not read as mathematics."""
    shown = str(text)
    if len(shown) > limit:
        shown = shown[: limit - 1] + "…"
    return shown.replace("$", r"\$")


def side_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[object], **options: Any) -> None:
    """A legend to the right of the axes, where it hides nothing."""
    texts = [literal(label) for label in labels]
    ax.legend(handles, texts, loc="center left", bbox_to_anchor=(1.01, 0.5), frameon=False, **options)
