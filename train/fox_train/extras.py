"""Optional dependencies, and the versions of what is installed."""

import importlib.metadata
import importlib.util
import platform
from collections.abc import Iterable

from fox_envs import FoxError

_TRAINING_MODULES = ("torch", "stable_baselines3", "sb3_contrib", "tensorboard")


class MissingExtraError(FoxError, ImportError):
    pass


def require_extra(extra: str, purpose: str, modules: Iterable[str]) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"{purpose} needs {module}; in the fox-envs folder, run: pip install '.[{extra}]'"
            )


def require_training_extra() -> None:
    require_extra("train", "training", _TRAINING_MODULES)


def versions(*more_packages: str) -> dict[str, str]:
    packages = ("fox-envs", "numpy", "numba", "gymnasium", *more_packages)
    installed = {package: importlib.metadata.version(package) for package in packages}
    return {**installed, "python": platform.python_version()}
