"""The memory limit that a container or a job scheduler sets through Linux's cgroups, v1 and v2.

psutil sees only the whole machine, and a solve that passes the limit is killed without a word.
"""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_ROOT = Path("/")
# In v2 and in v1: the files of the limit and of the usage, and the prefix of the statistics.
_NAMES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def memory_left() -> float:
    """How many more bytes this process may take. Infinite without a limit."""
    left = [math.inf]
    for group in _groups():
        for limit, usage, prefix in _NAMES:
            # A group without a limit lacks the file, or has "max" in it.
            with contextlib.suppress(OSError, ValueError):
                left.append(int((group / limit).read_bytes()) - _held(group / usage, prefix))
    return min(left)


def _groups() -> Iterator[Path]:
    """The folders of this process's group and of those that hold it, since each may set a limit."""
    own: dict[str, PurePosixPath] = {}
    for line in _lines("proc/self/cgroup"):
        _, controllers, name = line.split(":", 2)
        own |= dict.fromkeys(controllers.split(","), PurePosixPath(name))
    # Memory is in a v1 tree of its own, or else in the v2 tree, which names no controller.
    is_v1 = "memory" in own
    path = own.get("memory" if is_v1 else "", PurePosixPath("/"))
    for line in _lines("proc/self/mountinfo"):
        _, _, _, top, mount_point, *_, kind, _, options = line.split(" ")
        holds_it = kind == "cgroup" and "memory" in options.split(",")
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


def _held(usage: Path, prefix: str) -> int:
    """Usage counts cached files, which the system gives up on demand."""
    held = 0
    with contextlib.suppress(OSError):
        held = int(usage.read_bytes())
        stats = dict(map(str.split, usage.with_name("memory.stat").read_text("ascii").splitlines()))
        held -= sum(int(stats.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
    return max(held, 0)
