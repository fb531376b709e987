"""The limits that a container or a job scheduler sets through Linux's cgroups, v1 and v2."""

import contextlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

_ROOT = Path("/")


def cpu_quota() -> float:
    """How many cores' worth of time this process may use. Infinite without a limit."""
    return _tightest("cpu", _quota_v1, _quota_v2)


def memory_left() -> float:
    """How many more bytes this process may take. Infinite without a limit."""
    return _tightest("memory", _left_v1, _left_v2)


def _tightest(controller: str, *readers: Callable[[Path], float]) -> float:
    limits = [math.inf]
    for group in _groups(controller):
        for read in readers:
            # A group without a limit lacks the file, or has "max" in it.
            with contextlib.suppress(OSError, ValueError):
                limits.append(read(group))
    return min(limits)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those that hold it, since each may set a limit."""
    own: dict[str, PurePosixPath] = {}
    for line in _lines("proc/self/cgroup"):
        _, controllers, name = line.split(":", 2)
        own |= dict.fromkeys(controllers.split(","), PurePosixPath(name))
    # A controller is in a v1 tree of its own, or else in the v2 tree, which names none.
    is_v1 = controller in own
    path = own.get(controller if is_v1 else "", PurePosixPath("/"))
    for line in _lines("proc/self/mountinfo"):
        _, _, _, top, mount_point, *_, kind, _, options = line.split(" ")
        holds_it = kind == "cgroup" and controller in options.split(",")
        if holds_it if is_v1 else kind == "cgroup2":
            # A container's mount shows only its own part of the tree.
            below = path.relative_to(top) if path.is_relative_to(top) else PurePosixPath()
            for group in (below, *below.parents):
                yield _ROOT / mount_point.lstrip("/") / group


def _lines(name: str) -> list[str]:
    try:
        content = (_ROOT / name).read_text("utf-8", "surrogateescape")
    except OSError:
        return []
    return [line for line in content.split("\n") if line]


def _quota_v1(group: Path) -> float:
    quota = _number(group / "cpu.cfs_quota_us")
    return quota / _number(group / "cpu.cfs_period_us") if quota > 0 else math.inf


def _quota_v2(group: Path) -> float:
    quota, period = (group / "cpu.max").read_bytes().split()
    return int(quota) / int(period)


def _left_v1(group: Path) -> float:
    limit = _number(group / "memory.limit_in_bytes")
    return limit - _held(group / "memory.usage_in_bytes", "total_")


def _left_v2(group: Path) -> float:
    return _number(group / "memory.max") - _held(group / "memory.current")


def _held(usage: Path, prefix: str = "") -> int:
    """Usage counts cached files, which the system gives up on demand."""
    held = 0
    with contextlib.suppress(OSError):
        held = _number(usage)
        stats = dict(map(str.split, usage.with_name("memory.stat").read_text("ascii").splitlines()))
        held -= sum(int(stats.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
    return max(held, 0)


def _number(path: Path) -> int:
    return int(path.read_bytes())
