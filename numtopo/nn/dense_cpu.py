"""What follows a layer's matrix product (bias, batch norm and ReLU), and its gradient.

Batch norm is that of Ioffe and Szegedy (2015). Each column is independent of the others, so a task takes as
many columns as one wide vector holds, and runs down all rows.
"""

from numpy import ndarray

from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import fma, greater, load, sqrt, store, where, wide
from numtopo.runtime.views import flipped

# Flags. The first three are steps, in the order in which they apply.
RELU_FIRST = 1
NORM = 2
RELU_LAST = 4
TRAINING = 8  # Normalise by the batch's statistics, and update the running ones.

# The rows of ``affine``. Without batch norm it has only the first.
_BIAS, _GAIN, _SHIFT = range(3)
# The rows of ``running``, and of ``used``.
_MEAN = 0
_VARIANCE = 1
_INVERSE_DEVIATION = 1

MOMENTUM = 0.1
EPSILON = 1e-5
_THREADED_ENTRIES = 20_000


@kernel
def activate(
    hidden: ndarray, affine: ndarray, running: ndarray, used: ndarray, out: ndarray, flags: int
) -> None:
    """The forward pass. Without ``NORM`` the result is in ``hidden``, and the last three arrays are untouched.

    hidden : (n, units), in and out. The product, which becomes batch norm's input.
    affine : (1 or 3, units). The bias, and batch norm's gain and shift.
    running : (2, units), in and out. The running mean and variance.
    used : (2, units), out. The mean and the inverse standard deviation that were applied.
    out : (n, units), out. The result.
    """
    n_tasks = ceil_divide(hidden.shape[1], len(wide(hidden, 0)))
    arguments = (flipped(hidden, False), affine, running, used, out, flags)
    parallel_for(_forward_task, n_tasks, arguments, hidden.size > _THREADED_ENTRIES)


@helper
def _forward_task(
    task: int, hidden: ndarray, affine: ndarray, running: ndarray, used: ndarray, out: ndarray, flags: int
) -> None:
    zero = wide(hidden, 0)
    n = len(hidden)
    j = task * len(zero)
    width = hidden.shape[1] - j

    # Add the bias, and sum each column on the way.
    bias = load(zero, affine, (_BIAS, j), width)
    total = zero
    for i in range(n):
        h = load(zero, hidden, (i, j), width) + bias
        if flags & RELU_FIRST:
            h = greater(zero, h)  # This order keeps a NaN, so divergence shows.
        store(h, hidden, (i, j), width)
        total = total + h
    if not flags & NORM:
        return

    # Choose the mean and the variance to normalise by.
    mean = load(zero, running, (_MEAN, j), width)
    variance = load(zero, running, (_VARIANCE, j), width)
    if flags & TRAINING:
        batch_mean = total / n
        squares = zero
        for i in range(n):
            centred = load(zero, hidden, (i, j), width) - batch_mean
            squares = fma(centred, centred, squares)
        unbiased_variance = squares / (n - 1)
        store(fma(MOMENTUM, batch_mean - mean, mean), running, (_MEAN, j), width)
        store(fma(MOMENTUM, unbiased_variance - variance, variance), running, (_VARIANCE, j), width)
        mean = batch_mean
        variance = squares / n
    inverse_deviation = 1 / sqrt(variance + EPSILON)
    store(mean, used, (_MEAN, j), width)
    store(inverse_deviation, used, (_INVERSE_DEVIATION, j), width)

    # Normalise, scale and shift.
    scale = inverse_deviation * load(zero, affine, (_GAIN, j), width)
    shift = load(zero, affine, (_SHIFT, j), width)
    for i in range(n):
        centred = load(zero, hidden, (i, j), width) - mean
        y = fma(centred, scale, shift)
        if flags & RELU_LAST:
            y = greater(zero, y)
        store(y, out, (i, j), width)


@kernel
def activate_backward(
    upstream: ndarray,
    hidden: ndarray,
    affine: ndarray,
    used: ndarray,
    in_product: ndarray,
    in_affine: ndarray,
    flags: int,
) -> None:
    """The backward pass. ``hidden``, ``affine``, ``used`` and ``flags`` are as ``activate`` left them.

    upstream : (n, units). The gradient in the result.
    in_product : (n, units), out. The gradient in the product.
    in_affine : (1 or 3, units), out. The gradient in ``affine``.
    """
    n_tasks = ceil_divide(hidden.shape[1], len(wide(hidden, 0)))
    arguments = (flipped(upstream, False), hidden, affine, used, in_product, in_affine, flags)
    parallel_for(_backward_task, n_tasks, arguments, hidden.size > _THREADED_ENTRIES)


@helper
def _backward_task(
    task: int,
    upstream: ndarray,
    hidden: ndarray,
    affine: ndarray,
    used: ndarray,
    in_product: ndarray,
    in_affine: ndarray,
    flags: int,
) -> None:
    """Through batch norm a gradient g becomes ``scale * (g - via_mean - centred * via_variance)``.

    The two corrections are there in training, where each row moves the batch's mean and variance.
    """
    zero = wide(hidden, 0)
    n = len(hidden)
    j = task * len(zero)
    width = hidden.shape[1] - j

    # Batch norm first needs two sums over all rows. They also give the gradients in its gain and shift.
    mean = scale = shift = via_mean = via_variance = zero
    if flags & NORM:
        mean = load(zero, used, (_MEAN, j), width)
        inverse_deviation = load(zero, used, (_INVERSE_DEVIATION, j), width)
        scale = inverse_deviation * load(zero, affine, (_GAIN, j), width)
        shift = load(zero, affine, (_SHIFT, j), width)
        in_shift = zero
        moment = zero
        for i in range(n):
            g = load(zero, upstream, (i, j), width)
            centred = load(zero, hidden, (i, j), width) - mean
            if flags & RELU_LAST:
                g = where(fma(centred, scale, shift) > 0, g, zero)
            in_shift = in_shift + g
            moment = fma(g, centred, moment)
        in_gain = moment * inverse_deviation
        store(in_gain, in_affine, (_GAIN, j), width)
        store(in_shift, in_affine, (_SHIFT, j), width)
        if flags & TRAINING:
            via_mean = in_shift / n
            via_variance = in_gain * inverse_deviation / n

    # Take each row's gradient back through the steps, from the last to the first.
    in_bias = zero
    for i in range(n):
        g = load(zero, upstream, (i, j), width)
        h = load(zero, hidden, (i, j), width)
        if flags & RELU_LAST:
            g = where(fma(h - mean, scale, shift) > 0, g, zero)
        if flags & NORM:
            g = scale * (g - fma(h - mean, via_variance, via_mean))
        if flags & RELU_FIRST:
            g = where(h > 0, g, zero)
        store(g, in_product, (i, j), width)
        in_bias = in_bias + g
    store(in_bias, in_affine, (_BIAS, j), width)
