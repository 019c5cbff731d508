"""A model's parameters in one flat buffer, and their gradient in another.

autograd traces the activations and composes the layers' gradients. The parameters are its leaves:
each layer writes its own part of their gradient as the backward pass reaches it. Handed a list of
arrays instead, autograd would make a node and a zero-filled copy for each.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from autograd.core import make_vjp
from autograd.extend import Box

from numtopo.nn.primitive import record

_ALIGNMENT = 16  # Entries, so that a slot starts on a cache line.


class Slot(NamedTuple):
    """Views of the same entries among the values and in the gradient."""

    name: str
    value: np.ndarray
    gradient: np.ndarray


def aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    spare = np.zeros(size + _ALIGNMENT, dtype)
    start = -(spare.ctypes.data // spare.itemsize) % _ALIGNMENT
    return spare[start : start + size]


class Parameters:
    """Named arrays in the flat buffer ``values``, with a twin ``gradient``.

    ``statistics`` are arrays that layers update themselves, such as batch norm's running means.
    ``penalties`` are loss terms that layers leave for the objective.
    """

    def __init__(
        self,
        trainable: Mapping[str, np.ndarray],
        statistics: Mapping[str, np.ndarray] | None = None,
        dtype: Any = np.float32,
    ) -> None:
        sizes = [-(-np.size(array) // _ALIGNMENT) * _ALIGNMENT for array in trainable.values()]
        self.values, self.gradient = (aligned_zeros(sum(sizes), dtype) for _ in range(2))
        self.statistics = {name: np.array(a, dtype) for name, a in (statistics or {}).items()}
        self.slots: dict[str, Slot] = {}
        start = 0
        for (name, array), size in zip(trainable.items(), sizes, strict=True):
            entries, shape = slice(start, start + np.size(array)), np.shape(array)
            views = self.values[entries].reshape(shape), self.gradient[entries].reshape(shape)
            self.slots[name] = Slot(name, *views)
            self.slots[name].value[...] = array
            start += size
        self.penalties: dict[str, Any] = {}
        self._written: set[str] = set()
        self._root: Box | None = None

    def arrays(self) -> dict[str, np.ndarray]:
        """Live views of every array, by name."""
        return {name: slot.value for name, slot in self.slots.items()} | self.statistics

    def __reduce__(self) -> tuple[Any, ...]:
        trainable = {name: slot.value for name, slot in self.slots.items()}
        return Parameters, (trainable, self.statistics, self.values.dtype)

    def claim(self, slot: Slot) -> bool:
        """Announce a write to a slot's gradient. True if it must add to an earlier one."""
        seen = slot.name in self._written
        self._written.add(slot.name)
        return seen

    def add(self, slot: Slot, gradient: Any) -> None:
        if self.claim(slot):
            slot.gradient[...] += gradient
        else:
            slot.gradient[...] = gradient

    def record(self, x: Any, output: np.ndarray, backward: Callable[[Any], Any]) -> Any:
        """Trace a layer's ``output``, also where its input ``x`` is a constant.

        ``backward(g)`` writes the layer's part of ``gradient``, and returns the gradient in ``x``
        if that is traced.
        """
        if isinstance(x, Box):
            return record(x, output, backward)
        return record(self._root, output, lambda g: (backward(g), 0.0)[1])

    def read(self, name: str) -> Any:
        """One parameter as a traced array, for code in ``autograd.numpy``."""
        slot = self.slots[name]
        return self.record(None, slot.value, lambda g: self.add(slot, g))

    def differentiate(self, loss: Callable[..., Any], *args: Any) -> float:
        """Return ``loss(self, *args)`` and leave its gradient in ``gradient``."""

        def traced(root: Box) -> Any:
            self._root = root
            try:
                return loss(self, *args)
            finally:
                self._root = None

        backward, value = make_vjp(traced, 0.0)
        self._written.clear()  # The buffer is not cleared: a slot's first write overwrites it.
        backward(1.0)
        if len(self._written) < len(self.slots):
            for name in self.slots.keys() - self._written:
                self.slots[name].gradient[...] = 0
        return value
