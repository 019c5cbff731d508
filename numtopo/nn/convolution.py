"""Convolutions that halve or double an image, as dense blocks on its windows.

Between layers an image is one flat row, with its channels last.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from autograd.tracer import getval, isbox

from numtopo.nn.convolution_cpu import SIDE, move_windows
from numtopo.nn.dense import Dense, mlp
from numtopo.nn.interface import Initial, Layer
from numtopo.nn.parameters import Parameters
from numtopo.nn.primitive import record

# The networks of ``convolutional``.
_FIRST_FILTERS = 16  # They double with each convolution.
_MAX_FILTERS = 64
_FINAL_SIDE = 8  # Images are halved until no side is longer.
_MAX_LEADING_CHANNELS = 4


def _half(side: int) -> int:
    return (side + 1) // 2


@dataclass(frozen=True)
class _Images:
    """The larger side of a convolution with 4 × 4 windows, stride 2 and zero padding."""

    height: int
    width: int
    channels: int

    @cached_property
    def _window_grid(self) -> tuple[int, int]:
        """The number of windows down and across an image, which is the size of the smaller side."""
        return _half(self.height), _half(self.width)

    @cached_property
    def _n_windows(self) -> int:
        return _half(self.height) * _half(self.width)

    @cached_property
    def _window_size(self) -> int:
        return SIDE * SIDE * self.channels

    @cached_property
    def _image_size(self) -> int:
        return self.height * self.width * self.channels

    def _unfold(self, rows: np.ndarray) -> np.ndarray:
        """From a row for each image to a row for each window."""
        images = np.ascontiguousarray(rows).reshape(len(rows), self.height, self.width * self.channels)
        windows = np.empty((len(rows), *self._window_grid, SIDE, SIDE * self.channels), rows.dtype)
        move_windows(images, windows, self.channels, False)
        return windows.reshape(-1, self._window_size)

    def _fold(self, rows: np.ndarray) -> np.ndarray:
        """The way back, adding up where windows overlap. Each of the two is the other's backward pass."""
        windows = rows.reshape(-1, *self._window_grid, SIDE, SIDE * self.channels)
        images = np.zeros((len(windows), self.height, self.width * self.channels), rows.dtype)
        move_windows(images, windows, self.channels, True)
        return images.reshape(len(images), -1)


def _reshaped(x: Any, n_rows: int) -> Any:
    return record(x, getval(x).reshape(n_rows, -1), lambda upstream: upstream.reshape(x.shape))


@dataclass(frozen=True)
class Convolution(_Images, Layer):
    """A convolution with 4 × 4 windows and stride 2, which halves each side of an image, rounding up.

    Each row of its input and of its output is one image, with the channels last.

    Parameters
    ----------
    height, width, channels : int
        The size of the images that it takes.
    filters : int
        The channels of the images that it gives.
    block : str, default "relu"
        What follows the convolution, as for ``Dense``.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> network = nt.nn.Network("net", [nt.nn.Convolution(28, 28, 1, filters=16)])
    >>> network.initialize(28 * 28, np.random.default_rng(0)).n_outputs == 14 * 14 * 16
    True
    """

    filters: int
    block: str = "relu"

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        if n_inputs != self._image_size:
            raise ValueError(f"Layer {prefix[:-1]} gets {n_inputs} columns, which do not fit {self}.")
        start = Dense(self.filters, self.block).initialize(prefix, self._window_size, rng)
        return start._replace(n_outputs=self._n_windows * self.filters)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        windows = self._unfold(getval(x))
        if isbox(x):
            windows = record(x, windows, self._fold)
        pixels = Dense(self.filters, self.block)(parameters, prefix, windows, rng)
        return _reshaped(pixels, len(x))


@dataclass(frozen=True)
class TransposedConvolution(_Images, Layer):
    """The way back from a ``Convolution``: it takes images of half the size, with any number of channels.

    Parameters
    ----------
    height, width, channels : int
        The size of the images that it gives.
    relu : bool, default True
        Whether a ReLU follows.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> network = nt.nn.Network("net", [nt.nn.TransposedConvolution(28, 28, 1)])
    >>> network.initialize(14 * 14 * 16, np.random.default_rng(0)).n_outputs
    784
    """

    relu: bool = True

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        filters, rest = divmod(n_inputs, self._n_windows)
        if rest:
            raise ValueError(f"Layer {prefix[:-1]} gets {n_inputs} columns, which do not fit {self}.")
        start = Dense(self._window_size).initialize(prefix, filters, rng)
        return start._replace(n_outputs=self._image_size)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        pixels = _reshaped(x, len(x) * self._n_windows)
        windows = Dense(self._window_size)(parameters, prefix, pixels, rng)
        images = self._fold(getval(windows))
        if self.relu:
            np.maximum(images, 0, out=images)

        def backward(upstream: np.ndarray) -> np.ndarray:
            if self.relu:
                upstream = upstream * (images > 0)  # A product is faster than np.where, which branches.
            return self._unfold(upstream)

        return record(windows, images, backward)


@dataclass(frozen=True)
class Transpose(Layer):
    """Read each row as a matrix and transpose it, as from channels first to channels last.

    Parameters
    ----------
    n_rows : int
        The rows of each matrix, before it is transposed.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> network = nt.nn.Network("net", [nt.nn.Transpose(2)])
    >>> network(nt.nn.Parameters({}), np.array([[1, 2, 3, 4, 5, 6]]))
    array([[1, 4, 2, 5, 3, 6]])
    """

    n_rows: int

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        values = getval(x)
        n_columns = values.shape[1] // self.n_rows
        output = _transpose_each(values, self.n_rows)
        return record(x, output, lambda upstream: _transpose_each(upstream, n_columns))


def _transpose_each(batch: np.ndarray, n_rows: int) -> np.ndarray:
    matrices = batch.reshape(len(batch), n_rows, -1)
    return matrices.swapaxes(1, 2).reshape(batch.shape)


def convolutional(shape: tuple[int, ...], hidden: list[int], n_codes: int) -> tuple[list[Layer], list[Layer]]:
    """An encoder and a decoder for images of shape (h, w), (h, w, c) or, with at most 4 channels, (c, h, w)."""
    down: list[Layer] = []
    up: list[Layer] = []  # The decoder's layers, from its output inwards.
    if len(shape) == 2:
        height, width = shape
        channels = 1
    elif shape[0] <= _MAX_LEADING_CHANNELS < shape[2]:
        channels, height, width = shape
        down.append(Transpose(channels))
        up.append(Transpose(height * width))
    else:
        height, width, channels = shape

    for level in itertools.count():
        filters = min(_FIRST_FILTERS * 2**level, _MAX_FILTERS)
        down.append(Convolution(height, width, channels, filters))
        up.append(TransposedConvolution(height, width, channels, relu=level > 0))
        height = _half(height)
        width = _half(width)
        channels = filters
        if max(height, width) <= _FINAL_SIDE:
            break

    encoder = [*down, *mlp(hidden, n_codes)]
    widening = [Dense(units, "relu") for units in [*reversed(hidden), height * width * channels]]
    decoder = [*widening, *reversed(up)]
    return encoder, decoder
