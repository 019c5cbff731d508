"""On a machine with a GPU, run the CUDA tests and then the benchmark, and print a table.

    pip install -e ".[cuda,test]" && python scripts/check_gpu.py

PyTorch with CUDA is used as a peer if it is installed.
"""

import argparse
import importlib.util
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import numtopo as nt
from numtopo.runtime.gpu import BLOCKS, THREADS, cuda, empty, require_gpu, resident

REQUIRED = 10  # Times the CPU's speed, with the data on the card.
HEADER = (
    "| Work | CPU | GPU, data on it | With transfers | Required | Against torch.cdist | Of arithmetic "
    "| Of bandwidth |\n|---|--:|--:|--:|--:|--:|--:|--:|"
)
UNROLLED = 16
CHAINS = 4


class Work(NamedTuple):
    """An amount of work, or how much of it the card does in a second."""

    instructions: float
    n_bytes: float


class Job(NamedTuple):
    name: str
    shape: tuple[int, int]
    function: Callable
    least_work: Work


@cuda.jit
def multiply_add(out, n_rounds):
    """Nothing but arithmetic, in four chains that do not wait for each other."""
    a = b = c = d = out[cuda.grid(1)]
    x = a + np.float32(0.5)
    y = a + np.float32(0.25)
    z = a + np.float32(0.125)
    for _ in range(n_rounds):
        for _ in range(UNROLLED):
            a = cuda.fma(a, x, y)
            b = cuda.fma(b, y, z)
            c = cuda.fma(c, z, x)
            d = cuda.fma(d, x, z)
    out[cuda.grid(1)] = a + b + c + d


def best_time(function, seconds):
    """The least time of a warm call, and its result."""
    result = function()
    times = []
    while not times or sum(times) < seconds:
        cuda.synchronize()
        start = time.perf_counter()
        function()
        cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times), result


def measured_peaks(shrink, seconds):
    """The card's float32 instructions and bytes per second."""
    out = resident(np.zeros(BLOCKS * THREADS, np.float32))
    n_rounds = max(1, 10_000 // shrink**2)
    arithmetic_time, _ = best_time(lambda: multiply_add[BLOCKS, THREADS](out, n_rounds), seconds)
    n_instructions = CHAINS * UNROLLED * n_rounds * len(out)
    size = (1 << 28) // shrink**2
    source = empty((size,), np.float32)
    target = empty((size,), np.float32)
    copy_time, _ = best_time(lambda: target.copy_to_device(source), seconds)
    return Work(n_instructions / arithmetic_time, (source.nbytes + target.nbytes) / copy_time)


def jobs(shrink):
    def shaped(n, d):
        return max(4, n // shrink), max(2, d // shrink)

    for n, d in (shaped(20_000, 784), shaped(30_000, 2)):
        yield Job("Distances", (n, d), nt.pairwise_distances, Work(n * n * d, 4 * n * n))
    for n, d in (shaped(60_000, 784), shaped(200_000, 16)):
        yield Job("Spanning tree", (n, d), nt.minimum_spanning_tree, Work(n * n * d, 4 * n * d))
    n, d = shaped(60_000, 784)
    count, m = shaped(10_000, 128)
    batches = np.random.default_rng(0).integers(n, size=(count, m))

    def trees(X, device):
        return nt.batch_spanning_trees(X, batches, device=device)

    def persistence(W, device):
        return nt.neural_persistence(W, device=device).edges

    yield Job(f"{count:,} trees of {m}", (n, d), trees, Work(count * m * m * d, 4 * count * m * d))
    for r, c in (shaped(4096, 4096), shaped(32_768, 16_384)):
        yield Job("Neural persistence", (r, c), persistence, Work(r * c, 4 * r * c))


def torch_time(X, seconds):
    if importlib.util.find_spec("torch") is None:
        return None
    import torch

    if not torch.cuda.is_available():
        return None
    x = torch.tensor(X, device="cuda")
    return best_time(lambda: torch.cdist(x, x), seconds)[0]


def compare(job, peaks, seconds):
    name, shape, function, work = job
    X = np.random.default_rng(0).random(shape, np.float32)
    on_device = resident(X)
    cpu, expected = best_time(lambda: function(X, device="cpu"), seconds)
    with_transfers, found = best_time(lambda: function(X, device="cuda"), seconds)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)
    gpu, _ = best_time(lambda: function(on_device, device="cuda"), seconds)
    peer = torch_time(X, seconds) if name == "Distances" else None
    times = [f"{1e3 * t:.3g} ms ({cpu / t:.1f}×)" for t in (gpu, with_transfers)]
    shares = [f"{amount / gpu / peak:.0%}" for amount, peak in zip(work, peaks, strict=True)]
    cells = [
        f"{name}, {shape[0]:,} × {shape[1]:,}",
        f"{1e3 * cpu:.3g} ms",
        *times,
        f"{REQUIRED}×" if cpu / gpu >= REQUIRED else f"{REQUIRED}× MISSED",
        f"{peer / gpu:.2f}×" if peer else "",
        *shares,
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rehearse", action="store_true", help="tiny inputs and no tests, for the simulator")
    rehearse = parser.parse_args().rehearse
    require_gpu()
    checks = Path(__file__).parents[1] / "tests/cuda/checks.py"
    if not rehearse and subprocess.call([sys.executable, "-m", "pytest", "-q", checks]):
        sys.exit("The tests failed.")
    warnings.filterwarnings("ignore", ".*Grid size")
    shrink = 10_000 if rehearse else 1
    seconds = 0 if rehearse else 0.5
    peaks = measured_peaks(shrink, seconds)
    card = "Simulator" if rehearse else cuda.get_current_device().name
    print(
        f"{card} beside {nt.get_threads()} threads: "
        f"{2 * peaks.instructions / 1e12:.1f} TFLOP/s and {peaks.n_bytes / 1e9:.0f} GB/s measured\n"
    )
    print(HEADER)
    for job in jobs(shrink):
        compare(job, peaks, seconds)


if __name__ == "__main__":
    main()
