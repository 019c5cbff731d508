"""Consecutive dense layers as one call of a kernel forwards, and one backwards.

``stretch_tables`` explains the words, ``stretch_plan`` cuts the work into tasks, and ``stretch_cpu`` runs them.
"""

from __future__ import annotations  # Or else each step would evaluate those of the closures anew.

from collections.abc import Sequence
from typing import Any

import numpy as np
from autograd.tracer import getval, isbox

from numtopo.nn.parameters import Parameters, Slot, aligned_empty, rounded_up
from numtopo.nn.products_cpu import multiply_block
from numtopo.nn.sparse_cpu import SUITS_PROCESSOR, multiply_sparse
from numtopo.nn.stretch_cpu import run_passes
from numtopo.nn.stretch_plan import Plan, place_gradients, plan_passes
from numtopo.nn.stretch_tables import Link
from numtopo.runtime.addresses import block_address
from numtopo.runtime.threads import get_threads

# A dense layer's prefix, units and block.
Spec = tuple[str, int, str]

_INFERENCE_ROWS = 2048  # With no backward pass to come, the levels between hold only so many at a time.
_NO_ADDS = np.zeros(0, bool)


def apply_stretch(parameters: Parameters, specs: tuple[Spec, ...], x: Any, training: bool) -> Any:
    """Apply consecutive dense layers to the batch ``x``."""
    if specs not in parameters.plans:
        parameters.plans[specs] = _Stretch(parameters, specs)
    return parameters.plans[specs](parameters, x, training)


class _Stretch:
    """Where the layers' arrays lie in one ``Parameters``. It checks all shapes, as the kernel checks no bounds."""

    def __init__(self, parameters: Parameters, specs: Sequence[Spec]) -> None:
        self.values, self.gradient = parameters.buffers
        self.first_name = specs[0][0][:-1]
        self.slots: list[Slot] = []  # Each layer's weight, and then its affine.
        self.norms: list[tuple[str, slice]] = []  # Each batch norm's prefix and columns of statistics.
        self.n_statistics = 0
        self.n_columns_between = 0
        self.links: tuple[Link, ...] = ()
        for spec in specs:
            self._add_layer(parameters, *spec)
        self.links, self.n_gradient_columns = place_gradients(self.links)
        self.link_table = np.array(self.links, np.int64)

        # Batch norm leaves too few zeros to repay compiling the sparse kernel.
        for_zeros = multiply_sparse if SUITS_PROCESSOR and not self.norms else multiply_block
        dtypes = 3 * [self.values.dtype]
        self.block_functions = (block_address(multiply_block, *dtypes), block_address(for_zeros, *dtypes))

    def _add_layer(self, parameters: Parameters, prefix: str, units: int, block: str) -> None:
        weight = parameters.slots[prefix + "weight"]
        affine = parameters.slots[prefix + "affine"]
        has_norm = "norm" in block
        if weight.value.shape[1:] != (units,) or affine.value.shape != (3 if has_norm else 1, units):
            raise ValueError(f"The arrays of layer {prefix[:-1]} are those of another kind or size of layer.")
        n_inputs = len(weight.value)
        if self.links and self.links[-1].units != n_inputs:
            raise ValueError(f"Layer {prefix[:-1]} takes {n_inputs} columns, not {self.links[-1].units}.")

        places = (len(self.slots) // 2, weight.start, affine.start, self.n_statistics)
        self.slots += [weight, affine]
        relu_first = block.startswith("relu")
        self._add_link(Link(False, n_inputs, units, relu_first, *places, self.n_columns_between))
        if has_norm:
            relu_last = block.endswith("relu")
            self._add_link(Link(True, units, units, relu_last, *places, self.n_columns_between))
            self.norms.append((prefix, slice(self.n_statistics, self.n_statistics + units)))
            self.n_statistics += rounded_up(units)

    def _add_link(self, link: Link) -> None:
        if self.links:  # Its input is one of the levels between.
            self.n_columns_between += rounded_up(link.n_inputs)
        self.links += (link,)

    def __call__(self, parameters: Parameters, x: Any, training: bool) -> Any:
        inputs = np.ascontiguousarray(getval(x), self.values.dtype)
        n_inputs = self.links[0].n_inputs
        if inputs.shape[1:] != (n_inputs,):
            raise ValueError(f"Layer {self.first_name} takes {n_inputs} columns, not {inputs.shape}.")
        if training and self.norms and len(inputs) < 2:
            name = self.norms[0][0][:-1]
            raise ValueError(f"The batch norm of layer {name} needs at least 2 rows to train on.")
        if training or isbox(x) or parameters.is_differentiating:
            return self._trace(parameters, x, inputs, training)
        return self._infer(parameters, inputs)

    def _infer(self, parameters: Parameters, inputs: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(inputs), self.links[-1].units), inputs.dtype)
        between = aligned_empty(min(len(inputs), _INFERENCE_ROWS) * self.n_columns_between, inputs.dtype)
        for top in range(0, len(inputs), _INFERENCE_ROWS):
            rows = slice(top, top + _INFERENCE_ROWS)
            levels = (inputs[rows], between, outputs[rows])
            self._forward(parameters, self._plan(inputs[rows], to_inputs=False), levels, training=False)
        return outputs

    def _trace(self, parameters: Parameters, x: Any, inputs: np.ndarray, training: bool) -> Any:
        dtype = inputs.dtype
        x_is_traced = isbox(x)
        plan = self._plan(inputs, x_is_traced)
        outputs = np.empty((len(inputs), self.links[-1].units), dtype)
        # One allocation, which the next step gets again. Many would go back to the system, and fault anew.
        space = aligned_empty(len(inputs) * (self.n_columns_between + self.n_gradient_columns), dtype)
        in_between = space[len(inputs) * self.n_columns_between :]
        state = self._forward(parameters, plan, (inputs, space, outputs), training)

        def backward(upstream: np.ndarray) -> np.ndarray:
            in_inputs = np.empty(inputs.shape if x_is_traced else (0, 0), dtype)
            if len(inputs) == 0:  # No product would write the gradients. Unclaimed ones become zero.
                return in_inputs
            upstream = np.ascontiguousarray(upstream, dtype)
            in_outputs = np.empty(outputs.shape, dtype) if self.links[-1].has_relu else upstream
            adds = np.array([parameters.claim(slot) for slot in self.slots])
            run_passes(
                plan.backward, *state, self.gradient, in_inputs, in_between, in_outputs, upstream, adds
            )
            return in_inputs

        return parameters.record(x, outputs, backward)

    def _plan(self, inputs: np.ndarray, to_inputs: bool) -> Plan:
        return plan_passes(self.links, len(inputs), inputs.itemsize, to_inputs, get_threads())

    def _forward(
        self, parameters: Parameters, plan: Plan, levels: tuple[np.ndarray, ...], training: bool
    ) -> tuple[Any, ...]:
        """Fill the levels. Give the kernel's arguments from ``links`` to ``last``, for the backward passes."""
        statistics = self._gather_statistics(parameters) if self.norms else None
        state = (self.link_table, *self.block_functions, training, statistics, self.values, *levels)
        unused = (self.values, *levels, levels[-1], _NO_ADDS)  # Of the types that the gradients have.
        run_passes(plan.forward, *state, *unused)
        if training and statistics is not None:
            for prefix, columns in self.norms:
                parameters.statistics[prefix + "running"][...] = statistics[:2, columns]
        return state

    def _gather_statistics(self, parameters: Parameters) -> np.ndarray:
        """The running statistics side by side, above two rows for those that the forward pass applies."""
        statistics = np.empty((4, self.n_statistics), self.values.dtype)
        for prefix, columns in self.norms:
            running = parameters.statistics[prefix + "running"]
            if running.shape != (2, columns.stop - columns.start):
                raise ValueError(f"The statistics of layer {prefix[:-1]} are those of another size of layer.")
            statistics[:2, columns] = running
        return statistics
