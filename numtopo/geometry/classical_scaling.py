"""Coordinates from the distances to some landmarks (de Silva and Tenenbaum, 2004)."""

import numpy as np

from numtopo.runtime.blas import serial_blas

_NEGLIGIBLE = 1e-6  # Of the greatest variance. Distances in float32 leave this much in every direction.


def landmark_axes(squares: np.ndarray) -> np.ndarray:
    """The matrix that takes a row's squared distances to the landmarks to its coordinates, up to a shift.

    ``squares`` has the landmarks' squared distances to each other. The axes are their principal ones, widest
    first. What no Euclidean space can hold of the distances is left out.
    """
    centred = squares - squares.mean(axis=0, dtype=float)
    centred -= centred.mean(axis=1, keepdims=True)
    with serial_blas():
        values, vectors = np.linalg.eigh(centred / -2)
    is_real = values > max(_NEGLIGIBLE * values[-1], 0)
    return (vectors[:, is_real] / (-2 * np.sqrt(values[is_real])))[:, ::-1]
