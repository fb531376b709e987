"""What a solver may use: memory and the user's attention."""

import sys
from collections.abc import Callable
from typing import TypeAlias

import psutil

from fox_agents.system.control_groups import memory_left
from fox_envs import FoxError

#: Called with what a solver is doing, and the share of that which is done.
OnProgress: TypeAlias = Callable[[str, float], None]


class TooLargeError(FoxError):
    """A solve that does not fit in memory."""


def silent(_activity: str, _share: float) -> None:
    """Tells nobody."""


def available_memory() -> int:
    """The bytes that the machine, any container or job, and `ulimit` all leave to this process."""
    left = [psutil.virtual_memory().available, memory_left()]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                left.append(limit - size)
    return max(int(min(left)), 0)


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
