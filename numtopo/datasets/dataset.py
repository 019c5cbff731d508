"""What every data set comes as."""

from typing import NamedTuple

import numpy as np


class Dataset(NamedTuple):
    """A data set, split in two. A label is a class, or a position along a shape.

    Attributes
    ----------
    train : ndarray of float32, shape (n, d)
        The rows to fit on.
    test : ndarray of float32, shape (m, d)
        The rows to score on.
    train_labels : ndarray of shape (n,)
        A label for each row of ``train``.
    test_labels : ndarray of shape (m,)
        A label for each row of ``test``.

    Examples
    --------
    >>> import numtopo as nt
    >>> train, test, train_labels, test_labels = nt.datasets.load("circles")
    >>> train.shape, test_labels.shape
    ((4000, 2), (1000,))
    """

    train: np.ndarray
    test: np.ndarray
    train_labels: np.ndarray
    test_labels: np.ndarray
