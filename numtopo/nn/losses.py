"""Scalar losses as autograd primitives."""

from typing import Any

import numpy as np
from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import getval

from numtopo.nn.elementwise_cpu import squared_error
from numtopo.nn.primitive import Backward, record


def with_gradient(x: Any, value: float, gradient: np.ndarray, factor: float = 1.0) -> Any:
    """Trace a scalar ``value`` whose kernel found its gradient in ``x``, ``factor * gradient``."""

    def backward(upstream: float) -> np.ndarray:
        return gradient * float(upstream * factor)  # Times a Python float, float32 stays float32.

    return record(x, value, backward)


def mean_squared_error(output: Any, target: np.ndarray) -> Any:
    """The mean squared difference over all entries of two matrices.

    Parameters
    ----------
    output : array of shape (n_rows, n_columns)
        Floats, which autograd may be tracing.
    target : ndarray of shape (n_rows, n_columns)
        What they should be.

    Returns
    -------
    float
        The loss, differentiable once in ``output``.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> nt.nn.mean_squared_error(np.array([[1.0, 3.0]]), np.array([[1.0, 1.0]]))
    2.0
    """
    values = np.ascontiguousarray(getval(output))
    if values.shape != target.shape:
        raise ValueError(f"The output has shape {values.shape}, and its target {target.shape}.")
    residual = np.empty_like(values)
    sum_of_squares = squared_error(values, np.ascontiguousarray(target, values.dtype), residual)
    return with_gradient(output, sum_of_squares / values.size, residual, 2 / values.size)


def cross_entropy(logits: Any, labels: np.ndarray) -> Any:
    """The mean of −log softmax(logits)[label] over the rows.

    Parameters
    ----------
    logits : array of shape (n_rows, n_classes)
        Floats, which autograd may be tracing.
    labels : array-like of int, of shape (n_rows,)
        Each row's class, counted from 0.

    Returns
    -------
    float
        The loss, differentiable once in ``logits``.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> round(nt.nn.cross_entropy(np.zeros((3, 2)), [0, 1, 1]), 3)
    0.693
    """
    values = getval(logits)
    labels = np.asarray(labels)
    if labels.shape != values.shape[:1] or labels.dtype.kind not in "iu" or not labels.size:
        raise ValueError(f"labels must hold an integer for each of the {len(values)} rows.")
    if labels.min() < 0 or labels.max() >= values.shape[1]:
        raise ValueError(f"labels must lie between 0 and {values.shape[1] - 1}.")
    rows = np.arange(len(labels))
    shifted = values - values.max(axis=1, keepdims=True)  # So that no exponential overflows.
    # A row's gradient is its softmax, less 1 at its label.
    gradient = np.exp(shifted)
    totals = gradient.sum(axis=1)
    gradient /= totals[:, None]
    gradient[rows, labels] -= 1
    row_losses = np.log(totals) - shifted[rows, labels]
    return with_gradient(logits, float(np.mean(row_losses)), gradient, 1 / len(rows))


@primitive
def total(*terms: float) -> float:
    """A sum as one node, where each ``+`` would be one."""
    return float(sum(terms))


def _make_total_vjp(traced_positions: Any, value: Any, args: Any, kwargs: Any) -> Backward:
    """Each traced term gets the gradient of the sum."""
    return lambda upstream: [upstream] * len(traced_positions)


defvjp_argnums(total, _make_total_vjp)
