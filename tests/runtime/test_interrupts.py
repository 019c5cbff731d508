"""Ctrl-C within a kernel. Python by itself would see it only after the kernel had returned."""

import _thread
import functools
import operator
import signal
import sys

import numpy as np
import pytest
from numba.extending import is_jitted

import numtopo as nt


def call_with_ctrl_c_pending(kernel, *arguments):
    """Ctrl-C counts only if the kernel itself runs the handler, before it returns."""
    results = []
    caller = sys._getframe()

    def handler(number, frame):
        if frame is caller and len(results) < 2:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handler)
    try:
        # Both steps are called from C, so the interpreter has no chance to run the handler between them.
        results.extend(map(operator.call, [_thread.interrupt_main, functools.partial(kernel, *arguments)]))
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    return results[1]


def rips(rng):
    return functools.partial(nt.rips_persistence, rng.normal(size=(300, 20)), 2)


def bottleneck(rng):
    """Crowded diagrams. Others are matched within a fixed budget, which needs no check."""
    bars = np.column_stack([np.zeros(4000), rng.uniform(1, 2, 4000)])
    return functools.partial(nt.bottleneck_distance, bars, bars + np.array([0, 0.2]))


def wasserstein(rng):
    return functools.partial(nt.wasserstein_distance, *np.sort(rng.random((2, 600, 2))))


@pytest.mark.parametrize("job", [rips, bottleneck, wasserstein])
def test_ctrl_c_ends_a_computation(job, rng, monkeypatch):
    compute = job(rng)
    compute()  # Kernels can compile only while their modules are untouched.
    for module in [module for name, module in sys.modules.items() if name.startswith("numtopo.")]:
        for name, value in list(vars(module).items()):
            if is_jitted(value):
                monkeypatch.setattr(module, name, functools.partial(call_with_ctrl_c_pending, value))
    with pytest.raises(KeyboardInterrupt):
        compute()
