"""Time every public function, method and command on three sizes, and sort by the gap to a peer or a floor.

    python scripts/survey.py [PATTERN]

For functions, the usual size is also run in float64, with each metric, with ties, and on one thread.
"""

import argparse
import contextlib
import tempfile
import time
import tracemalloc
import warnings

import threadpoolctl
from benchmarks.survey_cases import CASES, Variant
from benchmarks.timing import duration, machine, table_row

import numtopo as nt

HEADER = "| Work | Input | Time | Peak MB | Beside | Its time | Ratio |\n|---|---|--:|--:|---|--:|--:|"


def variants(case):
    usual = Variant(case.n_rows)
    yield Variant(37)
    yield usual
    yield Variant(10 * case.n_rows + 1)
    if not case.is_command:
        yield usual._replace(dtype="float64")
        yield usual._replace(ties=True)
        yield usual._replace(threads=1)
    for metric in case.metrics:
        yield usual._replace(metric=metric)


def best_time(function):
    """The least time of a few calls. A call of over a second is not repeated."""
    time.sleep(0.03)
    times = []
    while sum(times) < 0.15 or (len(times) < 2 and times[0] < 1):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(function):
    tracemalloc.start()
    function()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def measure(case, variant):
    """How many times as fast numtopo is, and the table's row."""
    threads = nt.get_threads()
    nt.set_threads(variant.threads or threads)
    with threadpoolctl.threadpool_limits(nt.get_threads()):
        ours, peer, theirs = case.make(variant)
        first_result = ours()  # This compiles.
        peak = first_result if case.is_command else peak_bytes(ours)  # A command reports its own.
        seconds = best_time(ours)
        their_seconds = best_time(theirs) if callable(theirs) else theirs
    nt.set_threads(threads)
    ratio = their_seconds / seconds
    our_cells = [case.name, str(variant), duration(seconds), f"{peak / 1e6:.1f}"]
    return ratio, table_row(*our_cells, peer, duration(their_seconds), f"{ratio:.2g}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="a part of the names to run")
    pattern = parser.parse_args().pattern
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rows = [
            measure(case, variant) for case in CASES if pattern in case.name for variant in variants(case)
        ]
    print(machine(), HEADER, sep="\n\n")
    for _, text in sorted(rows):
        print(text)


if __name__ == "__main__":
    main()
