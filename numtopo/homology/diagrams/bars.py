"""Persistence diagrams as users pass them: an array of bars, a list of those by dimension, or a result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.validation import to_host


def as_diagram(bars: Any, name: str) -> np.ndarray:
    """One dimension's bars, as a float array of shape (k, 2)."""
    if _by_dimension(bars) is not None:
        raise ValueError(
            f"{name} must be one diagram, and it holds a list of them. Pass one, such as {_example(bars)}."
        )
    if hasattr(bars, "shape"):
        bars = to_host(bars, name)
    wanted = f"{name} must have a row (birth, death) for each bar"
    try:
        diagram = np.asarray(bars, float)
    except (TypeError, ValueError):
        raise ValueError(f"{wanted}, and this {type(bars).__name__} is no such table of numbers.") from None
    if diagram.size and (diagram.ndim != 2 or diagram.shape[1] != 2):
        raise ValueError(f"{wanted}, not the shape {diagram.shape}.")
    diagram = diagram.reshape(-1, 2)
    births, deaths = diagram.T
    wrong = ~(births <= deaths) | (births == np.inf) | (deaths == -np.inf)
    if wrong.any():
        bar = wrong.argmax()
        raise ValueError(f"Bar {bar} of {name}, {diagram[bar]}, is not born before it dies.")
    return diagram


def as_diagrams(given: Any, name: str) -> dict[int | None, np.ndarray]:
    """The diagrams by their dimension, which for a single array is unknown: None."""
    listed = _by_dimension(given)
    if listed is None:
        return {None: as_diagram(given, name)}
    return {dim: as_diagram(bars, f"diagram {dim} of {name}") for dim, bars in enumerate(listed)}


def count_alive(bars: np.ndarray, scale: ArrayLike) -> np.ndarray:
    """The number of bars that are born and not yet dead, at each scale."""
    scales = np.minimum(scale, np.finfo(float).max, dtype=float)  # An endless bar is alive at infinity.
    births, deaths = bars.T
    n_born = np.sort(births).searchsorted(scales, "right")
    n_dead = np.sort(deaths).searchsorted(scales, "right")
    return n_born - n_dead


def _example(given: Any) -> str:
    """How to take one diagram from what the user has."""
    if isinstance(given, Mapping):
        return "result['dgms'][1]"
    if hasattr(given, "diagrams"):
        return "result.diagrams[1]"
    return "diagrams[1]"


def _by_dimension(given: Any) -> Any:
    """The diagrams in a result of numtopo's or Ripser's, or in a list of them. None for anything else."""
    if hasattr(given, "diagrams"):
        return given.diagrams
    if isinstance(given, Mapping):
        return given.get("dgms")
    if isinstance(given, np.ndarray):
        is_stack = given.ndim == 3 and given.shape[2] == 2 and len(given) > 0
        return given if is_stack else None
    if isinstance(given, list | tuple) and any(map(_is_table, given[:2])):
        return given
    return None


def _is_table(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return all(isinstance(row, list | tuple | np.ndarray) for row in item) and len(item) > 0
    return getattr(item, "ndim", 0) == 2
