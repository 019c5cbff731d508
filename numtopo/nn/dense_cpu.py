"""What follows a layer's matrix product (bias, batch norm and ReLU), and its gradient.

``affine`` has the bias in its first row and, with batch norm, the gain and the shift below it.
``running`` holds the running mean and variance, and ``used`` the mean and the inverse standard
deviation that the forward pass applied.
"""

from numpy import ndarray

from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, greater, load, sqrt, store, where, wide
from numtopo.runtime.views import flipped

# Flags, in the order in which they apply.
RELU_FIRST, NORM, RELU_LAST, TRAINING = 1, 2, 4, 8
MOMENTUM, EPSILON = 0.1, 1e-5
_THREADED_ENTRIES = 20_000


@helper
def _forward_task(
    task: int, hidden: ndarray, affine: ndarray, running: ndarray, used: ndarray, out: ndarray, flags: int
) -> None:
    zero = wide(hidden, 0)
    j = task * len(zero)
    n, width = len(hidden), hidden.shape[1] - j
    bias, total = load(zero, affine, (0, j), width), zero
    for i in range(n):
        h = load(zero, hidden, (i, j), width) + bias
        if flags & RELU_FIRST:
            h = greater(zero, h)  # This order keeps a NaN, so divergence shows.
        store(h, hidden, (i, j), width)
        total = total + h
    if not flags & NORM:
        return
    mean, variance = load(zero, running, (0, j), width), load(zero, running, (1, j), width)
    if flags & TRAINING:
        batch_mean, squares = total / n, zero
        for i in range(n):
            centred = load(zero, hidden, (i, j), width) - batch_mean
            squares = fma(centred, centred, squares)
        store(fma(MOMENTUM, batch_mean - mean, mean), running, (0, j), width)
        store(fma(MOMENTUM, squares / (n - 1) - variance, variance), running, (1, j), width)
        mean, variance = batch_mean, squares / n
    inverse = 1 / sqrt(variance + EPSILON)
    store(mean, used, (0, j), width)
    store(inverse, used, (1, j), width)
    gain, shift = inverse * load(zero, affine, (1, j), width), load(zero, affine, (2, j), width)
    for i in range(n):
        y = fma(load(zero, hidden, (i, j), width) - mean, gain, shift)
        store(greater(zero, y) if flags & RELU_LAST else y, out, (i, j), width)


@kernel
def activate(
    hidden: ndarray, affine: ndarray, running: ndarray, used: ndarray, out: ndarray, flags: int
) -> None:
    """Turn the product ``hidden`` into batch norm's input, in place, and put its result in ``out``."""
    n_tasks = -(-hidden.shape[1] // len(wide(hidden, 0)))
    arguments = (flipped(hidden, False), affine, running, used, out, flags)
    parallel_for(_forward_task, n_tasks, arguments, hidden.size > _THREADED_ENTRIES)


@helper
def _backward_task(
    task: int,
    upstream: ndarray,
    hidden: ndarray,
    affine: ndarray,
    used: ndarray,
    delta: ndarray,
    affine_gradient: ndarray,
    flags: int,
) -> None:
    zero = wide(hidden, 0)
    j = task * len(zero)
    n, width = len(hidden), hidden.shape[1] - j
    mean = gain = shift = offset = slope = zero
    if flags & NORM:
        mean, inverse = load(zero, used, (0, j), width), load(zero, used, (1, j), width)
        gain, shift = inverse * load(zero, affine, (1, j), width), load(zero, affine, (2, j), width)
        total = moment = zero
        for i in range(n):
            g, centred = (load(zero, upstream, (i, j), width), load(zero, hidden, (i, j), width) - mean)
            if flags & RELU_LAST:
                g = where(fma(centred, gain, shift) > 0, g, zero)
            total, moment = total + g, fma(g, centred, moment)
        store(moment * inverse, affine_gradient, (1, j), width)
        store(total, affine_gradient, (2, j), width)
        if flags & TRAINING:  # The batch's mean and variance depend on every row.
            offset, slope = total / n, moment * inverse * inverse / n
    total = zero
    for i in range(n):
        g, h = load(zero, upstream, (i, j), width), load(zero, hidden, (i, j), width)
        if flags & RELU_LAST:
            g = where(fma(h - mean, gain, shift) > 0, g, zero)
        if flags & NORM:
            g = gain * (g - fma(h - mean, slope, offset))
        if flags & RELU_FIRST:
            g = where(h > 0, g, zero)
        store(g, delta, (i, j), width)
        total = total + g
    store(total, affine_gradient, (0, j), width)


@kernel
def activate_backward(
    upstream: ndarray,
    hidden: ndarray,
    affine: ndarray,
    used: ndarray,
    delta: ndarray,
    affine_gradient: ndarray,
    flags: int,
) -> None:
    """Fill ``delta`` and ``affine_gradient`` with the gradients in the product and in ``affine``."""
    n_tasks = -(-hidden.shape[1] // len(wide(hidden, 0)))
    arguments = (flipped(upstream, False), hidden, affine, used, delta, affine_gradient, flags)
    parallel_for(_backward_task, n_tasks, arguments, hidden.size > _THREADED_ENTRIES)
