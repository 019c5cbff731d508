"""Time numtopo beside its peers, on the same inputs, after checking that the answers agree.

    pip install -e ".[bench]" && pip install --no-deps torch-topological
    python scripts/benchmark.py [GROUP ...]

The exit status is 1 if a required ratio is missed.
"""

import argparse
import importlib
import sys

GROUPS = (
    "training",
    "loss",
    "embedding",
    "quality",
    "audit",
    "distances",
    "neighbors",
    "trees",
    "rips",
    "loops",
    "diagrams",
    "weights",
    "large_data",
    "startup",
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--data", help="a folder whose subfolder rips has the field's benchmark inputs")
    arguments = parser.parse_args()
    groups = arguments.groups or GROUPS
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"unknown group: {', '.join(unknown)}")
    timing = importlib.import_module("benchmarks.timing")
    timing.DATA_FOLDER = arguments.data
    print(timing.machine(), timing.HEADER, sep="\n\n")
    has_missed = False
    for group in groups:
        for result in importlib.import_module(f"benchmarks.{group}").run():
            print(result, flush=True)
            if result.missed:
                has_missed = True
    return 1 if has_missed else 0


if __name__ == "__main__":
    sys.exit(main())
