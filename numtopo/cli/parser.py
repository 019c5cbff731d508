"""The list of commands. This imports nothing slow, so that ``numtopo --help`` answers at once.

A command is a row in ``COMMANDS``, a function of its name in ``options``, and a module of its name with ``run``.
"""

import argparse
import importlib
from collections.abc import Sequence

import numtopo

COMMANDS = {
    "embed": "Fit a topological autoencoder, and write its embedding, a page and a report.",
    "transform": "Embed new rows with a saved model.",
    "evaluate": "Score and audit any method's embedding.",
    "persistence": "Compute Vietoris-Rips persistence diagrams.",
    "loops": "Find the significant loops, the rows that form them, and each row's phase.",
    "neural-persistence": "Measure the neural persistence of checkpoints.",
    "sweep": "Search settings on this machine or a cluster.",
    "doctor": "Show versions, threads, BLAS, GPU and kernel cache, and compile the kernels.",
}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """The arguments, with the command's name in ``command``. Wrong ones and ``--help`` end the process."""
    parser = argparse.ArgumentParser(prog="numtopo", description="Topological representation learning.")
    parser.add_argument("--version", action="version", version=f"numtopo {numtopo.__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in argv:  # Options take their choices from the library, so only this command's are loaded.
            _add_options(subparser, name)
    return parser.parse_args(argv)


def python_name(command: str) -> str:
    return command.replace("-", "_")


def _add_options(parser: argparse.ArgumentParser, command: str) -> None:
    options = importlib.import_module("numtopo.cli.options")
    add_own_options = getattr(options, python_name(command))
    add_own_options(parser)
    parser.add_argument("--threads", type=int, metavar="N", help="default: all that this job is allowed")
