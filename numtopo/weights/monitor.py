"""Neural persistence through training, and the rule that stops by it."""

import math
import warnings
from typing import Any

from numtopo.validation import check_integer, check_number
from numtopo.weights.layers import Layers, Patterns
from numtopo.weights.names import ADAPTER
from numtopo.weights.persistence import check_order, network_scale, total_persistence
from numtopo.weights.tree import tree_weights


class NeuralPersistenceMonitor:
    """Follows the mean normalised neural persistence, and says when it has stopped growing.

    Feed it with ``update`` in any training loop, or pass it among an estimator's ``callbacks``.
    After ``burn_in`` checks, it asks to stop once ``patience`` checks in a row have not exceeded the
    best by more than ``min_delta``. With no patience it only records.

    Attributes
    ----------
    history, layer_history
        The mean at each check, and each layer's normalised value by name: NaN where it did not count.
    left_out
        The tensors that did not count at the last check, each with the reason.
    best
        The best mean since the burn-in.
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
        check_order(p)
        self.patience = None if patience is None else check_integer("patience", patience, 1)
        self.burn_in, self.min_delta = (
            check_integer("burn_in", burn_in, 0),
            check_number("min_delta", min_delta),
        )
        self.p, self.include, self.exclude = p, include, exclude
        self.reset()

    def reset(self) -> None:
        self.history: list[float] = []
        self.layer_history: dict[str, list[float]] = {}
        self.left_out: dict[str, str] = {}
        self.best, self._n_stalled = -math.inf, 0

    @property
    def state(self) -> list[Any]:
        """What a checkpoint keeps."""
        return [self.history, self.layer_history, self.best, self._n_stalled]

    @state.setter
    def state(self, state: list[Any]) -> None:
        self.history, self.layer_history, self.best, self._n_stalled = state

    def update(self, weights: Any) -> bool:
        """Check ``weights``, in any form that ``neural_persistence`` takes. True means: stop."""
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
        values = [
            total_persistence(tree, scale, self.p) / len(tree) ** (1 / self.p) for tree in trees.values()
        ]
        self._record(dict(zip(trees, values, strict=True)))
        return self.observe(sum(values) / len(values))

    def _record(self, values: dict[str, float]) -> None:
        n_checks = len(next(iter(self.layer_history.values()), ()))
        for name in values:
            if name not in self.layer_history:
                self.layer_history[name] = [math.nan] * n_checks
        for name, history in self.layer_history.items():
            history.append(values.get(name, math.nan))

    def observe(self, value: float) -> bool:
        """Apply the rule to a value that you computed yourself."""
        self.history.append(value)
        if len(self.history) <= self.burn_in:
            return False
        if value > self.best + self.min_delta:
            self.best, self._n_stalled = value, 0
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
