"""Limits from control groups, on copies of their files, and from ulimit."""

import subprocess
import sys

import pytest

from numtopo.runtime import control_groups, machine

NO_LIMIT = 9223372036854771712  # As version 1 writes it.
QUOTA = {"cpu.cfs_quota_us": 250_000, "cpu.cfs_period_us": 100_000}
NO_QUOTA = {"cpu.cfs_quota_us": -1, "cpu.cfs_period_us": 100_000}

# Each has the process's groups, the mounts as (top, folder, kind, options), and each folder's files.
# All allow 200 MB and two and a half cores.
SYSTEMS = {
    "version 1 under Slurm": (
        "5:cpuset:/other\n4:memory:/slurm/job_7/step_0\n3:cpuacct,cpu:/slurm/job_7\n1:name=systemd:/",
        [
            ("/", "cpuset", "cgroup", "rw,cpuset"),
            ("/", "memory", "cgroup", "rw,memory"),
            ("/", "cpu,cpuacct", "cgroup", "rw,cpuacct,cpu"),
        ],
        {
            "memory/slurm/job_7/step_0": {"memory.limit_in_bytes": NO_LIMIT},
            "memory/slurm/job_7": {"memory.limit_in_bytes": 200_000_000},
            "memory/other": {"memory.limit_in_bytes": 1},
            "cpu,cpuacct/slurm/job_7": QUOTA,
            "cpu,cpuacct": NO_QUOTA,
        },
    ),
    "hybrid": (
        "4:memory:/a::b\n0::/job",
        [("/", "unified", "cgroup2", "rw"), ("/", r"my\040memory", "cgroup", "rw,memory")],
        {"my memory/a::b": {"memory.limit_in_bytes": 200_000_000}, "unified/job": {"cpu.max": "250 100"}},
    ),
    "a group within a container": (
        "4:memory:/docker/f00/job\n3:cpu:/docker/f00",
        [("/docker/f00", "memory", "cgroup", "ro,memory"), ("/docker/f00", "cpu", "cgroup", "ro,cpu")],
        {"memory/job": {"memory.limit_in_bytes": 200_000_000}, "cpu": QUOTA},
    ),
    "a container below a limit that it cannot see": (
        "4:memory:/\n3:cpu:/",
        [("/pod/f00", "memory", "cgroup", "ro,memory"), ("/pod/f00", "cpu", "cgroup", "ro,cpu")],
        {"memory": {"memory.stat": "rss 5\nhierarchical_memory_limit 200000000"}, "cpu": QUOTA},
    ),
    "version 2": (
        "0::/job/step",
        [("/", "", "cgroup2", "rw,nsdelegate")],
        {
            "job/step": {"memory.max": "max", "cpu.max": "max 100000"},
            "job": {"memory.max": 200_000_000, "cpu.max": "250000 100000"},
        },
    ),
}


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty folder in place of the system's, on a machine with 64 cores and no scheduler."""
    monkeypatch.setattr(control_groups, "_PROCESS", tmp_path)
    monkeypatch.setattr(control_groups, "_USUAL_MOUNT", tmp_path)
    monkeypatch.setattr(machine.config, "NUMBA_DEFAULT_NUM_THREADS", 64)
    monkeypatch.setattr(machine.config, "NUMBA_NUM_THREADS", 64)
    monkeypatch.setattr(machine, "_ALLOWANCES", ())
    monkeypatch.delenv("NUMTOPO_THREADS", raising=False)
    machine.physical_limit.cache_clear()
    yield tmp_path
    machine.physical_limit.cache_clear()


@pytest.mark.parametrize("system", SYSTEMS)
def test_control_groups(root, system):
    groups, mounts, folders = SYSTEMS[system]
    (root / "cgroup").write_text(groups + "\n")
    lines = [f"3 2 0:1 {top} {root}/{at} rw shared:9 - {kind} none {how}\n" for top, at, kind, how in mounts]
    (root / "mountinfo").write_text("2 1 8:1 / / rw - ext4  rw\n" + "".join(lines))
    for folder, files in folders.items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (root / folder / name).write_text(f"{content}\n")
    assert machine.memory_limit() == 200_000_000
    assert machine.allowed_threads() == (3, "control group")


def test_no_control_groups(root):
    assert machine.memory_limit() > 200_000_000
    assert machine.allowed_threads() == (64, "affinity")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize(("limit", "field"), [("RLIMIT_AS", "VmSize"), ("RLIMIT_DATA", "VmData")])
def test_ulimit_counts_what_is_mapped(limit, field):
    code = rf"""
import re, resource, numpy as np, numtopo as nt
def attempt(n):
    try: print(len(nt.pairwise_distances(np.zeros((n, 1)))))
    except MemoryError as error: print(error)
attempt(2)
mapped = 1024 * int(re.search(r"{field}:\s*(\d+)", open("/proc/self/status").read())[1])
nt.set_threads(1)
resource.setrlimit(resource.{limit}, (mapped + 300_000_000, resource.getrlimit(resource.{limit})[1]))
attempt(6500)
attempt(4000)
held = np.empty(250_000_000, np.uint8)
attempt(3200)
"""
    lines = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert "needs about 0.34 GB of memory, and there are 0.3 GB left under ulimit" in lines[1]
    assert lines[2] == "4000"
    assert "needs about 0.082 GB" in lines[3]
