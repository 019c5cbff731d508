"""Measuring and reporting."""

import functools
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np
import threadpoolctl

import numtopo as nt

DATA_FOLDER = None
HEADER = "| Work | numtopo | Peer | Its time | Ratio | Required |\n|---|--:|---|--:|--:|--:|"


class Speed(NamedTuple):
    work: str
    ours: float
    peer: str
    theirs: float
    required: float | None = None

    @property
    def missed(self):
        return self.required is not None and self.theirs / self.ours < self.required

    def __str__(self):
        required = f"{self.required:.3g}×{' MISSED' * self.missed}" if self.required else ""
        ratio = f"{self.theirs / self.ours:.{0 if self.theirs > 100 * self.ours else 2}f}×"
        cells = self.work, duration(self.ours), self.peer, duration(self.theirs), ratio, required
        return f"| {' | '.join(cells)} |"


class Bounded(NamedTuple):
    """A figure that must stay under a limit."""

    work: str
    value: float
    unit: str
    limit: float

    @property
    def missed(self):
        return self.value > self.limit

    def __str__(self):
        limit = f"≤ {self.limit:g} {self.unit}{' MISSED' * self.missed}"
        return f"| {self.work} | {self.value:.3g} {self.unit} | | | | {limit} |"


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def race(*functions, rounds=5, seconds=0.3):
    """Each function's median time. They take turns, with a pause for idle threads to stop spinning."""
    times = [[] for _ in functions]
    for _ in range(rounds):
        for function, samples in zip(functions, times, strict=True):
            time.sleep(0.15)
            deadline = time.perf_counter() + seconds
            while (start := time.perf_counter()) < deadline:
                function()
                samples.append(time.perf_counter() - start)
    return [statistics.median(samples) for samples in times]


def peak_memory(code):
    """The peak resident gigabytes of a new process that runs `code`."""
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    program = f"import numpy as np, numtopo as nt\n{code}{report}"
    return int(subprocess.check_output([sys.executable, "-c", program]).split()[-1]) * 1024 / 1e9


@functools.cache
def dataset(name):
    return nt.datasets.load(name)


def gaussian(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape, dtype)


def machine():
    blas = threadpoolctl.threadpool_info()[0]
    return (
        f"numtopo {nt.__version__} on {nt.get_threads()} threads; NumPy {np.__version__} with "
        f"{blas['internal_api']} ({blas.get('architecture')}) on {blas['num_threads']} threads"
    )
