"""A data set by its name."""

import os

from numtopo.datasets import NAMES, images, shapes
from numtopo.datasets.dataset import Dataset
from numtopo.validation import check_choice

_SHAPES = {
    "swiss-roll": shapes.swiss_roll,
    "s-curve": shapes.s_curve,
    "torus": shapes.torus,
    "circles": shapes.circles,
}
_SHAPE_POINTS = 5000
_SHAPE_TEST_POINTS = 1000


def load(name: str, folder: str | os.PathLike[str] | None = None, download: bool = False) -> Dataset:
    """Generate or read a data set. Images come as flat rows, scaled to [−1, 1].

    Parameters
    ----------
    name : str
        One of ``NAMES``.
    folder : str or path, optional
        For images: the folder that holds the official files, itself or in its subfolder ``name``. By default
        that subfolder is looked for in ``$NUMTOPO_DATA``, ``./data`` and ``/usr/share/datasets``.
    download : bool, default False
        Whether to fetch missing files. Their checksums are verified.

    Returns
    -------
    Dataset
        The training rows and the test rows, and the labels of each.

    Raises
    ------
    FileNotFoundError
        If the images' files are missing, and ``download`` is false.

    Examples
    --------
    >>> import numtopo as nt
    >>> data = nt.datasets.load("spheres")
    >>> data.train.shape, data.test.shape
    ((9000, 101), (1000, 101))
    """
    name = name.lower().replace("_", "-").replace("cifar-10", "cifar10")
    check_choice("name", name, NAMES)
    if name in images.SOURCES:
        return images.load(name, folder, download)
    if name == "spheres":
        return shapes.spheres()
    points, labels = _SHAPES[name](_SHAPE_POINTS, random_state=0)
    test = slice(None, _SHAPE_TEST_POINTS)
    train = slice(_SHAPE_TEST_POINTS, None)
    return Dataset(points[train], points[test], labels[train], labels[test])
