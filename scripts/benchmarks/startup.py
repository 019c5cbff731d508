"""Whole commands, from a cold and from a warm kernel cache."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.timing import Bounded, gaussian


def run():
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*arguments):
            environment = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache"}
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "numtopo", *arguments],
                cwd=folder,
                env=environment,
                check=True,
                capture_output=True,
            )
            return time.perf_counter() - start

        def cached():
            return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*.kernel")}

        pd.DataFrame(gaussian(1000, 50)).add_prefix("x").to_csv(f"{folder}/x.csv", index=False)
        embed = ("embed", "x.csv", "--out", "run")
        yield Bounded("numtopo --help", min(seconds("--help") for _ in range(5)), "s", 0.1)
        yield Bounded("embed of a 1,000 × 50 CSV file, first ever run", seconds(*embed), "s", 25)
        before = cached()
        yield Bounded("The same, warm", min(seconds(*embed) for _ in range(3)), "s", 4)
        assert cached() == before, "A second run compiled something."
