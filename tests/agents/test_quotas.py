"""Containers, job schedulers and ulimit, with simulated /proc and /sys folders."""

import os
import sys
from types import SimpleNamespace

import psutil
import pytest

from fox_agents.solvers.resources import available_memory
from fox_envs import control_groups
from fox_envs.engine import threads

GB = 10**9
V2 = "30 20 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw"
V1 = (
    "31 30 0:27 {0} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "32 30 0:28 {0} /sys/fs/cgroup/memory rw master:9 - cgroup cgroup rw,memory\n"
    "33 30 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw"
)


def v2(group, cores="max", limit="max"):
    """Of the 2 GB in use, half is cached files."""
    return {
        f"{group}/cpu.max": f"{cores if cores == 'max' else int(cores * 50_000)} 50000",
        f"{group}/memory.max": limit,
        f"{group}/memory.current": 2 * GB,
        f"{group}/memory.stat": f"anon {GB}\nactive_file {GB // 4}\ninactive_file {3 * GB // 4}",
    }


def v1(group, cores=None, limit=2**63 - 4096):
    return {
        f"cpu,cpuacct/{group}/cpu.cfs_quota_us": int(cores * 50_000) if cores else -1,
        f"cpu,cpuacct/{group}/cpu.cfs_period_us": 50_000,
        f"memory/{group}/memory.limit_in_bytes": limit,
        f"memory/{group}/memory.usage_in_bytes": 2 * GB,
        f"memory/{group}/memory.stat": f"inactive_file 0\ntotal_inactive_file {GB}",
    }


def in_v1(group):
    return f"4:memory:{group}\n3:cpuset:/\n2:cpu,cpuacct:{group}\n0::/"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """64 cores, and 100 GB free."""
    monkeypatch.setattr(control_groups, "_ROOT", tmp_path)
    monkeypatch.setattr(threads, "_quota", control_groups.cpu_quota)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GB))
    return tmp_path


@pytest.mark.parametrize(
    ("groups", "mounts", "files", "cores", "gigabytes"),
    [
        ("0::/", V2, v2(".", 2, 4 * GB), 2, 3),
        ("0::/", V2, v2(".", 0.5, GB // 2), 1, 0),
        ("0::/a/b", V2, v2("a") | v2("a/b"), 64, 100),
        ("0::/job/step", V2, v2("job", 2.5, 4 * GB) | v2("job/step", 8) | v2("other", 1, GB), 3, 3),
        ("0::/job/step", V2, v2("job", 100) | v2("job/step", limit=3 * GB), 64, 2),
        (in_v1("/job/step"), V1.format("/"), v1("job", 4, 6 * GB) | v1("job/step"), 4, 5),
        (in_v1("/docker/a"), V1.format("/docker/a"), v1(".", 2, 4 * GB), 2, 3),
        (in_v1("/docker/a/b"), V1.format("/docker/a"), v1(".") | v1("b", 2, 4 * GB), 2, 3),
        (in_v1("/"), V1.format("/"), v1("."), 64, 100),
    ],
)
def test_the_tightest_group_counts(machine, groups, mounts, files, cores, gigabytes):
    files = {f"sys/fs/cgroup/{name}": content for name, content in files.items()}
    files |= {"proc/self/cgroup": groups, "proc/self/mountinfo": mounts}
    for name, content in files.items():
        (machine / name).parent.mkdir(parents=True, exist_ok=True)
        (machine / name).write_text(f"{content}\n")
    assert (threads.checked_threads(None), available_memory()) == (cores, gigabytes * GB)


def test_a_system_without_groups_has_no_quota(machine):
    assert (threads.cores(), available_memory()) == (64, 100 * GB)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize(("name", "field"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_a_ulimit_counts_less_what_is_in_use(name, field, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GB))
    process, kind = psutil.Process(), getattr(psutil, name)
    before = process.rlimit(kind)
    process.rlimit(kind, (getattr(process.memory_info(), field) + GB // 4, before[1]))
    try:
        left = available_memory()
    finally:
        process.rlimit(kind, before)
    assert left == pytest.approx(GB // 4, rel=0.1)
