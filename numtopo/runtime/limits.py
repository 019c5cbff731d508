"""Refusing a job that cannot fit, before it takes any memory."""

from numtopo.runtime.machine import left_under_ulimit, memory_limit, physical_limit

_FITS_ANY_MACHINE = 1e8  # Bytes. Only `ulimit` can leave less, so smaller jobs skip the other limits.


def check_memory(needed: float, job: str, remedy: str) -> None:
    """Raise a ``TooLargeError`` that names the ``job`` and its ``remedy`` unless ``needed`` bytes fit."""
    available = memory_limit() if needed > _FITS_ANY_MACHINE else left_under_ulimit()
    if needed > available:
        cause = " left under ulimit" if left_under_ulimit() < physical_limit() else ""
        raise TooLargeError(
            f"{job} needs about {_gigabytes(needed)} of memory, "
            f"and there are {_gigabytes(available)}{cause}. {remedy}"
        )


def _gigabytes(n_bytes: float) -> str:
    gigabytes = n_bytes / 1e9
    if gigabytes >= 1:
        return f"{gigabytes:,.1f} GB"
    return f"{gigabytes:.2g} GB"


class TooLargeError(ValueError, MemoryError):
    """A job was refused for its size."""
