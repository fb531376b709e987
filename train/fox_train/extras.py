"""Optional dependencies, and the versions of what is installed."""

import importlib.metadata
import importlib.util
import platform

from fox_envs import FoxError

_TRAINING_MODULES = ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "matplotlib")


class MissingExtraError(FoxError, ImportError):
    pass


def require_training_extra() -> None:
    for module in _TRAINING_MODULES:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"training needs {module}; in the fox-envs folder, run: pip install '.[train]'"
            )


def versions(*more_packages: str) -> dict[str, str]:
    packages = ("fox-envs", "numpy", "numba", "gymnasium", *more_packages)
    installed = {package: importlib.metadata.version(package) for package in packages}
    return {**installed, "python": platform.python_version()}
