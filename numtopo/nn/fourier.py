"""A dense layer that also sees waves of its input."""

from __future__ import annotations  # Or else each step would evaluate those of the closures anew.

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from autograd.tracer import getval, isbox

from numtopo.nn.dense import Dense, DenseOnFeatures
from numtopo.nn.fourier_cpu import append_waves, wave_slopes
from numtopo.nn.interface import Initial
from numtopo.nn.parameters import Parameters
from numtopo.nn.primitive import record
from numtopo.nn.products_cpu import TRANSPOSE_B, matmul
from numtopo.validation import check_integer, check_number


@dataclass(frozen=True)
class Fourier(DenseOnFeatures):
    """A ``Dense`` layer with a ReLU, whose inputs are followed by fixed, random waves of them.

    A network learns the fine detail of a function far sooner with such features (Tancik et al., 2020).
    Beside the arrays of ``Dense`` it has ``waves``, which are not trained: a column for each wave, with its
    turns per unit of each input and then its shift.

    Parameters
    ----------
    units : int
        The number of outputs.
    n_waves : int
        The number of waves.
    frequency : float
        The waves' frequencies lie between 1 and this, in radians as each input changes by about 1.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> network = nt.nn.Network("net", [nt.nn.Fourier(8, n_waves=16, frequency=10)])
    >>> trainable, statistics, _ = network.initialize(5, np.random.default_rng(0))
    >>> trainable["net.0.weight"].shape, statistics["net.0.waves"].shape
    ((21, 8), (6, 16))
    """

    units: int
    n_waves: int
    frequency: float

    def __post_init__(self) -> None:
        check_integer("units", self.units, 1)
        check_integer("n_waves", self.n_waves, 1)
        check_number("frequency", self.frequency, positive=True)

    @cached_property
    def dense(self) -> Dense:
        return Dense(self.units, "relu")

    def initialize(self, prefix: str, n_inputs: int, rng: np.random.Generator) -> Initial:
        directions = rng.standard_normal((n_inputs, self.n_waves)) / np.sqrt(n_inputs)
        turns = self.frequency ** np.linspace(0, 1, self.n_waves) / (2 * np.pi)
        waves = np.vstack([directions * turns, rng.random(self.n_waves)])
        trainable, _, _ = self.dense.initialize(prefix, n_inputs + self.n_waves, rng)
        return Initial(trainable, {prefix + "waves": waves}, self.units)

    def features(self, parameters: Parameters, prefix: str, x: Any) -> Any:
        """A batch with its waves as further columns.

        Parameters
        ----------
        parameters : Parameters
            They hold the ``waves``.
        prefix : str
            What the names of the layer's arrays begin with.
        x : array of shape (n_rows, n_inputs)
            The batch, which autograd may be tracing.

        Returns
        -------
        array of shape (n_rows, n_inputs + n_waves)
        """
        waves = parameters.statistics[prefix + "waves"]
        inputs = np.ascontiguousarray(getval(x), waves.dtype)
        n_inputs = len(waves) - 1
        if inputs.shape[1:] != (n_inputs,):  # The kernels check no bounds.
            raise ValueError(f"Layer {prefix[:-1]} takes {n_inputs} columns, not {inputs.shape}.")
        turns = np.empty((len(inputs), waves.shape[1]), waves.dtype)
        matmul(inputs, waves[:-1], turns, 0)
        features = np.empty((len(inputs), n_inputs + waves.shape[1]), waves.dtype)
        append_waves(inputs, turns, waves[-1], features)

        def backward(upstream: np.ndarray) -> np.ndarray:
            through_waves = np.empty(inputs.shape, waves.dtype)
            in_turns = np.ascontiguousarray(
                upstream[:, n_inputs:] * wave_slopes(turns, waves[-1]), waves.dtype
            )
            matmul(in_turns, waves[:-1], through_waves, TRANSPOSE_B)
            return upstream[:, :n_inputs] + through_waves

        return record(x, features, backward) if isbox(x) else features
