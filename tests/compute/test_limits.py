"""The limits that Slurm, systemd, containers and shells set, read from made-up /proc and /sys trees."""

import os
import subprocess
import sys
from types import SimpleNamespace

import proclimits
import psutil
import pytest

from surfrbf.compute.memory import usable_memory
from surfrbf.compute.threads import usable_cores

pytestmark = [pytest.mark.quick, pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")]

GB, CORES = 10**9, 32
JOB = "slurm/job_7"
STEP = f"{JOB}/step_0"
UNLIMITED = {
    2: {"memory.max": "max", "memory.high": "max", "memory.current": 1000, "cpu.max": "max 100000", "cpu.stat": ""},
    1: {
        "memory.limit_in_bytes": 2**63 - 4096,
        "memory.usage_in_bytes": 1000,
        "cpu.cfs_quota_us": -1,
        "cpu.cfs_period_us": 100_000,
    },
}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """machine(version, files) puts this process in the cgroup STEP of a machine with 64 GB and 32 cores."""

    def build(version, files):
        root = tmp_path / "cgroup"
        (root / STEP).mkdir(parents=True)
        levels = ("slurm", JOB, STEP)
        unlimited = {f"{level}/{name}": value for level in levels for name, value in UNLIMITED[version].items()}
        for name, value in (unlimited | files).items():
            (root / name).write_text(f"{value}\n")
        kind, group = ("cgroup2 cgroup2 rw", "0:") if version == 2 else ("cgroup cgroup rw,memory,cpu", "4:memory,cpu")
        for name, text in {
            "_PROC_SELF_CGROUP": f"{group}:/{STEP}",
            "_PROC_SELF_MOUNTINFO": f"30 20 0:26 / {root} rw - {kind}",
            "_PROC_MEMINFO": f"MemTotal: {64 * GB // 1024} kB",
            "_SYS_CPU_ONLINE": f"0-{CORES - 1}",
        }.items():
            (tmp_path / name).write_text(f"{text}\n")
            monkeypatch.setattr(f"proclimits._cgroup.{name}", tmp_path / name)
        monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GB))
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(CORES))
        proclimits.clear_cache()

    yield build
    proclimits.clear_cache()


@pytest.mark.parametrize(
    ("version", "files", "memory", "cores"),
    [
        (1, {}, 64 * GB, CORES),
        (2, {}, 64 * GB, CORES),
        (2, {f"{STEP}/memory.max": 2 * GB, f"{STEP}/cpu.max": "250000 100000"}, 2 * GB, 3),
        (2, {f"{JOB}/memory.max": 2 * GB, f"{STEP}/memory.max": 3 * GB}, 2 * GB, CORES),
        (2, {"slurm/memory.high": GB, f"{STEP}/memory.max": 3 * GB}, GB, CORES),
        (2, {f"{JOB}/memory.max": 99 * GB, f"{JOB}/cpu.max": "9900000 100000"}, 64 * GB, CORES),
        (2, {"slurm/cpu.max": "10000 100000", f"{STEP}/cpu.max": "400000 100000"}, 64 * GB, 1),
        (2, {f"{STEP}/cpuset.cpus.effective": "0-3,8"}, 64 * GB, 5),
        (1, {f"{JOB}/memory.limit_in_bytes": 2 * GB, f"{JOB}/cpu.cfs_quota_us": 400_000}, 2 * GB, 4),
    ],
)
def test_the_least_limit_of_all_levels_counts(machine, version, files, memory, cores):
    machine(version, files)
    assert (usable_memory(), usable_cores()) == (memory, cores)


def test_affinity_counts_beside_a_quota(machine, monkeypatch):
    machine(2, {f"{JOB}/cpu.max": "800000 100000"})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {4, 5})
    assert usable_cores() == 2


@pytest.mark.parametrize(("option", "least", "most"), [("-v", 1.024 * GB, 1.5 * GB), ("-d", 2.048 * GB, 2.048 * GB)])
def test_a_shells_limit_counts(option, least, most):
    script = "from surfrbf.compute.memory import usable_memory; print(usable_memory())"
    words = ["sh", "-c", f'ulimit {option} 2000000; exec "$0" -c "$1"', sys.executable, script]
    assert least <= int(subprocess.run(words, capture_output=True, check=True).stdout) <= most
