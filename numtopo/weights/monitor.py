"""Neural persistence through training, and the rule that stops by it."""

import math
import warnings
from typing import Any

from numtopo.validation import check_integer, check_number
from numtopo.weights.layer_tree import tree_weights
from numtopo.weights.layers import Layers, Patterns
from numtopo.weights.layers.names import ADAPTER
from numtopo.weights.persistence import check_order, network_scale, normalizer, total_persistence


class NeuralPersistenceMonitor:
    """Follows the mean normalised neural persistence, and says when it has stopped growing.

    Feed it with ``update`` in any training loop, or pass it among an estimator's ``callbacks``.

    Parameters
    ----------
    patience : int, optional
        It asks to stop once so many checks in a row have not exceeded the best. Without it, it only records.
    burn_in : int
        The number of first checks that are only recorded.
    min_delta : float
        By how much a check must exceed the best to count as better.
    p : float
        The norm of the lifetimes, at least 1.
    include, exclude : str or sequence of str
        Patterns for the tensors' names, as for ``neural_persistence``.

    Attributes
    ----------
    history : list of float
        The mean at each check.
    layer_history : dict of str to list of float
        Each layer's normalised value at each check: NaN where it did not count.
    left_out : dict of str to str
        The tensors that did not count at the last check, each with the reason.
    best : float
        The best mean since the burn-in.

    Examples
    --------
    >>> import numtopo as nt
    >>> monitor = nt.NeuralPersistenceMonitor(patience=2)
    >>> weights = [[1, 0.5], [0.25, 0.75]]
    >>> [monitor.update(weights) for epoch in range(3)]
    [False, False, True]
    """

    def __init__(
        self,
        patience: int | None = None,
        burn_in: int = 0,
        min_delta: float = 0.0,
        *,
        p: float = 2,
        include: Patterns = (),
        exclude: Patterns = (),
    ) -> None:
        self.p = check_order(p)
        self.patience = None if patience is None else check_integer("patience", patience, 1)
        self.burn_in = check_integer("burn_in", burn_in, 0)
        self.min_delta = check_number("min_delta", min_delta)
        self.include = include
        self.exclude = exclude
        self.reset()

    def reset(self) -> None:
        """Forget all checks."""
        self.history: list[float] = []
        self.layer_history: dict[str, list[float]] = {}
        self.left_out: dict[str, str] = {}
        self.best = -math.inf
        self._n_stalled = 0

    @property
    def state(self) -> list[Any]:
        """What a checkpoint keeps."""
        return [self.history, self.layer_history, self.best, self._n_stalled]

    @state.setter
    def state(self, state: list[Any]) -> None:
        self.history, self.layer_history, self.best, self._n_stalled = state

    def update(self, weights: Any) -> bool:
        """Measure a network, record the result, and apply the rule.

        Parameters
        ----------
        weights : array-like, list, mapping, model or path
            In any form that ``neural_persistence`` takes.

        Returns
        -------
        bool
            Whether to stop.
        """
        layers = Layers(weights, self.include, self.exclude)
        trees = layers.measure(tree_weights)
        self.left_out = layers.left_out
        if not self.history and ADAPTER in self.left_out.values():
            warnings.warn(
                "The monitor cannot see these adapters train, since their factor is not among the tensors. "
                "Pass the live model.",
                stacklevel=2,
            )
        scale = network_scale(trees)
        values = {}
        for name, magnitudes in trees.items():
            n_vertices = len(magnitudes) + 1
            values[name] = total_persistence(magnitudes, scale, self.p) / normalizer(n_vertices, self.p)
        self._record(values)
        return self.observe(sum(values.values()) / len(values))

    def _record(self, values: dict[str, float]) -> None:
        """Extend each layer's history, so that all stay of one length."""
        n_checks = max(map(len, self.layer_history.values()), default=0)
        for name in values:
            if name not in self.layer_history:
                self.layer_history[name] = [math.nan] * n_checks
        for name, history in self.layer_history.items():
            history.append(values.get(name, math.nan))

    def observe(self, value: float) -> bool:
        """Apply the rule to a value that you computed yourself.

        Parameters
        ----------
        value : float
            It joins ``history``. Higher is better.

        Returns
        -------
        bool
            Whether to stop.
        """
        self.history.append(value)
        if len(self.history) <= self.burn_in:
            return False
        if value > self.best + self.min_delta:
            self.best = value
            self._n_stalled = 0
        else:
            self._n_stalled += 1
        return self.patience is not None and self._n_stalled >= self.patience

    def __call__(self, epoch: Any) -> bool:
        """As a callback, it starts afresh with each fit and adds its curve to the ``history_``."""
        if epoch.number == 1:
            self.reset()
        stop = self.update(epoch.model)
        epoch.record["neural_persistence"] = self.history[-1]
        return stop
