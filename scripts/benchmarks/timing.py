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
    """Our seconds beside a peer's, and how many times as fast we must be."""

    work: str
    ours: float
    peer: str
    theirs: float
    required: float | None = None

    @property
    def missed(self):
        return self.required is not None and self.theirs / self.ours < self.required

    def __str__(self):
        ratio = self.theirs / self.ours
        ratio_text = f"{ratio:.0f}×" if ratio > 100 else f"{ratio:.2f}×"
        required = marked(f"{self.required:.3g}×", self.missed) if self.required else ""
        return table_row(
            self.work, duration(self.ours), self.peer, duration(self.theirs), ratio_text, required
        )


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
        limit = marked(f"≤ {self.limit:g} {self.unit}", self.missed)
        return f"| {self.work} | {self.value:.3g} {self.unit} | | | | {limit} |"


def marked(requirement, missed):
    return f"{requirement} MISSED" if missed else requirement


def table_row(*cells):
    return f"| {' | '.join(cells)} |"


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
    kibibytes = int(subprocess.check_output([sys.executable, "-c", program]).split()[-1])
    return kibibytes * 1024 / 1e9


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
