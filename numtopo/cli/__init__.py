"""The ``numtopo`` command: parse, call, print."""

import importlib
import signal
import sys
from collections.abc import Sequence

import numtopo
from numtopo.cli.parser import parse, python_name

_KILLED_BY_SIGNAL = 128  # Shells add the signal's number to this, for the exit status.


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, by default the process's own, and return its exit status."""
    arguments = parse(sys.argv[1:] if argv is None else argv)
    earlier_handler = signal.signal(signal.SIGTERM, _exit_once)
    try:
        if arguments.threads is not None:
            numtopo.set_threads(arguments.threads)
        command = importlib.import_module(f"numtopo.cli.{python_name(arguments.command)}")
        command.run(arguments)
    except KeyboardInterrupt:
        print("numtopo: interrupted.", file=sys.stderr)
        return _KILLED_BY_SIGNAL + signal.SIGINT
    except (ValueError, OSError, MemoryError) as error:
        message = str(error) or "Out of memory."  # Python's own MemoryError has no text.
        print(f"numtopo: error: {message}", file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
    return 0


def _exit_once(number: int, _: object) -> None:
    """As an exception, a scheduler's SIGTERM lets half-written files be removed. A repeat must not stop that."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(_KILLED_BY_SIGNAL + number)
