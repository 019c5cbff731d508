"""Kruskal's algorithm on the graphs of a convolution's filters, without building them."""

import numpy as np
from numpy import ndarray

from numtopo.geometry.trees.union_find_cpu import find_root
from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for


@helper
def _filter_task(
    f: int, sources: ndarray, n_positions: int, order: ndarray, edges: ndarray, counts: ndarray
) -> None:
    n_offsets, n_outputs = sources.shape
    parent = np.arange(edges.shape[1] + 1)
    n_found = 0
    for rank in range(order.shape[1]):
        channel, offset = divmod(order[f, rank], n_offsets)
        before = n_found
        for output in range(n_outputs if n_found < edges.shape[1] else 0):
            if sources[offset, output] >= 0:
                source = channel * n_positions + sources[offset, output]
                a, b = find_root(parent, output), find_root(parent, n_outputs + source)
                if a != b:
                    parent[max(a, b)] = min(a, b)
                    edges[f, n_found, 0], edges[f, n_found, 1] = output, source
                    n_found += 1
        counts[f, rank] = n_found - before


@kernel
def span_filters(sources: ndarray, n_positions: int, order: ndarray, edges: ndarray, counts: ndarray) -> None:
    """Each filter's maximum spanning forest, as (output, input) edges and a count for each weight.

    ``sources[offset, output]`` is the position that an output reads at a kernel offset, or −1 in the
    padding. ``order`` lists each filter's weights from the heaviest down.
    """
    parallel_for(_filter_task, len(order), (sources, n_positions, order, edges, counts), True)
