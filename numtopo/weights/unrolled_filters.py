"""Neural persistence of a convolution whose filters are unrolled over an input of known size."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.runtime.limits import check_memory
from numtopo.validation import as_floats, check_finite, check_integer, check_number
from numtopo.weights.layer_tree import LayerTree
from numtopo.weights.layers.tensors import as_array
from numtopo.weights.persistence import NeuralPersistence, check_order, network_scale, summarize
from numtopo.weights.unrolled_filters_cpu import IN_PADDING, span_filters

Sizes = int | Sequence[int]
_MAX_VERTICES = 200_000_000  # Over all filters. The result takes 28 bytes for each.


class _Sliding(NamedTuple):
    """How a window slides over the input, with a number for each axis."""

    window: list[int]
    input_size: list[int]
    stride: list[int]
    padding: list[int]
    dilation: list[int]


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

    Parameters
    ----------
    kernel : array-like of shape (n_filters, n_channels, *window)
        The convolution's weights.
    input_size : int or sequence of int
        The input's size along each axis of the window. One number stands for all axes.
    p : float
        The norm of the lifetimes, at least 1.
    stride, padding, dilation : int or sequence of int
        As in the convolution. The padding is zeros, at both ends of each axis.
    scale : float, optional
        What the weights are divided by: pass the whole network's to compare with its other layers. The
        default is the kernel's largest magnitude.

    Returns
    -------
    NeuralPersistence
        With a layer for each filter, whose edges are (output, input) in flat positions. Its ``mean`` is the
        convolution's.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> kernel = np.random.default_rng(0).normal(size=(2, 1, 3, 3))
    >>> nt.convolution_persistence(kernel, input_size=8).shapes
    [(36, 64), (36, 64)]
    """
    p = check_order(p)
    array = as_array(kernel)
    if array.ndim < 3 or array.size == 0:
        raise ValueError(f"kernel must have the shape (filters, channels, *window), not {array.shape}.")
    n_filters, n_channels, *window = array.shape
    magnitudes = abs(as_floats(array.reshape(n_filters, -1)))
    scale = _checked_scale(scale, magnitudes)
    sliding = _Sliding(
        window,
        _per_axis("input_size", input_size, len(window), minimum=1),
        _per_axis("stride", stride, len(window), minimum=1),
        _per_axis("padding", padding, len(window), minimum=0),
        _per_axis("dilation", dilation, len(window), minimum=1),
    )
    _check_size(n_filters, n_channels, sliding)
    trees = _filter_trees(magnitudes, n_channels, sliding)
    return summarize({f"filter {f}": tree for f, tree in enumerate(trees)}, p, scale, {})


def _checked_scale(scale: float | None, magnitudes: np.ndarray) -> float:
    peak = check_finite(magnitudes, "kernel")
    if scale is None:
        return network_scale({"kernel": magnitudes})
    scale = check_number("scale", scale, positive=True)
    if peak > scale:
        raise ValueError(f"scale is {scale}, below the kernel's largest magnitude, {peak}.")
    return scale


def _per_axis(name: str, value: Any, n_axes: int, minimum: int) -> list[int]:
    values = list(value) if np.iterable(value) else [value] * n_axes
    if len(values) != n_axes:
        raise ValueError(f"{name} needs one number for each of the window's {n_axes} axes, not {value!r}.")
    return [check_integer(name, number, minimum) for number in values]


def _check_size(n_filters: int, n_channels: int, sliding: _Sliding) -> None:
    n_inputs = n_channels * math.prod(sliding.input_size)
    padded_size = [size + 2 * pad for size, pad in zip(sliding.input_size, sliding.padding, strict=True)]
    most_outputs = math.prod(padded_size)
    if n_filters * (n_inputs + most_outputs) > _MAX_VERTICES:
        raise ValueError(
            f"The graphs exceed {_MAX_VERTICES:,} vertices in all. Pass fewer filters at a time."
        )


def _sources(sliding: _Sliding) -> np.ndarray:
    """For each offset in the window and each output, the input position, or ``IN_PADDING``."""
    positions = np.arange(math.prod(sliding.input_size)).reshape(sliding.input_size)
    padded = np.pad(positions, [(pad, pad) for pad in sliding.padding], constant_values=IN_PADDING)
    spans = [(size - 1) * gap + 1 for size, gap in zip(sliding.window, sliding.dilation, strict=True)]
    if np.greater(spans, padded.shape).any():
        raise ValueError(f"The window spans {spans}, more than the padded input's {list(padded.shape)}.")
    windows = np.lib.stride_tricks.sliding_window_view(padded, spans)  # Axes of outputs, then of offsets.
    steps = [*sliding.stride, *sliding.dilation]
    taken = windows[tuple(slice(None, None, step) for step in steps)]
    check_memory(2 * taken.nbytes, "Unrolling the window", "Pass a smaller input_size.")
    return taken.reshape(-1, math.prod(sliding.window)).T.copy()


def _filter_trees(magnitudes: np.ndarray, n_channels: int, sliding: _Sliding) -> list[LayerTree]:
    """The maximum spanning forest of each row of ``magnitudes``."""
    sources = _sources(sliding)
    n_offsets, n_outputs = sources.shape
    n_positions = math.prod(sliding.input_size)
    n_inputs = n_channels * n_positions
    order = np.argsort(-magnitudes, axis=1, kind="stable")
    edges = np.empty((len(magnitudes), n_outputs + n_inputs - 1, 2), np.int32)
    in_forest = np.empty_like(order)  # For each weight, how many edges of the forest bear it.
    span_filters(sources, n_positions, order, edges, in_forest)
    edges_at_offset = (sources != IN_PADDING).sum(axis=1)
    in_graph = edges_at_offset[order % n_offsets]  # How many edges of the graph bear it.

    trees = []
    for f, descending in enumerate(np.take_along_axis(magnitudes, order, axis=1)):
        size = in_forest[f].sum()
        tree = LayerTree(
            shape=(n_outputs, n_inputs),
            edges=edges[f, :size],
            weights=descending.repeat(in_forest[f]),
            heaviest=_repeat_up_to(size, descending, in_graph[f]),
            lightest=_repeat_up_to(size, descending[::-1], in_graph[f, ::-1]),
        )
        trees.append(tree)
    return trees


def _repeat_up_to(size: int, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """``values.repeat(counts)[:size]``, without making the rest."""
    ends = np.minimum(counts.cumsum(), size)
    return values.repeat(np.diff(ends, prepend=0))
