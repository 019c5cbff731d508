"""The Adam optimiser."""

from numtopo.kernels.cpu.adam import adam_update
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
        self.n_steps += 1
        values, gradient = self.parameters.values, self.parameters.gradient
        adam_update(
            values, gradient, self.mean, self.square, self.n_steps, float(learning_rate), self.weight_decay
        )
