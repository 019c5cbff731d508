"""Neural persistence of a convolution whose filters are unrolled over an input of known size."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from numtopo.validation import as_floats, check_finite, check_integer, check_number
from numtopo.weights.convolution_cpu import span_filters
from numtopo.weights.persistence import NeuralPersistence, check_order, network_scale, summarize
from numtopo.weights.tensors import as_array
from numtopo.weights.tree import LayerTree

Sizes = int | Sequence[int]
_MAX_VERTICES = 200_000_000  # Over all filters. The result takes 28 bytes for each.


def convolution_persistence(
    kernel: Any,
    input_size: Sizes,
    p: float = 2,
    *,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    scale: float | None = None,
) -> NeuralPersistence:
    """The exact neural persistence of each filter's graph of input and output positions.

    ``kernel`` has the shape (filters, channels, *window) and ``input_size`` one size for each axis of
    the window. The result has a layer for each filter, whose edges are (output, input) in flat
    positions, and its ``mean`` is the convolution's. Weights are divided by ``scale``: pass the whole
    network's to compare with its other layers. The default is the kernel's largest magnitude.
    """
    check_order(p)
    array = as_array(kernel)
    if array.ndim < 3 or array.size == 0:
        raise ValueError(f"kernel must have the shape (filters, channels, *window), not {array.shape}.")
    n_filters, n_channels, *window = array.shape
    weights = abs(as_floats(array.reshape(n_filters, -1)))
    peak = check_finite(weights, "kernel")
    scale = (
        network_scale({"kernel": weights}) if scale is None else check_number("scale", scale, positive=True)
    )
    if peak > scale:
        raise ValueError(f"scale is {scale}, below the kernel's largest magnitude, {peak}.")
    given = {"input_size": input_size, "stride": stride, "padding": padding, "dilation": dilation}
    sizes, *geometry = (_per_axis(name, value, len(window)) for name, value in given.items())
    n_inputs = n_channels * math.prod(sizes)
    if (
        n_filters * (n_inputs + math.prod(s + 2 * pad for s, pad in zip(sizes, geometry[1], strict=True)))
        > _MAX_VERTICES
    ):
        raise ValueError(
            f"The graphs exceed {_MAX_VERTICES:,} vertices in all. Pass fewer filters at a time."
        )
    sources = _sources(window, sizes, *geometry)

    order = np.argsort(-weights, axis=1, kind="stable")
    edges, used = np.empty((n_filters, n_inputs + sources.shape[1] - 1, 2), np.int32), np.empty_like(order)
    span_filters(sources, math.prod(sizes), order, edges, used)
    available = (sources >= 0).sum(axis=1)[order % len(sources)]
    trees = {}
    for f, descending in enumerate(np.take_along_axis(weights, order, axis=1)):
        size = used[f].sum()
        trees[f"filter {f}"] = LayerTree(
            (sources.shape[1], n_inputs),
            edges[f, :size],
            descending.repeat(used[f]),
            _first(size, descending, available[f]),
            _first(size, descending[::-1], available[f, ::-1]),
        )
    return summarize(trees, p, scale, {})


def _per_axis(name: str, value: Any, n_axes: int) -> list[int]:
    values = list(value) if np.iterable(value) else [value] * n_axes
    if len(values) != n_axes:
        raise ValueError(f"{name} needs one number for each of the window's {n_axes} axes, not {value!r}.")
    return [check_integer(name, number, int(name != "padding")) for number in values]


def _sources(
    window: list[int], sizes: list[int], strides: list[int], pads: list[int], dilations: list[int]
) -> np.ndarray:
    """For each offset in the window and each output, the input position, or −1 in the padding."""
    positions = np.pad(
        np.arange(math.prod(sizes)).reshape(sizes), [(pad, pad) for pad in pads], constant_values=-1
    )
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(window, dilations, strict=True)]
    if np.greater(spans, positions.shape).any():
        raise ValueError(f"The window spans {spans}, more than the padded input's {list(positions.shape)}.")
    windows = np.lib.stride_tricks.sliding_window_view(positions, spans)
    taken = windows[tuple(slice(None, None, step) for step in strides + dilations)]
    return taken.reshape(-1, math.prod(window)).T.copy()


def _first(size: int, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """``values.repeat(counts)[:size]`` without the rest."""
    return values.repeat(np.diff(np.minimum(counts.cumsum(), size), prepend=0))
