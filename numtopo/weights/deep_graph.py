"""Deep graph persistence (Girrbach et al., 2023)."""

import itertools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from numtopo.io.ordering import natural_order
from numtopo.nn.products_cpu import TRANSPOSE_A, TRANSPOSE_B, max_min_product
from numtopo.validation import as_floats, check_finite, some
from numtopo.weights.layer_tree import layer_tree
from numtopo.weights.layers import Layers, Patterns
from numtopo.weights.persistence import NeuralPersistence, check_order, network_scale, summarize

_NAME = "inputs to outputs"


def deep_graph_persistence(
    weights: Any, p: float = 2, *, include: Patterns = (), exclude: Patterns = (), layout: str | None = None
) -> NeuralPersistence:
    """The neural persistence of the widest paths from a network's inputs to its outputs.

    A path is as wide as its lightest weight. Each layer is standardised first, so the result does not depend
    on the layers' variances.

    Parameters
    ----------
    weights : array-like, list, mapping, model or path
        As for ``neural_persistence``. The layers must chain, in their order or that of ``include``.
    p : float
        The norm of the lifetimes, at least 1.
    include, exclude : str or sequence of str
        Patterns for the tensors' names, as for ``neural_persistence``.
    layout : {"in-out", "out-in"}, optional
        The order of each matrix's axes. It is needed only for named layers that chain both ways.

    Returns
    -------
    NeuralPersistence
        With one layer, of inputs × outputs. Its ``chained`` names the layers that the paths run through.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> rng = np.random.default_rng(0)
    >>> nt.deep_graph_persistence([rng.normal(size=(6, 4)), rng.normal(size=(4, 2))]).shapes
    [(6, 2)]
    """
    p = check_order(p)
    layers = Layers(weights, include, exclude, layout)
    names = _chain(layers)
    is_outputs_first = _is_outputs_first(layers, names, trust_layout=layout is not None)
    tree = layer_tree(_NAME, _widest_paths(layers, names, is_outputs_first))
    scale = network_scale({_NAME: tree.weights})
    result = summarize({_NAME: tree}, p, scale, layers.left_out)
    return replace(result, chained=tuple(names))


def _widest_paths(layers: Layers, names: list[str], is_outputs_first: bool) -> np.ndarray:
    """The width of the widest path from each input to each output: the layers' max-min product."""
    paths = _standardized(names[0], layers.matrix(names[0]))
    are_paths_transposed = is_outputs_first
    n_inputs = paths.shape[1] if is_outputs_first else paths.shape[0]
    for name in names[1:]:
        step = _standardized(name, layers.matrix(name))
        n_outputs = step.shape[0] if is_outputs_first else step.shape[1]
        flags = 0
        if are_paths_transposed:
            flags |= TRANSPOSE_A
        if is_outputs_first:
            flags |= TRANSPOSE_B
        dtype = np.result_type(paths, step)
        longer = np.empty((n_inputs, n_outputs), dtype)
        max_min_product(paths.astype(dtype, copy=False), step.astype(dtype, copy=False), longer, flags)
        paths = longer
        are_paths_transposed = False
    return paths.T if are_paths_transposed else paths


def _chain(layers: Layers) -> list[str]:
    """The layers' names from the inputs to the outputs."""
    names = list(layers.forms)
    if stacks := [name for name in names if layers.forms[name].n_stacked]:
        raise ValueError(f"The layers do not chain: there are several side by side in {some(stacks)}.")
    if names == sorted(names) and not layers.include:  # JAX sorts Dense_10 before Dense_2.
        names.sort(key=natural_order)
    if not _layouts_that_chain(layers, names):
        # A tied weight that the paths cross twice stays. One that breaks the chain is only a second name.
        distinct = layers.measure(lambda name, matrix: None)
        names = [name for name in names if name in distinct]
    if not layers.has_order:
        raise ValueError(f"The source keeps no order of its layers. List them with include: {some(names)}.")
    return names


def _layouts_that_chain(layers: Layers, names: list[str]) -> list[str]:
    """The layouts in which each layer has as many outputs as the next has inputs."""
    pairs = list(itertools.pairwise(layers.forms[name].shape for name in names))
    layouts = []
    if all(earlier[1] == later[0] for earlier, later in pairs):
        layouts.append("in-out")
    if all(earlier[0] == later[1] for earlier, later in pairs):
        layouts.append("out-in")
    return layouts


def _is_outputs_first(layers: Layers, names: list[str], trust_layout: bool) -> bool:
    """The user's layout is binding. One that is only presumed gives way if the other alone chains."""
    fitting = _layouts_that_chain(layers, names)
    if layers.layout in fitting:
        return layers.layout == "out-in"
    if trust_layout or not fitting:
        shapes = [layers.forms[name].shape for name in names]
        raise ValueError(f"The layers do not chain: their shapes are {shapes[:8]}. Choose some with include.")
    if len(fitting) > 1 and len(names) > 1:
        raise ValueError("The layers chain both ways. Pass the layout: 'out-in' for PyTorch, or 'in-out'.")
    return fitting[0] == "out-in"


def _standardized(name: str, weights: np.ndarray) -> np.ndarray:
    """|w − mean| / deviation for each weight."""
    matrix = as_floats(weights)
    peak = check_finite(matrix, f"Layer {name!r}")
    centred = matrix / (peak or 1)  # So that the squares stay in range.
    centred -= centred.mean(dtype=np.float64)
    squares_by_row = np.einsum("ij,ij->i", centred, centred)
    deviation = math.sqrt(squares_by_row.sum(dtype=np.float64) / centred.size)
    if deviation == 0:
        raise ValueError(f"All weights of layer {name!r} are equal, so it cannot be standardised.")
    np.abs(centred, out=centred)
    centred /= deviation
    return centred
