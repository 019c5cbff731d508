"""The paper's data sets and some simple shapes."""

import os
from typing import NamedTuple

import numpy as np

from numtopo.datasets import images, shapes
from numtopo.datasets.shapes import circles, s_curve, swiss_roll, torus
from numtopo.validation import check_choice

__all__ = ["IMAGE_SHAPES", "NAMES", "Dataset", "circles", "load", "s_curve", "swiss_roll", "torus"]

_SHAPES = {"swiss-roll": swiss_roll, "s-curve": s_curve, "torus": torus, "circles": circles}
NAMES = ("spheres", *_SHAPES, *images.SOURCES)
IMAGE_SHAPES = {"mnist": (28, 28), "fashion-mnist": (28, 28), "cifar10": (3, 32, 32)}


class Dataset(NamedTuple):
    """Rows of float32 features, and a label for each: a class, or a position along a shape."""

    train: np.ndarray
    test: np.ndarray
    train_labels: np.ndarray
    test_labels: np.ndarray


def load(name: str, folder: str | os.PathLike[str] | None = None, download: bool = False) -> Dataset:
    """Generate or read one of ``NAMES``. Images come as flat rows, scaled to [−1, 1].

    Their official files are looked for in ``folder`` or in its subfolder ``name``. Without a
    folder that is ``$NUMTOPO_DATA``, ``./data`` and ``/usr/share/datasets``. With ``download``,
    missing files are fetched and their checksums verified.
    """
    name = name.lower().replace("_", "-").replace("cifar-10", "cifar10")
    check_choice("name", name, NAMES)
    if name in images.SOURCES:
        return Dataset(*images.load(name, folder, download))
    if name == "spheres":
        return Dataset(*shapes.spheres())
    points, labels = _SHAPES[name](5000, random_state=0)
    return Dataset(points[1000:], points[:1000], labels[1000:], labels[:1000])
