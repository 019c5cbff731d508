"""Deep graph persistence (Girrbach et al., 2023)."""

import itertools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from numtopo.io.ordering import natural_order
from numtopo.nn.products_cpu import TRANSPOSE_A, TRANSPOSE_B, max_min_product
from numtopo.validation import as_floats, check_finite, some
from numtopo.weights.layers import Layers, Patterns
from numtopo.weights.persistence import NeuralPersistence, check_order, network_scale, summarize
from numtopo.weights.tree import layer_tree

_NAME = "inputs to outputs"


def deep_graph_persistence(
    weights: Any, p: float = 2, *, include: Patterns = (), exclude: Patterns = (), layout: str | None = None
) -> NeuralPersistence:
    """The neural persistence of the widest paths from a network's inputs to its outputs.

    The layers must chain, in their order or that of ``include``. Each is standardised, so the result does
    not depend on their variances. ``weights``, ``include`` and ``exclude`` are as for ``neural_persistence``.
    ``layout`` is "in-out" or "out-in", and is needed only for named layers that chain both ways.
    """
    check_order(p)
    layers = Layers(weights, include, exclude, layout)
    names = _chain(layers)
    flipped = _is_outputs_first(layers, names, trust_layout=layout is not None)
    first, *rest = names
    paths = _standardized(first, layers.matrix(first))
    flags = (TRANSPOSE_A | TRANSPOSE_B) * flipped
    n_inputs = paths.shape[flipped]
    for name in rest:
        step = _standardized(name, layers.matrix(name))
        dtype = np.result_type(paths, step)
        longer = np.empty((n_inputs, step.shape[not flipped]), dtype)
        max_min_product(paths.astype(dtype, copy=False), step.astype(dtype, copy=False), longer, flags)
        paths, flags = longer, flags & ~TRANSPOSE_A
    # Dividing by the network's largest weight first would cancel in this last division.
    tree = layer_tree(_NAME, paths.T if flags & TRANSPOSE_A else paths)
    result = summarize({_NAME: tree}, p, network_scale({_NAME: tree.weights}), layers.left_out)
    return replace(result, chained=tuple(names))


def _chain(layers: Layers) -> list[str]:
    """The layers' names from the inputs to the outputs."""
    names = list(layers.forms)
    if stacks := [name for name in names if layers.forms[name].n_stacked]:
        raise ValueError(f"The layers do not chain: there are several side by side in {some(stacks)}.")
    if names == sorted(names) and not layers.include:  # JAX sorts Dense_10 before Dense_2.
        names.sort(key=natural_order)
    if not any(_ways_to_chain(layers, names).values()):
        # A tied weight that the paths cross twice stays. One that breaks the chain is only a second name.
        distinct = layers.measure(lambda name, matrix: None)
        names = [name for name in names if name in distinct]
    if not layers.has_order:
        raise ValueError(f"The source keeps no order of its layers. List them with include: {some(names)}.")
    return names


def _ways_to_chain(layers: Layers, names: list[str]) -> dict[str, bool]:
    pairs = list(itertools.pairwise(layers.forms[name].shape for name in names))
    return {"in-out": all(a[1] == b[0] for a, b in pairs), "out-in": all(a[0] == b[1] for a, b in pairs)}


def _is_outputs_first(layers: Layers, names: list[str], trust_layout: bool) -> bool:
    shapes = [layers.forms[name].shape for name in names]
    chains = _ways_to_chain(layers, names)
    if layers.layout and (trust_layout or chains[layers.layout]):
        chains = {layers.layout: chains[layers.layout]}
    fitting = [layout for layout, chained in chains.items() if chained]
    if not fitting:
        raise ValueError(f"The layers do not chain: their shapes are {shapes[:8]}. Choose some with include.")
    if len(fitting) > 1 and len(names) > 1:
        raise ValueError("The layers chain both ways. Pass the layout: 'out-in' for PyTorch, or 'in-out'.")
    return fitting[0] == "out-in"


def _standardized(name: str, weights: np.ndarray) -> np.ndarray:
    matrix = as_floats(weights)
    centred = matrix / (check_finite(matrix, f"Layer {name!r}") or 1)
    centred -= centred.mean(dtype=np.float64)
    deviation = math.sqrt(np.einsum("ij,ij->i", centred, centred).sum(dtype=np.float64) / centred.size)
    if deviation == 0:
        raise ValueError(f"All weights of layer {name!r} are equal, so it cannot be standardised.")
    np.abs(centred, out=centred)
    centred /= deviation
    return centred
