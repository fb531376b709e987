"""Optional dependencies."""

import importlib.util
from collections.abc import Iterable

from fox_envs.errors import FoxError


class MissingExtraError(FoxError, ImportError):
    pass


def require_extra(extra: str, purpose: str, modules: Iterable[str]) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            # Never `pip install fox-envs[...]`: on PyPI, that name is not ours.
            raise MissingExtraError(
                f"{purpose} needs {module}; install fox-envs as you did before, "
                f'with the extra [{extra}], as in: pip install ".[{extra}]"'
            )
