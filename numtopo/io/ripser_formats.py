"""Ripser's text format for the lower triangle of a distance matrix."""

from pathlib import Path

import numpy as np

from numtopo.io.columns import Roles
from numtopo.io.tables import read_distances


def read_lower_distances(path: Path) -> np.ndarray:
    """The square matrix whose entries below the diagonal the file lists row by row."""
    return read_distances(path, Roles(), lower=True).features
