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
from pathlib import Path

import numpy as np

import numtopo as nt
from numtopo.runtime.gpu import BLOCKS, THREADS, cuda, empty, require_gpu, resident


@cuda.jit
def multiply_add(out, n_rounds):
    a = b = c = d = out[cuda.grid(1)]
    x, y, z = a + np.float32(0.5), a + np.float32(0.25), a + np.float32(0.125)
    for _ in range(n_rounds):
        for _ in range(16):
            a, b, c, d = cuda.fma(a, x, y), cuda.fma(b, y, z), cuda.fma(c, z, x), cuda.fma(d, x, z)
    out[cuda.grid(1)] = a + b + c + d


def best_time(function, seconds):
    """The least time of a warm call, and its result."""
    result, times = function(), []
    while not times or sum(times) < seconds:
        cuda.synchronize()
        start = time.perf_counter()
        function()
        cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times), result


def measured_peaks(shrink, seconds):
    """The card's float32 instructions and bytes per second."""
    out, n_rounds = resident(np.zeros(BLOCKS * THREADS, np.float32)), max(1, 10_000 // shrink**2)
    arithmetic, _ = best_time(lambda: multiply_add[BLOCKS, THREADS](out, n_rounds), seconds)
    source, target = (empty(((1 << 28) // shrink**2,), np.float32) for _ in range(2))
    copy, _ = best_time(lambda: target.copy_to_device(source), seconds)
    return 64 * n_rounds * len(out) / arithmetic, 2 * source.nbytes / copy


def jobs(shrink):
    """(name, shape, function, instructions, bytes): the least work that the job takes."""

    def shaped(n, d):
        return max(4, n // shrink), max(2, d // shrink)

    for n, d in (shaped(20_000, 784), shaped(30_000, 2)):
        yield "Distances", (n, d), nt.pairwise_distances, n * n * d, 4 * n * n
    for n, d in (shaped(60_000, 784), shaped(200_000, 16)):
        yield "Spanning tree", (n, d), nt.minimum_spanning_tree, n * n * d, 4 * n * d
    (n, d), (count, m) = shaped(60_000, 784), shaped(10_000, 128)
    batches = np.random.default_rng(0).integers(n, size=(count, m))

    def trees(X, device):
        return nt.batch_spanning_trees(X, batches, device=device)

    def persistence(W, device):
        return nt.neural_persistence(W, device=device).edges

    yield f"{count:,} trees of {m}", (n, d), trees, count * m * m * d, 4 * count * m * d
    for r, c in (shaped(4096, 4096), shaped(32_768, 16_384)):
        yield "Neural persistence", (r, c), persistence, r * c, 4 * r * c


def torch_time(X, seconds):
    if importlib.util.find_spec("torch") is None:
        return None
    import torch

    if not torch.cuda.is_available():
        return None
    x = torch.tensor(X, device="cuda")
    return best_time(lambda: torch.cdist(x, x), seconds)[0]


def compare(job, peaks, seconds):
    name, shape, function, *work = job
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
    shrink, seconds = (10_000, 0) if rehearse else (1, 0.5)
    peaks = measured_peaks(shrink, seconds)
    card = "Simulator" if rehearse else cuda.get_current_device().name
    print(
        f"{card} beside {nt.get_threads()} threads: "
        f"{2 * peaks[0] / 1e12:.1f} TFLOP/s and {peaks[1] / 1e9:.0f} GB/s measured\n"
    )
    print(
        "| Work | CPU | GPU, data on it | With transfers | Against torch.cdist | Of arithmetic | Of bandwidth |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for job in jobs(shrink):
        compare(job, peaks, seconds)


if __name__ == "__main__":
    main()
