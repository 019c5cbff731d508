"""Kruskal's algorithm on the graphs of a convolution's filters, without building them.

A filter's vertices are the output positions, and after them the input positions of each channel. Each of its
weights stands for one edge at every output.
"""

import numpy as np
from numpy import ndarray

from numtopo.geometry.trees.union_find_cpu import ALREADY_JOINED, unite
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for

IN_PADDING = -1


@helper
def _filter_task(
    f: int, sources: ndarray, n_positions: int, order: ndarray, edges: ndarray, counts: ndarray
) -> None:
    n_offsets, n_outputs = sources.shape
    n_vertices = edges.shape[1] + 1
    parent = np.arange(n_vertices)
    n_found = 0
    for rank in range(order.shape[1]):
        counts[f, rank] = 0
        if n_found == n_vertices - 1:
            continue
        channel, offset = divmod(order[f, rank], n_offsets)
        n_before = n_found
        for output in range(n_outputs):
            position = sources[offset, output]
            if position == IN_PADDING:
                continue
            source = channel * n_positions + position
            if unite(parent, output, n_outputs + source) != ALREADY_JOINED:
                edges[f, n_found, 0] = output
                edges[f, n_found, 1] = source
                n_found += 1
        counts[f, rank] = n_found - n_before


@kernel
def span_filters(sources: ndarray, n_positions: int, order: ndarray, edges: ndarray, counts: ndarray) -> None:
    """Find each filter's maximum spanning forest.

    Parameters
    ----------
    sources : (n_offsets, n_outputs)
        The input position that each output reads at each offset in the window, or ``IN_PADDING``.
    n_positions
        The number of input positions in one channel.
    order : (n_filters, n_channels * n_offsets)
        Each filter's weights, from the heaviest down.
    edges : (n_filters, n_vertices - 1, 2), out
        The forest's edges (output, input), from the heaviest down. The rest is left as it is.
    counts : like ``order``, out
        How many of the edges each weight gave.
    """
    parallel_for(_filter_task, len(order), (sources, n_positions, order, edges, counts), True)
