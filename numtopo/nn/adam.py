"""The Adam optimiser."""

import numpy as np

from numtopo.nn.adam_cpu import adam_update
from numtopo.nn.parameters import Parameters, aligned_zeros


class Adam:
    """Adam (Kingma and Ba, 2015) with β = (0.9, 0.999) and ε = 1e-8.

    Its whole state is ``mean``, ``square`` and ``n_steps``: restore those to resume.

    Parameters
    ----------
    parameters : Parameters
        What it updates.
    weight_decay : float, default 0
        This times the parameters is added to their gradient.

    Attributes
    ----------
    mean, square : ndarray
        The running means of the gradient and of its square, flat like ``parameters.values``.
    n_steps : int
        The number of steps taken.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> parameters = nt.nn.Parameters({"w": np.array([1.0, -2.0])}, dtype=np.float64)
    >>> adam = nt.nn.Adam(parameters)
    >>> loss = parameters.differentiate(lambda p: (p.read("w") ** 2).sum())
    >>> adam.step(0.1)
    >>> parameters.arrays()["w"].round(3)
    array([ 0.9, -1.9])
    """

    def __init__(self, parameters: Parameters, weight_decay: float = 0.0) -> None:
        self.parameters = parameters
        self.weight_decay = float(weight_decay)
        self.mean = aligned_zeros(len(parameters.values), parameters.values.dtype)
        self.square = aligned_zeros(len(parameters.values), parameters.values.dtype)
        self.n_steps = 0

    def step(self, learning_rate: float) -> None:
        """Update the parameters in place from ``parameters.gradient``.

        Parameters
        ----------
        learning_rate : float
            About the most that an entry moves in this step.
        """
        values = self.parameters.values
        gradient = self.parameters.gradient
        for name, array in (("mean", self.mean), ("square", self.square), ("parameters.gradient", gradient)):
            if not _is_buffer_like(array, values):  # The kernel checks no bounds.
                raise ValueError(
                    f"Adam's {name} must be a contiguous, writable array of {len(values)} floats."
                )
        if self.n_steps < 0:
            raise ValueError(f"Adam's n_steps must be at least 0, not {self.n_steps}.")
        self.n_steps += 1
        adam_update(
            values, gradient, self.mean, self.square, self.n_steps, float(learning_rate), self.weight_decay
        )


def _is_buffer_like(array: object, values: np.ndarray) -> bool:
    if not isinstance(array, np.ndarray) or array.shape != values.shape:
        return False
    return array.flags.carray and array.dtype.char in "fd"  # Contiguous and writable; float32 or float64.
