"""What this process may use of its machine."""

import functools
import math
import os
import sys

from numba import config

from numtopo.runtime import control_groups

# What Slurm, Grid Engine, PBS, Torque, LSF and OpenMP's users allow a job.
_ALLOWANCES = ("SLURM_CPUS_PER_TASK", "NSLOTS", "NCPUS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC", "OMP_NUM_THREADS")


def allowed_threads() -> tuple[int, str]:
    """The number of threads to use, and what set it."""
    if explicit := os.environ.get("NUMTOPO_THREADS"):
        if not explicit.isdecimal() or int(explicit) < 1:
            raise ValueError(f"NUMTOPO_THREADS must be an integer of at least 1, not {explicit!r}.")
        return int(explicit), "NUMTOPO_THREADS"
    limits = _thread_limits()
    reason = min(limits, key=limits.__getitem__)  # Of equal limits, the first.
    return limits[reason], reason


def _thread_limits() -> dict[str, int]:
    """Each limit on the number of threads, by what sets it."""
    limits = {"affinity": config.NUMBA_DEFAULT_NUM_THREADS, "NUMBA_NUM_THREADS": config.NUMBA_NUM_THREADS}
    if quotas := control_groups.core_limits():
        limits["control group"] = min(quotas)
    for name in _ALLOWANCES:
        value = os.environ.get(name, "")
        if value.isdecimal():
            limits[name] = int(value)
    return {reason: count for reason, count in limits.items() if count > 0}


def memory_limit() -> float:
    """The bytes that a job may take: the machine's memory, or less under a control group or ``ulimit``."""
    return min(physical_limit(), left_under_ulimit())


@functools.cache
def physical_limit() -> int:
    """The machine's memory in bytes, or the limit of this job's control group if that is lower."""
    import psutil

    return min([psutil.virtual_memory().total, *control_groups.memory_limits()])


def left_under_ulimit() -> float:
    """The bytes that ``ulimit -v`` and ``ulimit -d`` let this process map beyond what it has mapped."""
    if sys.platform != "linux":  # The others do not enforce them.
        return math.inf
    import resource

    left = math.inf
    for kind, usage in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            import psutil

            used = getattr(psutil.Process().memory_info(), usage)
            left = min(left, limit - used)
    return max(left, 0)
