"""What a solver may use: memory, cores and the user's attention."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import psutil

from fox_envs import FoxError

#: Called with what a solver is doing, and the share of that which is done.
Report: TypeAlias = Callable[[str, float], None]

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class TooLargeError(FoxError):
    """A solve that does not fit in memory."""


def silent(_activity: str, _share: float) -> None:
    """The `Report` that tells nobody."""


def available_memory() -> int:
    limits = [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require_memory(needed: float, task: str) -> None:
    if needed > available_memory():
        raise too_large(needed, task)


def too_large(needed: float, task: str, roughly: str = "about") -> TooLargeError:
    return TooLargeError(
        f"{task} needs {roughly} {_gigabytes(needed)} of memory, "
        f"and {_gigabytes(available_memory())} is available"
    )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size < 1e18 else f"{size / 1e9:.0e} GB"
