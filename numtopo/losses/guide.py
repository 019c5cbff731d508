"""The guide term, which draws each row's code to its place in the whole data's layout."""

from typing import Any

import numpy as np
from autograd.tracer import getval

from numtopo.losses.guide_cpu import robust_error
from numtopo.nn.losses import with_gradient


def guide_loss(z: Any, places: np.ndarray, tolerance: float, weight: float) -> tuple[Any, float]:
    """``weight`` times the mean robust error of the codes ``z``, which autograd traces, and that mean itself.

    An error counts as its square up to about the ``tolerance``, and beyond that as its square root. So a row that
    might belong to either of two clusters goes to the likelier one, and not halfway.
    """
    codes = np.ascontiguousarray(getval(z), places.dtype)
    gradient = np.empty_like(codes)
    mean = robust_error(codes, places, tolerance, gradient) / len(codes)
    return with_gradient(z, weight * mean, gradient, weight / len(codes)), mean
