"""The paper's data sets and some simple shapes.

The command's help lists their names, so all that needs NumPy is imported on first use.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numtopo.datasets.dataset import Dataset
    from numtopo.datasets.loading import load
    from numtopo.datasets.shapes import circles, s_curve, swiss_roll, torus

__all__ = ["IMAGE_SHAPES", "NAMES", "Dataset", "circles", "load", "s_curve", "swiss_roll", "torus"]

IMAGE_SHAPES = {"mnist": (28, 28), "fashion-mnist": (28, 28), "cifar10": (3, 32, 32)}
NAMES = ("spheres", "swiss-roll", "s-curve", "torus", "circles", *IMAGE_SHAPES)
SPLITS = ("train", "test")

_HOMES = {
    "Dataset": "dataset",
    "load": "loading",
    "circles": "shapes",
    "s_curve": "shapes",
    "swiss_roll": "shapes",
    "torus": "shapes",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'numtopo.datasets' has no attribute {name!r}")
    home = importlib.import_module(f"numtopo.datasets.{_HOMES[name]}")
    return getattr(home, name)


def __dir__() -> list[str]:
    return __all__
