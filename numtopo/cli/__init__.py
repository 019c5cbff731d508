"""The ``numtopo`` command: parse, call, print."""

import importlib
import signal
import sys
from collections.abc import Sequence

import numtopo
from numtopo.cli.parser import build_parser


def _exit_once(number: int, _: object) -> None:
    """As an exception, a scheduler's SIGTERM lets half-written files be removed. A repeat must not stop that."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    handler = signal.signal(signal.SIGTERM, _exit_once)
    try:
        if arguments.threads is not None:
            numtopo.set_threads(arguments.threads)
        command = importlib.import_module(f"numtopo.cli.{arguments.command.replace('-', '_')}")
        command.run(arguments)
    except KeyboardInterrupt:
        print("numtopo: interrupted.", file=sys.stderr)
        return 128 + signal.SIGINT
    except (ValueError, OSError, MemoryError) as error:
        print(f"numtopo: error: {str(error) or 'Out of memory.'}", file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, handler)
    return 0
