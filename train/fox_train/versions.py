"""The versions of what is installed."""

import importlib.metadata
import platform


def versions(*more_packages: str) -> dict[str, str]:
    packages = ("fox-envs", "numpy", "numba", "gymnasium", *more_packages)
    installed = {package: importlib.metadata.version(package) for package in packages}
    return {**installed, "python": platform.python_version()}
