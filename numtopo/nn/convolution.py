"""Convolutions that halve or double an image, as dense blocks on its windows.

Between layers an image is one flat row, with its channels last.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from autograd.tracer import getval, isbox

from numtopo.nn.convolution_cpu import SIDE, move_windows
from numtopo.nn.dense import Dense
from numtopo.nn.network import Initial, Layer
from numtopo.nn.parameters import Parameters
from numtopo.nn.primitive import record


@dataclass(frozen=True)
class _Images:
    """The larger side of a convolution with 4 × 4 windows, stride 2 and zero padding."""

    height: int
    width: int
    channels: int

    @property
    def _halved(self) -> tuple[int, int]:
        return (self.height + 1) // 2, (self.width + 1) // 2

    def _unfold(self, rows: np.ndarray) -> np.ndarray:
        images = np.ascontiguousarray(rows).reshape(len(rows), self.height, self.width * self.channels)
        windows = np.empty((len(rows), *self._halved, SIDE, SIDE * self.channels), rows.dtype)
        move_windows(images, windows, self.channels, False)
        return windows.reshape(-1, SIDE * SIDE * self.channels)

    def _fold(self, rows: np.ndarray) -> np.ndarray:
        windows = rows.reshape(-1, *self._halved, SIDE, SIDE * self.channels)
        images = np.zeros((len(windows), self.height, self.width * self.channels), rows.dtype)
        move_windows(images, windows, self.channels, True)
        return images.reshape(len(images), -1)


def _reshaped(x: Any, n_rows: int) -> Any:
    return record(x, getval(x).reshape(n_rows, -1), lambda g: g.reshape(x.shape))


@dataclass(frozen=True)
class Convolution(_Images):
    """From images of the given size to ones of half that size, rounded up, with ``filters`` channels."""

    filters: int
    block: str = "relu"

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        if n_inputs != self.height * self.width * self.channels:
            raise ValueError(f"Layer {prefix[:-1]} gets {n_inputs} columns, which do not fit {self}.")
        start = Dense(self.filters, self.block).initialize(prefix, SIDE * SIDE * self.channels, rng)
        return start._replace(n_outputs=self._halved[0] * self._halved[1] * self.filters)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        windows = self._unfold(getval(x))
        windows = record(x, windows, self._fold) if isbox(x) else windows
        return _reshaped(Dense(self.filters, self.block)(parameters, prefix, windows, rng), len(x))


@dataclass(frozen=True)
class TransposedConvolution(_Images):
    """The way back, to images of the given size, with a ReLU if ``relu``."""

    relu: bool = True

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        filters, rest = divmod(n_inputs, self._halved[0] * self._halved[1])
        if rest:
            raise ValueError(f"Layer {prefix[:-1]} gets {n_inputs} columns, which do not fit {self}.")
        start = Dense(SIDE * SIDE * self.channels).initialize(prefix, filters, rng)
        return start._replace(n_outputs=self.height * self.width * self.channels)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        pixels = _reshaped(x, len(x) * self._halved[0] * self._halved[1])
        windows = Dense(SIDE * SIDE * self.channels)(parameters, prefix, pixels, rng)
        images = self._fold(getval(windows))
        if self.relu:
            np.maximum(images, 0, out=images)
        return record(windows, images, lambda g: self._unfold(g * (images > 0) if self.relu else g))


@dataclass(frozen=True)
class Transpose:
    """Read each row as a matrix with ``n_rows`` rows and transpose it, as from channels first to last."""

    n_rows: int

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        return Initial({}, {}, n_inputs)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        def turned(rows: np.ndarray, n_rows: int) -> np.ndarray:
            return rows.reshape(len(rows), n_rows, -1).swapaxes(1, 2).reshape(rows.shape)

        return record(x, turned(getval(x), self.n_rows), lambda g: turned(g, x.shape[1] // self.n_rows))


def convolutional(shape: tuple[int, ...], hidden: list[int], n_codes: int) -> tuple[list[Layer], list[Layer]]:
    """An encoder and a decoder for images of shape (h, w), (h, w, c) or, with at most 4 channels, (c, h, w)."""
    channels_first = len(shape) == 3 and shape[0] <= 4 < shape[2]
    height, width, channels = (*shape[1:], shape[0]) if channels_first else (*shape, 1)[:3]
    down: list[Layer] = [Transpose(channels)] if channels_first else []
    up: list[Layer] = [Transpose(height * width)] if channels_first else []
    for level in range(max(1, ((max(height, width) - 1) // 8).bit_length())):  # Down to at most 8 × 8.
        down.append(Convolution(height, width, channels, filters := min(16 << level, 64)))
        up.append(TransposedConvolution(height, width, channels, relu=level > 0))
        height, width, channels = (height + 1) // 2, (width + 1) // 2, filters
    encoder = [*down, *(Dense(units, "relu") for units in hidden), Dense(n_codes)]
    return encoder, [
        *(Dense(units, "relu") for units in [*hidden[::-1], height * width * channels]),
        *up[::-1],
    ]
