"""Layers other than the dense block."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from autograd.tracer import getval

from numtopo.nn.elementwise_cpu import tanh_backward
from numtopo.nn.losses import with_gradient
from numtopo.nn.network import Initial
from numtopo.nn.parameters import Parameters
from numtopo.nn.primitive import record


@dataclass(frozen=True)
class Tanh:
    """The hyperbolic tangent."""

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        return Initial({}, {}, n_inputs)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        output = np.tanh(getval(x), order="C")

        def backward(g: np.ndarray) -> np.ndarray:
            in_x = np.empty_like(output)
            tanh_backward(np.ascontiguousarray(g, output.dtype), output, in_x)
            return in_x

        return record(x, output, backward)


@dataclass(frozen=True)
class Dropout:
    """In training, zero each entry with probability ``rate`` and scale the others up to match."""

    rate: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.rate < 1:
            raise ValueError(f"rate must be at least 0 and below 1, not {self.rate!r}.")

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        return Initial({}, {}, n_inputs)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        if rng is None:
            return x
        mask = np.divide(rng.random(x.shape, np.float32) >= self.rate, 1 - self.rate, dtype=x.dtype)
        return record(x, getval(x) * mask, lambda g: g * mask)


@dataclass(frozen=True)
class Gaussian:
    """A variational bottleneck. Its input is means and then log variances, and its output a draw in training.

    Outside training it gives the means. ``weight`` times its mean divergence from the standard normal
    distribution joins the loss as ``prior``.
    """

    weight: float

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        return Initial({}, {}, n_inputs // 2)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        mean, log_variance = np.hsplit(getval(x), 2)
        with np.errstate(over="ignore", invalid="ignore"):  # The loop reports divergence.
            variance, share = np.exp(log_variance), self.weight / len(mean)
            divergence = share * float((mean * mean + variance - 1 - log_variance).sum()) / 2
            noise = (
                np.zeros_like(mean)
                if rng is None
                else np.sqrt(variance) * rng.standard_normal(mean.shape, mean.dtype)
            )
        parameters.penalties["prior"] = with_gradient(
            x, divergence, np.hstack([mean, (variance - 1) / 2]), share
        )
        return record(x, mean + noise, lambda g: np.hstack([g, g * noise / 2]))


@dataclass(frozen=True)
class LearnedScale:
    """Division by one learned number, ``scale``, that starts at 1."""

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        return Initial({prefix + "scale": np.ones(())}, {}, n_inputs)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        scale = parameters.slots[prefix + "scale"]
        output = getval(x) / scale.value

        def backward(g: np.ndarray) -> np.ndarray:
            in_x = g / scale.value
            parameters.add(scale, -np.vdot(in_x, output))
            return in_x

        return parameters.record(x, output, backward)


@dataclass(frozen=True)
class Custom:
    """Your own layer, or a whole encoder or decoder, written in ``autograd.numpy``.

    ``init(n_inputs, rng)`` returns a dict of starting arrays. ``apply(weights, x)`` maps a batch
    of rows to a batch of rows, given such a dict.
    """

    init: Callable[[int, np.random.Generator], Mapping[str, np.ndarray]]
    apply: Callable[[dict[str, Any], Any], Any]

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        weights = dict(self.init(n_inputs, rng))
        shape = np.shape(self.apply(weights, np.arange(2.0 * n_inputs).reshape(2, n_inputs)))
        if len(shape) != 2 or shape[0] != 2:
            raise ValueError(f"Layer {prefix[:-1]} must map 2 rows to 2 rows, not to shape {shape}.")
        return Initial({prefix + name: array for name, array in weights.items()}, {}, shape[1])

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        names = [name for name in parameters.slots if name.startswith(prefix)]
        return self.apply({name.removeprefix(prefix): parameters.read(name) for name in names}, x)
