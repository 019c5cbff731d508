"""Layers other than the dense block."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from autograd.tracer import getval

from numtopo.nn.elementwise_cpu import tanh_backward
from numtopo.nn.interface import Initial, Layer
from numtopo.nn.losses import with_gradient
from numtopo.nn.parameters import Parameters
from numtopo.nn.primitive import record


@dataclass(frozen=True)
class Tanh(Layer):
    """The hyperbolic tangent of each entry.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> network = nt.nn.Network("net", [nt.nn.Tanh()])
    >>> network(nt.nn.Parameters({}), np.array([[0.0, 1.0]])).round(2)
    array([[0.  , 0.76]])
    """

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        output = np.tanh(getval(x), order="C")

        def backward(upstream: np.ndarray) -> np.ndarray:
            in_x = np.empty_like(output)
            tanh_backward(np.ascontiguousarray(upstream, output.dtype), output, in_x)
            return in_x

        return record(x, output, backward)


@dataclass(frozen=True)
class Dropout(Layer):
    """In training, zero entries at random and scale the others up to keep the mean.

    Parameters
    ----------
    rate : float, default 0.5
        The probability that an entry is zeroed: at least 0 and below 1.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> network = nt.nn.Network("net", [nt.nn.Dropout(0.5)])
    >>> dropped = network(nt.nn.Parameters({}), np.ones((10, 10)), np.random.default_rng(0))
    >>> np.unique(dropped)
    array([0., 2.])
    """

    rate: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.rate < 1:
            raise ValueError(f"rate must be at least 0 and below 1, not {self.rate!r}.")

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        if rng is None:
            return x
        is_kept = rng.random(x.shape, np.float32) >= self.rate
        factors = np.divide(is_kept, 1 - self.rate, dtype=x.dtype)  # Zero where an entry is dropped.
        return record(x, getval(x) * factors, lambda upstream: upstream * factors)


@dataclass(frozen=True)
class Gaussian(Layer):
    """A variational bottleneck (Kingma and Welling, 2014).

    The first half of its input's columns are means, and the second half log variances. It gives a draw from
    that distribution in training, and the means otherwise.

    Parameters
    ----------
    weight : float
        This times the rows' mean divergence from the standard normal distribution joins the loss as ``prior``.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> parameters = nt.nn.Parameters({})
    >>> nt.nn.Network("net", [nt.nn.Gaussian(1.0)])(parameters, np.array([[3.0, 0.0]]))
    array([[3.]])
    >>> parameters.penalties["prior"]
    4.5
    """

    weight: float

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        return Initial({}, {}, n_inputs // 2)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        mean, log_variance = np.hsplit(getval(x), 2)
        weight_per_row = self.weight / len(mean)
        with np.errstate(over="ignore", invalid="ignore"):  # The training loop reports an overflow.
            variance = np.exp(log_variance)
            divergence = float((mean * mean + variance - 1 - log_variance).sum()) / 2
            if rng is None:
                noise = np.zeros_like(mean)
            else:
                noise = np.sqrt(variance) * rng.standard_normal(mean.shape, mean.dtype)
        divergence_gradient = np.hstack([mean, (variance - 1) / 2])
        prior = with_gradient(x, weight_per_row * divergence, divergence_gradient, weight_per_row)
        parameters.penalties["prior"] = prior

        def backward(upstream: np.ndarray) -> np.ndarray:
            in_log_variance = upstream * noise / 2
            return np.hstack([upstream, in_log_variance])

        return record(x, mean + noise, backward)


@dataclass(frozen=True)
class LearnedScale(Layer):
    """Division by one learned number, ``scale``, that starts at 1."""

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        return Initial({prefix + "scale": np.ones(())}, {}, n_inputs)

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        scale = parameters.slots[prefix + "scale"]
        output = getval(x) / scale.value

        def backward(upstream: np.ndarray) -> np.ndarray:
            in_x = upstream / scale.value
            parameters.add(scale, -np.vdot(in_x, output))
            return in_x

        return parameters.record(x, output, backward)


@dataclass(frozen=True)
class Custom(Layer):
    """Your own layer, or a whole encoder or decoder, written in ``autograd.numpy``.

    Parameters
    ----------
    init : callable
        ``init(n_inputs, rng)`` returns a dict of starting arrays.
    apply : callable
        ``apply(weights, x)`` maps a batch of rows to a batch of rows, given such a dict.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> import autograd.numpy as anp
    >>> def init(n_inputs, rng):
    ...     return {"w": rng.normal(size=(n_inputs, 4))}
    >>> def apply(weights, x):
    ...     return anp.sin(x @ weights["w"])
    >>> network = nt.nn.Network("net", [nt.nn.Custom(init, apply)])
    >>> network.initialize(3, np.random.default_rng(0)).n_outputs
    4
    """

    init: Callable[[int, np.random.Generator], Mapping[str, np.ndarray]]
    apply: Callable[[dict[str, Any], Any], Any]

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        weights = dict(self.init(n_inputs, rng))
        two_rows = np.arange(2.0 * n_inputs).reshape(2, n_inputs)
        shape = np.shape(self.apply(weights, two_rows))
        if len(shape) != 2 or shape[0] != 2:
            raise ValueError(f"Layer {prefix[:-1]} must map 2 rows to 2 rows, not to shape {shape}.")
        trainable = {prefix + name: array for name, array in weights.items()}
        return Initial(trainable, {}, shape[1])

    def __call__(self, parameters: Parameters, prefix: str, x: Any, rng: np.random.Generator | None) -> Any:
        names = [name for name in parameters.slots if name.startswith(prefix)]
        weights = {name.removeprefix(prefix): parameters.read(name) for name in names}
        return self.apply(weights, x)
