"""A model's parameters in one flat buffer, and their gradient in another.

autograd traces the activations and composes the layers' gradients, but never sees the parameters: handed a list
of arrays, it would make a node and a zero-filled copy for each. It differentiates in a dummy number, the *root*,
and each layer writes its own part of the parameters' gradient as the backward pass reaches it.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from autograd.core import make_vjp
from autograd.extend import Box

from numtopo.nn.primitive import Backward, record
from numtopo.runtime.integers import ceil_divide

_ALIGNMENT = 16  # Entries, so that a slot starts on a cache line.


class Slot(NamedTuple):
    """Views of the same entries among the values and in the gradient."""

    name: str
    value: np.ndarray
    gradient: np.ndarray
    start: int  # Of those entries, in the flat buffers.


def aligned_empty(size: int, dtype: Any) -> np.ndarray:
    """A flat, uninitialised array that starts on a cache line."""
    spare = np.empty(size + _ALIGNMENT, dtype)
    address_in_entries = spare.ctypes.data // spare.itemsize
    start = rounded_up(address_in_entries) - address_in_entries
    return spare[start : start + size]


def aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    """A flat array of zeros that starts on a cache line."""
    zeros = aligned_empty(size, dtype)
    zeros[:] = 0
    return zeros


def rounded_up(n_entries: int) -> int:
    """The least number of entries that holds so many and fills whole cache lines."""
    return ceil_divide(n_entries, _ALIGNMENT) * _ALIGNMENT


class Parameters:
    """Named arrays in one flat buffer, with a twin buffer for their gradient.

    Parameters
    ----------
    trainable : mapping of str to ndarray
        The starting values of the arrays that an optimiser updates. They are copied.
    statistics : mapping of str to ndarray, optional
        Arrays that layers update themselves, such as batch norm's running means.
    dtype : dtype, default float32
        float32 or float64.

    Attributes
    ----------
    values, gradient : ndarray
        The two flat buffers.
    slots : dict of str to Slot
        For each trainable array, its ``value`` and its ``gradient`` as views of those buffers.
    statistics : dict of str to ndarray
        Copies of the argument's arrays.
    penalties : dict
        Loss terms that layers leave for the objective, by name.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> parameters = nt.nn.Parameters({"w": np.array([1.0, 2.0])}, dtype=np.float64)
    >>> float(parameters.differentiate(lambda p: (p.read("w") ** 2).sum()))
    5.0
    >>> parameters.slots["w"].gradient
    array([2., 4.])
    """

    def __init__(
        self,
        trainable: Mapping[str, np.ndarray],
        statistics: Mapping[str, np.ndarray] | None = None,
        dtype: Any = np.float32,
    ) -> None:
        n_entries = sum(rounded_up(np.size(array)) for array in trainable.values())
        self.values = aligned_zeros(n_entries, dtype)
        self.gradient = aligned_zeros(n_entries, dtype)
        self.buffers = (self.values, self.gradient)  # What the slots view, even if those names are rebound.
        self.slots: dict[str, Slot] = {}
        start = 0
        for name, array in trainable.items():
            entries = slice(start, start + np.size(array))
            value = self.values[entries].reshape(np.shape(array))
            value[...] = array
            self.slots[name] = Slot(name, value, self.gradient[entries].reshape(value.shape), start)
            start += rounded_up(value.size)
        self.statistics = {name: np.array(array, dtype) for name, array in (statistics or {}).items()}
        self.penalties: dict[str, Any] = {}
        self.plans: dict[Any, Any] = {}  # What layers have worked out from the slots, for their next call.
        self._written: set[str] = set()  # The slots whose gradient this backward pass has reached.
        self._root: Box | None = None  # Set only within `differentiate`.

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles are built anew, because the slots would not stay views of the buffers."""
        trainable = {name: slot.value for name, slot in self.slots.items()}
        return Parameters, (trainable, self.statistics, self.values.dtype)

    @property
    def is_differentiating(self) -> bool:
        """Whether a call of ``differentiate`` is computing its loss."""
        return self._root is not None

    def arrays(self) -> dict[str, np.ndarray]:
        """Every array, trainable or not.

        Returns
        -------
        dict of str to ndarray
            Live views, by name.
        """
        return {name: slot.value for name, slot in self.slots.items()} | self.statistics

    def differentiate(self, loss: Callable[..., Any], *args: Any) -> float:
        """Compute a loss, and leave its gradient in ``gradient``.

        Parameters
        ----------
        loss : callable
            ``loss(parameters, *args)`` gives a number.
        *args : object
            Further arguments of ``loss``.

        Returns
        -------
        float
            The loss.
        """

        def loss_of_root(root: Box) -> Any:
            self._root = root
            try:
                return loss(self, *args)
            finally:
                self._root = None

        backward, value = make_vjp(loss_of_root, 0.0)
        self._written.clear()  # The buffer is not cleared: a slot's first write overwrites it.
        backward(1.0)
        if len(self._written) < len(self.slots):  # The loss does not depend on the others.
            for name in self.slots.keys() - self._written:
                self.slots[name].gradient[...] = 0
        return value

    def read(self, name: str) -> Any:
        """One trainable array, for code in ``autograd.numpy``.

        Parameters
        ----------
        name : str
            A key of ``slots``.

        Returns
        -------
        array
            The array, which autograd traces within ``differentiate``.
        """
        slot = self.slots[name]
        return self.record(None, slot.value, lambda upstream: self.add(slot, upstream))

    def record(self, x: Any, output: np.ndarray, backward: Backward) -> Any:
        """Trace the output of a layer that has parameters, also where its input is a constant.

        Parameters
        ----------
        x : array or None
            The layer's input, traced or not.
        output : ndarray
            What the layer computed from it.
        backward : callable
            Takes the gradient in ``output`` and writes the layer's part of ``gradient``. It returns the
            gradient in ``x`` if that is traced.

        Returns
        -------
        array
            ``output``, which autograd traces within ``differentiate``.
        """
        if isinstance(x, Box):
            return record(x, output, backward)

        # The backward pass visits only what depends on the root, so pretend that the output does.
        def backward_to_root(upstream: Any) -> float:
            backward(upstream)
            return 0.0

        return record(self._root, output, backward_to_root)

    def add(self, slot: Slot, gradient: Any) -> None:
        """In a backward pass, add a term to one array's gradient.

        Parameters
        ----------
        slot : Slot
            One of ``slots``.
        gradient : ndarray
            The term, in the array's shape.
        """
        if self.claim(slot):
            slot.gradient[...] += gradient
        else:
            slot.gradient[...] = gradient

    def claim(self, slot: Slot) -> bool:
        """In a backward pass, announce that a kernel will write to one array's gradient directly.

        Parameters
        ----------
        slot : Slot
            One of ``slots``.

        Returns
        -------
        bool
            True if the kernel must add to what is there, and False if it must overwrite that.
        """
        was_written = slot.name in self._written
        self._written.add(slot.name)
        return was_written
