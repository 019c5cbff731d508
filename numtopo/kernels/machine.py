"""What this process may use of its machine."""

import contextlib
import functools
import math
import os
from pathlib import Path

from numba import config

# What Slurm, Grid Engine, PBS, Torque, LSF and OpenMP's users allow a job.
_ALLOWANCES = ("SLURM_CPUS_PER_TASK", "NSLOTS", "NCPUS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC", "OMP_NUM_THREADS")


def _control_group_limits(name: str) -> list[list[int]]:
    """The numbers in the file ``name`` of this process's control group and of those above it."""
    limits = []
    with contextlib.suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().split("::")[-1].strip())
        for level in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):
                limits.append(
                    [int(word) for word in Path(f"/sys/fs/cgroup{level}/{name}").read_text().split()]
                )
    return limits


def allowed_threads() -> tuple[int, str]:
    """The number of threads to use, and what set it."""
    if explicit := os.environ.get("NUMTOPO_THREADS"):
        if not explicit.isdecimal() or int(explicit) < 1:
            raise ValueError(f"NUMTOPO_THREADS must be an integer of at least 1, not {explicit!r}.")
        return int(explicit), "NUMTOPO_THREADS"
    limits = [(config.NUMBA_DEFAULT_NUM_THREADS, "affinity"), (config.NUMBA_NUM_THREADS, "NUMBA_NUM_THREADS")]
    limits += [
        (math.ceil(quota / period), "control group") for quota, period in _control_group_limits("cpu.max")
    ]
    limits += [(int(value), name) for name in _ALLOWANCES if (value := os.environ.get(name, "")).isdecimal()]
    return min((limit for limit in limits if limit[0] > 0), key=lambda limit: limit[0])


@functools.cache
def memory_limit() -> int:
    """The machine's memory in bytes, or the limit of this job's control group if that is lower."""
    import psutil

    return min([psutil.virtual_memory().total, *(limit for (limit,) in _control_group_limits("memory.max"))])
