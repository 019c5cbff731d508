"""Neural persistence of the layers of a network.

A layer's diagram has a point (1, w) for each edge of its maximum spanning tree, where w is the edge's magnitude
as a share of the network's largest, and (1, 0) for each component. The measure is the p-norm of the lifetimes.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from numtopo.validation import some
from numtopo.validation.devices import check_device
from numtopo.weights.layer_tree import LayerTree, layer_tree
from numtopo.weights.layers import Layers, Patterns


@dataclass(frozen=True, repr=False)
class NeuralPersistence:
    """The neural persistence of each layer, in the order of ``names``.

    Attributes
    ----------
    names : list of str
        The layers.
    shapes : list of (int, int)
        The matrices' shapes. A layer has n = rows + columns vertices.
    values : ndarray of shape (n_layers,)
        The p-norms of the diagrams.
    normalized : ndarray of shape (n_layers,)
        Those over (n − 1)^(1/p).
    mean : float
        The mean of ``normalized``.
    bounds, normalized_bounds : ndarray of shape (n_layers, 2)
        A row (lower, upper) for each layer, from its n − 1 largest and smallest weights.
    diagrams : list of ndarray
        For each layer, n points (1, death), from the heaviest edge down to (1, 0).
    edges : list of ndarray
        For each layer, the (row, column) of its tree's edges, in the diagram's order.
    scale : float
        The largest magnitude of a weight, by which all were divided.
    p : float
        The norm of the lifetimes.
    left_out : dict of str to str
        The tensors that did not count, each with the reason.
    tied : mapping of str to str
        For each layer that is left out as tied, the name under which it counts.
    trees : mapping of str to LayerTree
        Each layer's spanning tree before the division, also under a tied weight's other names.
    chained : tuple of str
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
    weights : array-like, list, mapping, model or path
        A matrix or a list of them, a mapping or (name, tensor) pairs, a pytree, a model, or a checkpoint's path.
    p : float
        The norm of the lifetimes, at least 1.
    device : {"cpu", "cuda"}
        Where the matrices are searched.
    include, exclude : str or sequence of str
        Shell-style patterns for the tensors' names. Tensors that are no layers are left out, unless
        ``include`` names them in full.
    biases : bool
        Whether each bias is appended as one more input.
    layout : {"in-out", "out-in"}, optional
        Which side of a square matrix its bias belongs to, where the other layers do not show it.

    Returns
    -------
    NeuralPersistence
        Each layer's value, bounds and diagram, their normalised mean, and the tensors that were left out.

    Raises
    ------
    ValueError
        If there is no layer, a weight is not finite, or a quantised weight cannot be recovered.

    Examples
    --------
    >>> import numtopo as nt
    >>> result = nt.neural_persistence({"fc.weight": [[1, 0.5], [0.25, 0.75]], "fc.bias": [0.1, 0.2]})
    >>> result.diagrams[0][:, 1].tolist()
    [1.0, 0.75, 0.5, 0.0]
    >>> round(result.mean, 4)
    0.6614
    >>> result.left_out
    {'fc.bias': 'a vector or a scalar'}
    """
    p = check_order(p)
    gpu = check_device(device)
    layers = Layers(weights, include, exclude, layout)
    tied: dict[str, LayerTree] = {}
    trees = layers.measure(functools.partial(layer_tree, gpu=gpu), gpu=gpu, biases=biases, tied=tied)
    scale = network_scale({name: tree.weights for name, tree in trees.items()})
    result = summarize(trees, p, scale, layers.left_out)
    if not tied:
        return result
    return replace(result, tied=layers.twins, trees=trees | tied)


def check_order(p: float) -> float:
    """``p`` as one of Python's numbers: 1 / p must not be rounded to a narrow type of NumPy's."""
    if not (isinstance(p, int | float | np.number) and p >= 1):
        raise ValueError(f"p must be a number of at least 1, or infinity, not {p!r}.")
    return p.item() if isinstance(p, np.number) else p


def network_scale(weights: Mapping[str, np.ndarray]) -> float:
    """The largest of the magnitudes on the trees, each of which holds its layer's largest."""
    scale = float(np.concatenate(list(weights.values())).max())
    if scale == 0:
        raise ValueError(f"Every weight of {some(list(weights))} is zero, so there is none to divide by.")
    return scale


def total_persistence(weights: np.ndarray, scale: float, p: float, n_endless: int = 1) -> float:
    """The p-norm of a diagram with these deaths, and ``n_endless`` deaths at zero."""
    lifetimes = np.divide(weights, scale, dtype=np.float64)
    np.subtract(1.0, lifetimes, out=lifetimes)
    lifetimes **= p
    total = float(np.add.reduce(lifetimes)) + n_endless
    return total ** (1 / p)


def normalizer(n_vertices: int, p: float) -> float:
    """What a layer's value is divided by, so that layers of different sizes can be compared."""
    return (n_vertices - 1) ** (1 / p)


def summarize(
    trees: Mapping[str, LayerTree], p: float, scale: float, left_out: dict[str, str]
) -> NeuralPersistence:
    """The result for these layers, with all weights divided by ``scale``."""
    shapes = [tree.shape for tree in trees.values()]
    norms = np.array([_value_and_bounds(tree, p, scale) for tree in trees.values()])
    values = norms[:, 0]
    bounds = norms[:, 1:]
    normalizers = np.array([normalizer(sum(shape), p) for shape in shapes])
    normalized = values / normalizers
    return NeuralPersistence(
        names=list(trees),
        shapes=shapes,
        values=values,
        normalized=normalized,
        mean=float(normalized.mean()),
        bounds=bounds,
        normalized_bounds=bounds / normalizers[:, None],
        diagrams=[_diagram(tree, scale) for tree in trees.values()],
        edges=[tree.edges for tree in trees.values()],
        scale=scale,
        p=p,
        left_out=left_out,
        trees=trees,
    )


def _value_and_bounds(tree: LayerTree, p: float, scale: float) -> tuple[float, float, float]:
    """No tree is heavier than the layer's heaviest weights, or lighter than its lightest."""
    n_components = sum(tree.shape) - len(tree.weights)
    value = total_persistence(tree.weights, scale, p, n_components)
    lower = total_persistence(tree.heaviest, scale, p, n_components)
    upper = total_persistence(tree.lightest, scale, p, n_components)
    return value, lower, upper


def _diagram(tree: LayerTree, scale: float) -> np.ndarray:
    diagram = np.zeros((sum(tree.shape), 2))
    births, deaths = diagram.T
    births.fill(1)
    np.divide(tree.weights, scale, out=deaths[: len(tree.weights)], dtype=np.float64)
    return diagram
