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
from benchmarks.timing import duration, machine

import numtopo as nt


def variants(case):
    usual = Variant(case.n_rows)
    yield from (Variant(37), usual, Variant(10 * case.n_rows + 1))
    if not case.is_command:
        yield from (usual._replace(dtype="float64"), usual._replace(ties=True), usual._replace(threads=1))
    yield from (usual._replace(metric=metric) for metric in case.metrics)


def best_time(function):
    """The least time of a few calls. A call of over a second is not repeated."""
    time.sleep(0.03)
    times = []
    while sum(times) < 0.15 or (len(times) < 2 and times[0] < 1):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(case, variant):
    threads = nt.get_threads()
    nt.set_threads(variant.threads or threads)
    with threadpoolctl.threadpool_limits(nt.get_threads()):
        ours, peer, theirs = case.make(variant)
        peak = ours()  # This also compiles.
        if not case.is_command:
            tracemalloc.start()
            ours()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        seconds, other = best_time(ours), theirs if isinstance(theirs, float) else best_time(theirs)
    nt.set_threads(threads)
    cells = (
        case.name,
        str(variant),
        duration(seconds),
        f"{peak / 1e6:.1f}",
        peer,
        duration(other),
        f"{other / seconds:.2g}×",
    )
    return other / seconds, f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="a part of the names to run")
    pattern = parser.parse_args().pattern
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        rows = [
            measure(case, variant) for case in CASES if pattern in case.name for variant in variants(case)
        ]
    print(
        machine(),
        "\n\n| Work | Input | Time | Peak MB | Beside | Its time | Ratio |\n|---|---|--:|--:|---|--:|--:|",
    )
    print("\n".join(text for *_, text in sorted(rows)))


if __name__ == "__main__":
    main()
