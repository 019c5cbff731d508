"""The limits that Linux's control groups, of version 1 or 2, put on this process."""

import math
import re
from pathlib import Path

_PROCESS = Path("/proc/self")
_USUAL_MOUNT = Path("/sys/fs/cgroup")


def memory_limits() -> list[int]:
    """In bytes, from this process's group and those above it."""
    limits = []
    for folder in _folders("memory"):
        limits += _numbers(folder / "memory.max")
        limits += _numbers(folder / "memory.limit_in_bytes")
        # Version 1 also tells the limit of the groups above, which a container cannot see.
        inherited = re.findall(r"hierarchical_memory_limit (\d+)", _read(folder / "memory.stat"))
        limits += [int(limit) for limit in inherited]
    return limits


def core_limits() -> list[int]:
    """The quotas of processor time in whole cores, from this process's group and those above it."""
    limits = []
    for folder in _folders("cpu"):
        version_2 = _numbers(folder / "cpu.max")
        version_1 = _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        for numbers in (version_2, version_1):
            if len(numbers) == 2:
                quota, period = numbers
                limits.append(math.ceil(quota / period))
    return limits


def _folders(controller: str) -> list[Path]:
    """The folders of the groups that limit this process through ``controller``."""
    folders = []
    for line in _read(_PROCESS / "cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # Version 2 lists none.
            mount, below = _locate(controllers, Path(group))
            folders += [mount / level for level in (below, *below.parents)]
    return folders


def _locate(controllers: str, group: Path) -> tuple[Path, Path]:
    """Where the hierarchy with these controllers is mounted, and the path from there to ``group``."""
    for line in _read(_PROCESS / "mountinfo").splitlines():
        place, _, filesystem = line.partition(" - ")
        kind, *_, options = filesystem.split(" ")
        if controllers:
            matches = kind == "cgroup" and set(controllers.split(",")) <= set(options.split(","))
        else:
            matches = kind == "cgroup2"
        if matches:
            # A container mounts only a part of the hierarchy, from ``top`` down.
            fields = place.split(" ")
            top = Path(_unescape(fields[3]))
            mount = Path(_unescape(fields[4]))
            if group.is_relative_to(top):
                return mount, group.relative_to(top)
    return _USUAL_MOUNT / controllers, group.relative_to("/")


def _unescape(field: str) -> str:
    """The table of mounts writes spaces and backslashes in octal."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def _numbers(path: Path) -> list[int]:
    """The numbers in a file, without "max" and −1, which mean no limit."""
    return [int(word) for word in _read(path).split() if word.isdecimal()]


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""
