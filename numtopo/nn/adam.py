"""The Adam optimiser."""

import numpy as np

from numtopo.nn.adam_cpu import adam_update
from numtopo.nn.parameters import Parameters, aligned_zeros


class Adam:
    """Adam with β = (0.9, 0.999), ε = 1e-8 and L2 weight decay added to the gradient.

    Its whole state is ``mean``, ``square`` and ``n_steps``: restore those to resume.
    """

    def __init__(self, parameters: Parameters, weight_decay: float = 0.0) -> None:
        self.parameters, self.weight_decay = parameters, float(weight_decay)
        self.mean = aligned_zeros(len(parameters.values), parameters.values.dtype)
        self.square = aligned_zeros(len(parameters.values), parameters.values.dtype)
        self.n_steps = 0

    def step(self, learning_rate: float) -> None:
        """Update the parameters in place from ``parameters.gradient``."""
        values, gradient = self.parameters.values, self.parameters.gradient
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
    return array.flags.carray and array.dtype.char in "fd"
