"""Solved tables in the user's cache folder."""

import hashlib
import os
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs

from fox_agents.trained.tensors import Tensors, read_tensors, write_tensors
from fox_agents.value_policy import solved_form
from fox_envs import FoxError, Policy, Rules
from fox_envs.engine.scripted import BaselinePolicy, RandomPolicy


def cache_folder() -> Path:
    return Path(os.environ.get("FOX_CACHE_DIR") or platformdirs.user_cache_dir("fox-envs"))


def identity_of(opponent: Policy) -> str | None:
    """What its tables are stored under. None if its play could change without our seeing it."""
    if type(opponent) in (RandomPolicy, BaselinePolicy):
        return type(opponent).__name__
    is_ours = type(opponent).__module__.startswith("fox_agents.")
    return getattr(opponent, "identity", None) if is_ours else None


class CacheEntry:
    """The tables of one problem. A solver raises its `version` when its tables change."""

    def __init__(self, rules: Rules, problem: str, version: int | str) -> None:
        self._header = {
            "rules": solved_form(rules).hash,
            "problem": problem,
            "version": str(version),
        }
        digest = hashlib.sha256(repr(self._header).encode()).hexdigest()[:16]
        self.path = cache_folder() / f"{rules.game}-{digest}.safetensors"

    def load(self) -> Tensors | None:
        """None if the file is missing or damaged."""
        try:
            header, tables = read_tensors(self.path, "solution")
        except (FoxError, OSError):
            return None
        return tables if header == self._header else None

    def load_or_build(self, build: Callable[[], Tensors]) -> Tensors:
        if (tables := self.load()) is None:
            tables = {name: np.ascontiguousarray(table) for name, table in build().items()}
            self.store(tables)
        return tables

    def store(self, tables: Tensors) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_tensors(self.path, self._header, tables)
        except (OSError, FoxError) as error:
            warnings.warn(f"the solution could not be cached: {error}", stacklevel=3)
