"""As many colours as there are classes, for the pictures and for the page.

After ten familiar ones, each is the colour that looks least like any before it (Glasbey, van der Heijden,
Toh and Gray, 2007). Likeness is distance in Ottosson's Oklab space.
"""

import functools
import itertools

import numpy as np
from matplotlib.colors import to_rgba_array

GREY = (0.8, 0.8, 0.8, 1.0)  # For rows with no label, and the classes past the palette's end.
N_COLOURS = 200

_FIRST = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#1a2a6c", "#bcbd22", "#17becf"),
)
_LEVELS = np.linspace(0.05, 0.95, 16)  # Of red, green and blue.
_LIGHTNESS = (0.42, 0.82)  # Darker dots all look black, and lighter ones vanish on white.
_CHROMA = (0.06, 0.21)  # Neither grey nor garish.
_RGB_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
_CONES_TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


@functools.cache
def palette() -> np.ndarray:
    """``N_COLOURS`` rows of red, green, blue and opacity. Any number of the first ones go together."""
    colours = list(to_rgba_array(_FIRST)[:, :3])
    candidates = _candidates()
    places = _oklab(candidates)
    gaps = np.linalg.norm(places[:, None] - _oklab(np.array(colours)), axis=2).min(axis=1)
    while len(colours) < N_COLOURS:
        farthest = gaps.argmax()
        colours.append(candidates[farthest])
        gaps = np.minimum(gaps, np.linalg.norm(places - places[farthest], axis=1))
    return to_rgba_array(np.array(colours))


def _candidates() -> np.ndarray:
    grid = np.array(list(itertools.product(_LEVELS, repeat=3)))
    lightness, green_to_red, blue_to_yellow = _oklab(grid).T
    chroma = np.hypot(green_to_red, blue_to_yellow)
    return grid[_is_within(lightness, *_LIGHTNESS) & _is_within(chroma, *_CHROMA)]


def _is_within(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return (low <= values) & (values <= high)


def _oklab(rgb: np.ndarray) -> np.ndarray:
    light = ((rgb + 0.055) / 1.055) ** 2.4  # Undoes sRGB's curve, but for its very darkest part.
    return np.cbrt(light @ _RGB_TO_CONES.T) @ _CONES_TO_OKLAB.T
