"""Scalar losses as autograd primitives."""

from typing import Any

import numpy as np
from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import getval

from numtopo.nn.elementwise_cpu import squared_error
from numtopo.nn.primitive import record


def with_gradient(x: Any, value: float, gradient: np.ndarray, factor: float = 1.0) -> Any:
    """Trace a scalar ``value`` whose kernel found its gradient in ``x``, ``factor * gradient``."""
    return record(x, value, lambda g: gradient * float(g * factor))  # float32 stays float32.


def mean_squared_error(output: Any, target: np.ndarray) -> Any:
    """The mean over all entries of a matrix, differentiable in ``output``."""
    values = np.ascontiguousarray(getval(output))
    if values.shape != target.shape:
        raise ValueError(f"The output has shape {values.shape}, and its target {target.shape}.")
    residual = np.empty_like(values)
    total = squared_error(values, np.ascontiguousarray(target, values.dtype), residual)
    return with_gradient(output, total / values.size, residual, 2 / values.size)


def cross_entropy(logits: Any, labels: np.ndarray) -> Any:
    """The mean of −log softmax(logits)[label] over the rows, differentiable in ``logits``."""
    values, labels = getval(logits), np.asarray(labels)
    if labels.shape != values.shape[:1] or labels.dtype.kind not in "iu" or not labels.size:
        raise ValueError(f"labels must hold an integer for each of the {len(values)} rows.")
    if labels.min() < 0 or labels.max() >= values.shape[1]:
        raise ValueError(f"labels must lie between 0 and {values.shape[1] - 1}.")
    rows = np.arange(len(labels))
    shifted = values - values.max(axis=1, keepdims=True)
    gradient = np.exp(shifted)
    totals = gradient.sum(axis=1)
    gradient /= totals[:, None]
    gradient[rows, labels] -= 1
    return with_gradient(
        logits, float(np.mean(np.log(totals) - shifted[rows, labels])), gradient, 1 / len(rows)
    )


@primitive
def total(*terms: float) -> float:
    """A sum as one node, where each ``+`` would be one."""
    return float(sum(terms))


defvjp_argnums(total, lambda argnums, *_: lambda g: [g] * len(argnums))
