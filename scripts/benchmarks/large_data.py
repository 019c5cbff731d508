"""Data that does not fit in memory, and a large text table."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import Bounded, Speed, gaussian, race
from numtopo.io.columns import Roles
from numtopo.io.tables import read_table

# A thread watches the memory that is the process's own, which leaves out the mapped file.
JOB = """
import json, sys, threading, time, numpy as np, numtopo as nt
X = np.load(sys.argv[1], mmap_mode="r")[: int(sys.argv[2])]
peak = [0]
def watch():
    while True:
        time.sleep(0.005)
        peak[0] = max(peak[0], int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0]))
threading.Thread(target=watch, daemon=True).start()
start = time.perf_counter()
nt.TopologicalAutoencoder().fit_transform(X)
print(json.dumps([time.perf_counter() - start, peak[0] * 1024 / 1e9]))
"""


def fit_in_new_process(path, n_rows):
    """The seconds and the gigabytes that it takes."""
    return json.loads(subprocess.check_output([sys.executable, "-c", JOB, path, str(n_rows)]))


def mapped(folder):
    X = np.lib.format.open_memmap(folder / "x.npy", "w+", np.float32, (10_000_000, 50))
    rng = np.random.default_rng(0)
    mixing = gaussian(8, 50)
    for block in np.split(X, 100):
        block[:] = np.tanh(rng.standard_normal((len(block), 8), np.float32) @ mixing)
    X.flush()
    small, _ = fit_in_new_process(folder / "x.npy", 1_000_000)
    large, memory = fit_in_new_process(folder / "x.npy", len(X))
    yield Bounded("Fit and transform, 10,000,000 × 50, mapped: own memory", memory, "GB", 1)
    yield Bounded(f"Its time, beside {small:.1f} s for a tenth of the rows", large, "s", round(10 * small))


def text(folder):
    path = folder / "x.csv"
    block = pd.DataFrame(gaussian(20_000, 50)).add_prefix("x").assign(name="some text")
    body = block.to_csv(index=False, header=False)
    with open(path, "w") as file:
        file.write(",".join(block.columns) + "\n")
        for _ in range(round(1e9 / len(body))):
            file.write(body)
    np.testing.assert_allclose(read_table(path, Roles()).features[-20_000:], block.iloc[:, :50], rtol=1e-6)
    ours, theirs = race(lambda: read_table(path, Roles()), lambda: pd.read_csv(path), rounds=2)
    return Speed("Reading a 1 GB CSV file", ours, "pandas.read_csv", theirs, 1 / 1.5)


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from mapped(Path(folder))
        yield text(Path(folder))
