"""Containers, job schedulers and ulimit, with simulated /proc and /sys folders."""

import io
import os
import sys
from types import SimpleNamespace

import psutil
import pytest

from fox_agents.solvers.resources import available_memory
from fox_agents.system import control_groups
from fox_envs import threads

GB = 10**9
V2 = "30 20 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw"
V1 = (
    "31 30 0:27 {0} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "32 30 0:28 {0} /sys/fs/cgroup/memory rw master:9 - cgroup cgroup rw,memory\n"
    "33 30 0:29 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw"
)


def v2(group, limit="max"):
    """Of the 2 GB in use, half is cached files."""
    return {
        f"{group}/memory.max": limit,
        f"{group}/memory.current": 2 * GB,
        f"{group}/memory.stat": f"anon {GB}\nactive_file {GB // 4}\ninactive_file {3 * GB // 4}",
    }


def v1(group, limit=2**63 - 4096):
    return {
        f"memory/{group}/memory.limit_in_bytes": limit,
        f"memory/{group}/memory.usage_in_bytes": 2 * GB,
        f"memory/{group}/memory.stat": f"inactive_file 0\ntotal_inactive_file {GB}",
    }


def in_v1(group):
    return f"4:memory:{group}\n3:cpuset:/\n2:cpu,cpuacct:{group}\n0::/"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """100 GB free."""
    monkeypatch.setattr(control_groups, "_ROOT", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GB))
    return tmp_path


@pytest.mark.parametrize(
    ("groups", "mounts", "files", "gigabytes"),
    [
        ("0::/", V2, v2(".", 4 * GB), 3),
        ("0::/", V2, v2(".", GB // 2), 0),
        ("0::/a/b", V2, v2("a") | v2("a/b"), 100),
        ("0::/job/step", V2, v2("job", 4 * GB) | v2("job/step") | v2("other", GB), 3),
        ("0::/job/step", V2, v2("job") | v2("job/step", 3 * GB), 2),
        (in_v1("/job/step"), V1.format("/"), v1("job", 6 * GB) | v1("job/step"), 5),
        (in_v1("/docker/a"), V1.format("/docker/a"), v1(".", 4 * GB), 3),
        (in_v1("/docker/a/b"), V1.format("/docker/a"), v1(".") | v1("b", 4 * GB), 3),
        (in_v1("/"), V1.format("/"), v1("."), 100),
    ],
)
def test_the_tightest_group_counts(machine, groups, mounts, files, gigabytes):
    files = {f"sys/fs/cgroup/{name}": content for name, content in files.items()}
    files |= {"proc/self/cgroup": groups, "proc/self/mountinfo": mounts}
    for name, content in files.items():
        (machine / name).parent.mkdir(parents=True, exist_ok=True)
        (machine / name).write_text(f"{content}\n")
    assert available_memory() == gigabytes * GB


def test_a_system_without_groups_has_no_limit(machine):
    assert available_memory() == 100 * GB


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has cgroups")
@pytest.mark.parametrize(
    ("quota", "allowed", "cores"),
    [(100_000, 64, 2), (25_000, 64, 1), (125_000, 64, 3), ("max", 64, 64), (400_000, 4, 4)],
)
def test_threads_keep_to_a_containers_quota(quota, allowed, cores, monkeypatch):
    path, exists, open_ = "/sys/fs/cgroup/cpu.max", os.path.exists, open

    def opened(name, *more, **keys):
        return io.StringIO(f"{quota} 50000\n") if name == path else open_(name, *more, **keys)

    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(allowed)))
    monkeypatch.setattr(os.path, "exists", lambda name: name == path or exists(name))
    monkeypatch.setattr("builtins.open", opened)
    assert threads.checked_threads(None) == cores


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
