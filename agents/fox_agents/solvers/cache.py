"""Solved tables in the user's cache folder."""

import contextlib
import hashlib
import os
import re
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs

from fox_agents.trained.tensors import Tensors, read_tensors, write_tensors
from fox_agents.value_policy import solved_form
from fox_envs import FoxError, Rules

_USUAL_GIGABYTES = 4
# Smaller files go last: they free next to nothing, and a bound in one can have taken minutes.
_SMALL = 64_000
_NAME = re.compile(r".+-[0-9a-f]{16}\.safetensors")


def cache_folder() -> Path:
    return Path(os.environ.get("FOX_CACHE_DIR") or platformdirs.user_cache_dir("fox-envs"))


def _cache_bytes() -> float:
    given = os.environ.get("FOX_CACHE_GB") or _USUAL_GIGABYTES
    with contextlib.suppress(ValueError):
        if float(given) >= 0:
            return 1e9 * float(given)
    raise FoxError(f"FOX_CACHE_GB should be a number of gigabytes, not {given!r}")


def _make_room(newest: Path, limit: float) -> None:
    """Remove the tables that were used longest ago. Other files in the folder are not ours."""
    tables = []
    for path in newest.parent.iterdir():
        # Another process may be doing the same.
        with contextlib.suppress(OSError):
            if _NAME.fullmatch(path.name):
                about = path.stat()
                tables.append((about.st_size < _SMALL, about.st_mtime, about.st_size, path))
    excess = sum(size for *_, size, _ in tables) - limit
    for *_, size, path in sorted(tables):
        if excess > 0 and path != newest:
            with contextlib.suppress(OSError):
                path.unlink()
            excess -= size


class CacheEntry:
    """The tables of one problem. A solver raises its `version` when its tables change."""

    def __init__(self, rules: Rules, problem: str, version: int | str) -> None:
        self._header = {
            "rules": solved_form(rules).hash,
            "problem": problem,
            "version": str(version),
        }
        digest = hashlib.sha256(repr(self._header).encode()).hexdigest()[:16]
        self._limit = _cache_bytes()
        self.path = cache_folder() / f"{rules.game}-{digest}.safetensors"

    def load(self) -> Tensors | None:
        """None if the file is missing or damaged."""
        try:
            header, tables = read_tensors(self.path, "solution")
        except (FoxError, OSError):
            return None
        with contextlib.suppress(OSError):
            os.utime(self.path)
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
            _make_room(self.path, self._limit)
        except (OSError, FoxError) as error:
            warnings.warn(f"the solution could not be cached: {error}", stacklevel=3)
