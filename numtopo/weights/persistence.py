"""Neural persistence of the layers of a network."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.devices import check_device
from numtopo.validation import some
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
    """The neural persistence of a matrix, a list or mapping of them, a model or a checkpoint's path.

    ``include`` and ``exclude`` are shell-style patterns for the tensors' names. Tensors that are no
    weights are left out, unless ``include`` names them in full. With ``biases``, each bias is
    appended as one more input. ``layout``, "in-out" or "out-in", then says which side of a square
    matrix that is, where the other layers do not show it.
    """
    check_order(p)
    gpu = check_device(device)
    layers = Layers(weights, include, exclude, layout)
    if biases:
        layers.require_biases()
    trees = {
        name: layer_tree(name, layers.with_bias(name) if biases else layers.matrix(name, gpu), gpu)
        for name in layers.names
    }
    return summarize(
        trees, p, network_scale({name: tree.weights for name, tree in trees.items()}), layers.left_out
    )


def check_order(p: float) -> None:
    if not (isinstance(p, int | float | np.number) and p >= 1):
        raise ValueError(f"p must be a number of at least 1, or infinity, not {p!r}.")


def network_scale(weights: Mapping[str, np.ndarray]) -> float:
    """The largest of the magnitudes on the trees, each of which holds its layer's largest."""
    scale = max(float(magnitudes.max()) for magnitudes in weights.values())
    if scale == 0:
        raise ValueError(f"Every weight of {some(list(weights))} is zero, so there is none to divide by.")
    return scale


def total_persistence(weights: np.ndarray, scale: float, p: float, n_endless: int = 1) -> float:
    """The p-norm of a diagram with these deaths, and ``n_endless`` deaths at zero."""
    lifetimes = 1 - np.divide(weights, scale, dtype=np.float64)
    return float((lifetimes**p).sum() + n_endless) ** (1 / p)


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
    )
