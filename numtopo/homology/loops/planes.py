"""The plane in which a loop looks roundest, for a picture that needs no map."""

import numpy as np


def round_plane(points: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """The ``points`` in the plane of the ellipse that best fits those with a ``phase``, about its centre."""
    has_phase = ~np.isnan(phase)
    angles = phase[has_phase]
    design = np.column_stack([np.ones(len(angles)), np.cos(angles), np.sin(angles)])
    centre, *axes = np.linalg.lstsq(design, points[has_phase].astype(float))[0]
    # The nearest orthonormal axes, so that the picture keeps the data's lengths and has phase 0 to the right.
    left, _, right = np.linalg.svd(np.transpose(axes), full_matrices=False)
    with np.errstate(over="ignore", invalid="ignore"):
        return np.nan_to_num((points - centre) @ (left @ right))
