"""Batch norm (Ioffe and Szegedy, 2015) and its gradient.

Each column is independent of the others, so these take windows that are at most one wide vector across, and run
down all rows.
"""

from numpy import ndarray

from numtopo.runtime.jit import borrowing
from numtopo.runtime.vectors import fma, greater, load, sqrt, store, wide

# The rows of ``affine``. The first is the bias of the product before.
_GAIN = 1
_SHIFT = 2
# The rows of ``statistics``: the running ones, and those that a forward pass applied.
_RUNNING_MEAN, _RUNNING_VARIANCE, _MEAN, _INVERSE_DEVIATION = range(4)

MOMENTUM = 0.1
EPSILON = 1e-5


@borrowing
def normalize(
    inputs: ndarray, affine: ndarray, statistics: ndarray, outputs: ndarray, training: bool, has_relu: int
) -> None:
    """The forward pass.

    inputs : (n, width).
    affine : (3, width). The bias, the gain and the shift.
    statistics : (4, width). The running mean and variance, in and out, and then what was applied, out.
    outputs : (n, width), out.
    training : whether to normalise by the batch's statistics, and update the running ones.
    has_relu : whether a ReLU follows.
    """
    zero = wide(inputs, 0)
    n, width = inputs.shape

    # Choose the mean and the variance to normalise by.
    mean = load(zero, statistics, (_RUNNING_MEAN, 0), width)
    variance = load(zero, statistics, (_RUNNING_VARIANCE, 0), width)
    if training:
        total = zero
        for i in range(n):
            total = total + load(zero, inputs, (i, 0), width)
        batch_mean = total / n
        squares = zero
        for i in range(n):
            centred = load(zero, inputs, (i, 0), width) - batch_mean
            squares = fma(centred, centred, squares)
        unbiased_variance = squares / (n - 1)
        store(fma(MOMENTUM, batch_mean - mean, mean), statistics, (_RUNNING_MEAN, 0), width)
        store(
            fma(MOMENTUM, unbiased_variance - variance, variance), statistics, (_RUNNING_VARIANCE, 0), width
        )
        mean = batch_mean
        variance = squares / n
    inverse_deviation = 1 / sqrt(variance + EPSILON)
    store(mean, statistics, (_MEAN, 0), width)
    store(inverse_deviation, statistics, (_INVERSE_DEVIATION, 0), width)

    # Normalise, scale and shift.
    scale = inverse_deviation * load(zero, affine, (_GAIN, 0), width)
    shift = load(zero, affine, (_SHIFT, 0), width)
    for i in range(n):
        centred = load(zero, inputs, (i, 0), width) - mean
        y = fma(centred, scale, shift)
        if has_relu:
            y = greater(zero, y)
        store(y, outputs, (i, 0), width)


@borrowing
def normalize_backward(
    upstream: ndarray,
    inputs: ndarray,
    affine: ndarray,
    statistics: ndarray,
    in_inputs: ndarray,
    in_affine: ndarray,
    training: bool,
    accumulate: bool,
) -> None:
    """The backward pass. ``inputs``, ``affine``, ``statistics`` and ``training`` are as ``normalize`` left them.

    upstream : (n, width). The gradient in the outputs, before any ReLU.
    in_inputs : (n, width), out. The gradient in the inputs.
    in_affine : (3, width). It gets the gradients in the gain and the shift, added if ``accumulate``.

    A gradient g becomes ``scale * (g - via_mean - centred * via_variance)``. The two corrections are there in
    training, where each row moves the batch's mean and variance.
    """
    zero = wide(inputs, 0)
    n, width = inputs.shape
    mean = load(zero, statistics, (_MEAN, 0), width)
    inverse_deviation = load(zero, statistics, (_INVERSE_DEVIATION, 0), width)

    # Two sums over all rows give the gradients in the gain and the shift, and the corrections.
    in_shift = zero
    moment = zero
    for i in range(n):
        g = load(zero, upstream, (i, 0), width)
        in_shift = in_shift + g
        moment = fma(g, load(zero, inputs, (i, 0), width) - mean, moment)
    in_gain = moment * inverse_deviation
    via_mean = via_variance = zero
    if training:
        via_mean = in_shift / n
        via_variance = in_gain * inverse_deviation / n
    if accumulate:
        in_gain = in_gain + load(zero, in_affine, (_GAIN, 0), width)
        in_shift = in_shift + load(zero, in_affine, (_SHIFT, 0), width)
    store(in_gain, in_affine, (_GAIN, 0), width)
    store(in_shift, in_affine, (_SHIFT, 0), width)

    scale = inverse_deviation * load(zero, affine, (_GAIN, 0), width)
    for i in range(n):
        g = load(zero, upstream, (i, 0), width)
        centred = load(zero, inputs, (i, 0), width) - mean
        store(scale * (g - fma(centred, via_variance, via_mean)), in_inputs, (i, 0), width)
