"""Refusing a job that cannot fit, before it takes any memory."""

import contextlib
import functools
from pathlib import Path

_NEGLIGIBLE_BYTES = 1e8


@functools.cache
def memory_limit() -> float:
    """The machine's memory in bytes, or the limit of this job's control group if that is lower."""
    import psutil

    limits = [psutil.virtual_memory().total]
    with contextlib.suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().split("::")[-1].strip())
        for level in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):
                limits.append(int(Path(f"/sys/fs/cgroup{level}/memory.max").read_text()))
    return min(limits)


def check_memory(needed: float, job: str, remedy: str) -> None:
    if needed > _NEGLIGIBLE_BYTES and needed > memory_limit():
        raise TooLargeError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and there are {memory_limit() / 1e9:.1f} GB. {remedy}"
        )


class TooLargeError(ValueError, MemoryError):
    """A job was refused for its size."""
