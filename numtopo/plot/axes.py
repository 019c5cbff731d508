"""What all pictures share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def offscreen(width: float, height: float, n_panels: int = 1) -> Any:
    """Axes on a figure that needs no display."""
    return Figure((width, height), dpi=130, layout="constrained").subplots(1, n_panels)


def literal(text: object, limit: int = 40) -> str:
    """Users' text, shortened, in a form that Matplotlib does not read as mathematics."""
    shown = str(text)
    return (shown if len(shown) <= limit else shown[: limit - 1] + "…").replace("$", r"\$")


def side_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[object], **options: Any) -> None:
    texts = [literal(label) for label in labels]
    ax.legend(handles, texts, loc="center left", bbox_to_anchor=(1.01, 0.5), frameon=False, **options)
