"""Neural persistence of the layers of a network."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from numtopo.validation import some
from numtopo.validation.devices import check_device
from numtopo.weights.layers import Layers, Patterns
from numtopo.weights.tree import LayerTree, layer_tree


@dataclass(frozen=True, repr=False)
class NeuralPersistence:
    """The neural persistence of each layer, in the order of ``names``.

    Attributes
    ----------
    shapes
        The matrices' shapes. A layer has n = rows + columns vertices.
    values, normalized, mean
        The p-norms of the diagrams, those over (n − 1)^(1/p), and the mean of the latter.
    bounds, normalized_bounds
        A row (lower, upper) for each layer, from its n − 1 largest and smallest weights.
    diagrams
        For each layer, n points (1, death), from the heaviest edge down to (1, 0).
    edges
        For each layer, the (row, column) of its tree's edges, in the diagram's order.
    scale
        The largest magnitude of a weight, by which all were divided.
    left_out
        The tensors that did not count, each with the reason.
    tied
        For each layer that is left out as tied, the name under which it counts.
    trees
        Each layer's spanning tree before the division, also under a tied weight's other names.
    chained
        For deep graph persistence, the layers that the paths run through.
    """

    names: list[str]
    shapes: list[tuple[int, int]]
    values: np.ndarray
    normalized: np.ndarray
    mean: float
    bounds: np.ndarray
    normalized_bounds: np.ndarray
    diagrams: list[np.ndarray]
    edges: list[np.ndarray]
    scale: float
    p: float
    left_out: dict[str, str]
    tied: Mapping[str, str] = field(default_factory=dict)
    trees: Mapping[str, LayerTree] = field(default_factory=dict)
    chained: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"NeuralPersistence(mean={self.mean:.6g}, p={self.p:g}, names=[{some(self.names)}])"


def neural_persistence(
    weights: Any,
    p: float = 2,
    device: str = "cpu",
    *,
    include: Patterns = (),
    exclude: Patterns = (),
    biases: bool = False,
    layout: str | None = None,
) -> NeuralPersistence:
    """The neural persistence of each layer of a network.

    Parameters
    ----------
    weights
        A matrix or a list of them, a mapping or (name, tensor) pairs, a pytree, a model, or a checkpoint's path.
    p
        The norm of the lifetimes, at least 1.
    device
        "cpu" or "cuda".
    include, exclude
        Shell-style patterns for the tensors' names. Tensors that are no layers are left out, unless
        ``include`` names them in full.
    biases
        Whether each bias is appended as one more input.
    layout
        "in-out" or "out-in": which side of a square matrix its bias belongs to, where the other layers
        do not show it.

    Returns
    -------
    NeuralPersistence

    Raises
    ------
    ValueError
        If there is no layer, a weight is not finite, or a quantised weight cannot be recovered.
    """
    check_order(p)
    gpu = check_device(device)
    layers = Layers(weights, include, exclude, layout)
    tied: dict[str, LayerTree] = {}
    trees = layers.measure(functools.partial(layer_tree, gpu=gpu), gpu=gpu, biases=biases, tied=tied)
    scale = network_scale({name: tree.weights for name, tree in trees.items()})
    result = summarize(trees, p, scale, layers.left_out)
    return replace(result, tied=layers.twins, trees=trees | tied) if tied else result


def check_order(p: float) -> None:
    if not (isinstance(p, int | float | np.number) and p >= 1):
        raise ValueError(f"p must be a number of at least 1, or infinity, not {p!r}.")


def network_scale(weights: Mapping[str, np.ndarray]) -> float:
    """The largest of the magnitudes on the trees, each of which holds its layer's largest."""
    scale = float(np.concatenate(list(weights.values())).max())
    if scale == 0:
        raise ValueError(f"Every weight of {some(list(weights))} is zero, so there is none to divide by.")
    return scale


def total_persistence(weights: np.ndarray, scale: float, p: float, n_endless: int = 1) -> float:
    """The p-norm of a diagram with these deaths, and ``n_endless`` deaths at zero."""
    lifetimes = weights.astype(np.float64)
    lifetimes /= scale
    np.subtract(1.0, lifetimes, out=lifetimes)
    lifetimes **= p
    return (float(np.add.reduce(lifetimes)) + n_endless) ** (1 / p)


def summarize(
    trees: Mapping[str, LayerTree], p: float, scale: float, left_out: dict[str, str]
) -> NeuralPersistence:
    norms, diagrams = [], []
    for tree in trees.values():
        n = sum(tree.shape)
        choices = (tree.weights, tree.heaviest, tree.lightest)
        norms.append([total_persistence(weights, scale, p, n - len(weights)) for weights in choices])
        diagrams.append(np.zeros((n, 2)))
        diagrams[-1][:, 0] = 1
        np.divide(tree.weights, scale, out=diagrams[-1][: len(tree.weights), 1], dtype=np.float64)
    shapes = [tree.shape for tree in trees.values()]
    raw = np.array(norms)
    normalized = raw / np.array([[(sum(shape) - 1) ** (1 / p)] for shape in shapes])
    return NeuralPersistence(
        names=list(trees),
        shapes=shapes,
        values=raw[:, 0],
        normalized=normalized[:, 0],
        mean=float(normalized[:, 0].mean()),
        bounds=raw[:, 1:],
        normalized_bounds=normalized[:, 1:],
        diagrams=diagrams,
        edges=[tree.edges for tree in trees.values()],
        scale=scale,
        p=p,
        left_out=left_out,
        trees=trees,
    )
