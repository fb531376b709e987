"""What is installed, and on which processor."""

import contextlib
import importlib.metadata
import platform
import re
from pathlib import Path


def versions(*more_packages: str) -> dict[str, str]:
    packages = ("fox-envs", "numpy", "numba", "gymnasium", *more_packages)
    installed = {package: importlib.metadata.version(package) for package in packages}
    return {**installed, "python": platform.python_version()}


def processor() -> str:
    with contextlib.suppress(OSError):
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.processor() or platform.machine()
