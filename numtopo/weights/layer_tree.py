"""The maximum spanning tree of one weight matrix: the minimum one for edges of length −|w|."""

import functools
from typing import Any, NamedTuple

import numpy as np

from numtopo.geometry.trees.forest import Forest
from numtopo.validation.devices import kernels
from numtopo.weights.extremes import extreme_weights
from numtopo.weights.layer_graph import LayerGraph, layer_graph

_kernels = functools.cache(functools.partial(kernels, "weights.layer_tree"))


class LayerTree(NamedTuple):
    """A layer's tree. The weights are magnitudes, not yet divided by the network's largest."""

    shape: tuple[int, int]
    edges: np.ndarray  # (row, column), from the heaviest down.
    weights: np.ndarray
    heaviest: np.ndarray  # As many of the layer's largest weights as the tree has edges.
    lightest: np.ndarray


def layer_tree(name: str, weights: Any, gpu: bool = False) -> LayerTree:
    """The tree of the matrix ``weights``, with what its bounds need. ``name`` is for messages."""
    n_rows, n_columns = weights.shape
    graph = layer_graph(name, weights, gpu)
    extremes = extreme_weights(graph)
    forest = Forest(n_rows + n_columns, graph.matrix.dtype)
    # The heaviest edges come first in Kruskal's order, so their forest is a part of the tree.
    forest.add(graph.edges_at(extremes.places), -extremes.above)
    _complete(forest, graph)
    edges, lengths = forest.in_order()
    edges[:, 1] -= n_rows  # From vertices to columns.
    return LayerTree((n_rows, n_columns), edges, abs(lengths), extremes.heaviest, extremes.lightest)


def tree_weights(name: str, weights: np.ndarray) -> np.ndarray:
    """The magnitudes on the tree alone, in no order."""
    graph = layer_graph(name, weights)
    graph.check_finite()
    forest = Forest(sum(weights.shape), graph.matrix.dtype)
    _complete(forest, graph)
    return -forest.lengths


def _complete(forest: Forest, graph: LayerGraph) -> None:
    """Grow the forest to the tree by Borůvka's rounds."""
    heaviest_edges = _kernels(graph.gpu).heaviest_edges
    forest.complete(functools.partial(heaviest_edges, graph.matrix, graph.first_vertices, graph.n_tasks))
