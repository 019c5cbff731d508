"""What the audit adds to a default `numtopo embed`, and what it takes on a million rows."""

import contextlib
import io
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import numtopo as nt
from benchmarks import timing
from benchmarks.timing import Bounded, peak_memory
from numtopo.cli import embed, main

MILLION_ROWS = """
rng = np.random.default_rng(0)
X = rng.standard_normal((1_000_000, 50), np.float32)
X *= 0.1
angle = rng.uniform(0, 2 * np.pi, len(X))
X[:, 0] += np.cos(angle)
X[:, 1] += np.sin(angle)
"""


def added_share(name, data):
    """The time in `audit` over that of the rest of the command."""
    seconds = []

    def timed_audit(*arguments, **options):
        start = time.perf_counter()
        report = nt.audit(*arguments, **options)
        seconds.append(time.perf_counter() - start)
        return report

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(embed, "audit", timed_audit),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        for _ in range(2):  # The first run loads the kernels.
            start = time.perf_counter()
            assert main(["embed", str(data), "--out", folder]) == 0
            total = time.perf_counter() - start
    share = seconds[-1] / (total - seconds[-1])
    return Bounded(f"What the audit adds to a default embed, {name}", 100 * share, "%", 25)


def run():
    yield added_share("Fashion-MNIST", "fashion-mnist")
    yield added_share("Spheres", "spheres")
    if timing.DATA_FOLDER:
        for name in ("malaria", "coil20", "banking77", "trefoil"):
            yield added_share(name, Path(timing.DATA_FOLDER, "maps", f"{name}.npz"))

    names = {"np": np}
    exec(MILLION_ROWS, names)
    start = time.perf_counter()
    report = nt.audit(names["X"], names["X"][:, :2])
    yield Bounded("Audit of 1,000,000 × 50", time.perf_counter() - start, "s", 30)
    assert [loop.verdict for loop in report.loops] == ["kept"]
    assert "works from a sample" in str(report)
    peak = peak_memory(f"{MILLION_ROWS}\nnt.audit(X, X[:, :2])")
    yield Bounded("Audit of 1,000,000 × 50: memory beside the data", peak - 4 * 50e6 / 1e9, "GB", 1)
