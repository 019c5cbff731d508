"""Refusing a job that cannot fit, before it takes any memory."""

from numtopo.kernels.machine import memory_limit

_NEGLIGIBLE_BYTES = 1e8


def check_memory(needed: float, job: str, remedy: str) -> None:
    if needed > _NEGLIGIBLE_BYTES and needed > memory_limit():
        raise TooLargeError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and there are {memory_limit() / 1e9:.1f} GB. {remedy}"
        )


class TooLargeError(ValueError, MemoryError):
    """A job was refused for its size."""
