"""Adam's update as one pass over the parameters."""

from numpy import ndarray

from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, load, narrow, sqrt, store, where

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
_CHUNK = 1 << 15
# The state of a dead unit decays into subnormal numbers, which many processors handle slowly.
_NEGLIGIBLE = 1e-30


@helper
def _update_chunk(
    task: int,
    values: ndarray,
    gradient: ndarray,
    mean: ndarray,
    square: ndarray,
    rate: float,
    epsilon: float,
    decay: float,
) -> None:
    zero = narrow(values, 0)
    stop = min(len(values), (task + 1) * _CHUNK)
    for i in range(task * _CHUNK, stop, len(zero)):
        count = stop - i
        w = load(zero, values, i, count)
        g = fma(decay, w, load(zero, gradient, i, count))
        m = fma(1 - BETA1, g, BETA1 * load(zero, mean, i, count))
        v = fma((1 - BETA2) * g, g, fma(BETA2, load(zero, square, i, count), _NEGLIGIBLE))
        w = w - rate * m / (sqrt(v) + epsilon)
        store(where(abs(m) < _NEGLIGIBLE, zero, m), mean, i, count)
        store(v, square, i, count)
        store(where(abs(w) < _NEGLIGIBLE**0.5, zero, w), values, i, count)


@kernel
def adam_update(
    values: ndarray, gradient: ndarray, mean: ndarray, square: ndarray, step: int, rate: float, decay: float
) -> None:
    """Take step number ``step``, counted from 1, on flat arrays and in place."""
    correction = (1 - BETA2 ** float(step)) ** 0.5
    rate *= correction / (1 - BETA1 ** float(step))
    arguments = (values, gradient, mean, square, rate, EPSILON * correction, decay)
    parallel_for(_update_chunk, -(-len(values) // _CHUNK), arguments, len(values) > 4 * _CHUNK)
