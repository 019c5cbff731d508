"""Run the experiments behind the docs, and print their tables and draw their pictures.

    pip install -e ".[bench]" && python scripts/reproduce.py [EXPERIMENT ...] --data-dir DIR

Each finished embedding is kept in --out, so an interrupted run goes on where it stopped.
"""

import argparse
import importlib
import warnings
from pathlib import Path

EXPERIMENTS = (
    "table",
    "maps",
    "other_data",
    "ablation",
    "significance",
    "audit",
    "neural_persistence",
    "illustrations",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "experiments", nargs="*", metavar="EXPERIMENT", help=f"any of {', '.join(EXPERIMENTS)}"
    )
    parser.add_argument(
        "--data-dir", help="a folder with the subfolders mnist and, if you have them, cifar10 and maps"
    )
    parser.add_argument("--out", type=Path, default=Path("run/experiments"))
    arguments = parser.parse_args()
    if unknown := set(arguments.experiments) - set(EXPERIMENTS):
        parser.error(f"unknown experiment: {', '.join(unknown)}")
    warnings.simplefilter("ignore")
    runs = importlib.import_module("experiments.runs").Runs(arguments.out, arguments.data_dir)
    for name in arguments.experiments or EXPERIMENTS:
        importlib.import_module(f"experiments.{name}").run(runs)


if __name__ == "__main__":
    main()
