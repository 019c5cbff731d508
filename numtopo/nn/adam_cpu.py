"""Adam's update as one pass over the parameters."""

from numpy import ndarray

from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, load, narrow, sqrt, store, where

BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8

_CHUNK = 1 << 15  # Entries in a task.
_THREADED_ENTRIES = 4 * _CHUNK
# The state of a dead unit decays into subnormal numbers, which many processors handle slowly.
_NEGLIGIBLE = 1e-30
_NEGLIGIBLE_WEIGHT = _NEGLIGIBLE**0.5  # Weights get multiplied with each other.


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
    """Update one chunk. ``rate`` and ``epsilon`` include the corrections for bias."""
    zero = narrow(values, 0)
    stop = min(len(values), (task + 1) * _CHUNK)
    for i in range(task * _CHUNK, stop, len(zero)):
        count = stop - i
        w = load(zero, values, i, count)
        g = fma(decay, w, load(zero, gradient, i, count))
        m = fma(1 - BETA1, g, BETA1 * load(zero, mean, i, count))
        decayed_v = fma(BETA2, load(zero, square, i, count), _NEGLIGIBLE)
        v = fma((1 - BETA2) * g, g, decayed_v)
        w = w - rate * m / (sqrt(v) + epsilon)
        store(where(abs(m) < _NEGLIGIBLE, zero, m), mean, i, count)
        store(v, square, i, count)
        store(where(abs(w) < _NEGLIGIBLE_WEIGHT, zero, w), values, i, count)


@kernel
def adam_update(
    values: ndarray, gradient: ndarray, mean: ndarray, square: ndarray, step: int, rate: float, decay: float
) -> None:
    """Algorithm 1 of Kingma and Ba (2015), with the corrections for bias moved into the rate and into ε.

    values : (n,), in and out. The parameters, w.
    gradient : (n,). Their gradient, g.
    mean, square : (n,), in and out. The running means of g and g², m and v.
    step : the number of this step, counted from 1.
    rate, decay : the learning rate and the weight decay.
    """
    mean_correction = 1 - BETA1 ** float(step)
    root_correction = (1 - BETA2 ** float(step)) ** 0.5
    rate *= root_correction / mean_correction
    arguments = (values, gradient, mean, square, rate, EPSILON * root_correction, decay)
    n_chunks = ceil_divide(len(values), _CHUNK)
    parallel_for(_update_chunk, n_chunks, arguments, len(values) > _THREADED_ENTRIES)
