"""Keeping compiled kernels on disk, and telling the user when one has to be compiled."""

import contextlib
import functools
import hashlib
import inspect
import logging
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache

_dispatchers: set[Any] = set()


def digest(owners: Iterable[Any]) -> str:
    """Of all the sources in the folders that define these functions and classes.

    Numba names its cache files after a function, and watches only that function's file. With this
    in the name, it notices an edit to anything that is inlined.
    """
    total = hashlib.sha256(f"bounds checks: {bool(numba.config.BOUNDSCHECK)}".encode())
    folders = {Path(inspect.getfile(owner)).parent for owner in owners}
    for each in sorted(map(_folder_digest, folders)):
        total.update(each)
    return total.hexdigest()[:16]


@functools.cache
def _folder_digest(folder: Path) -> bytes:
    total = hashlib.sha256()
    for path in sorted(folder.glob("*.py")):
        total.update(path.read_bytes())
    return total.digest()


def attach(dispatcher: Any) -> None:
    """Cache beside the source or else in the user's cache folder, if either can be written."""
    _dispatchers.add(dispatcher)
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
        if hasattr(FunctionCache, "_load_overload"):
            dispatcher._cache = _QuickCache(dispatcher.py_func)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads code without first importing the rest of the compiler, a third of a warm start."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            return self._load_overload(signature, target_context)
        # A damaged file would otherwise fail every start until someone deleted it.
        with contextlib.suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # A full disk is no reason to lose code that has been compiled.
        with contextlib.suppress(OSError):
            super().save_overload(signature, result)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if (dispatcher := started.data["dispatcher"]) in _dispatchers:
            _announce(dispatcher.stats.cache_path is not None)

    def on_end(self, _ended: Any) -> None:
        """There is nothing to add."""


@functools.cache
def _announce(is_cached: bool) -> None:
    later = (
        "later starts will read it from a cache"
        if is_cached
        else "set NUMBA_CACHE_DIR to a writable folder to do this only once"
    )
    logging.getLogger("fox_envs").warning(
        "fox-envs is compiling code for this machine, which takes some seconds; %s", later
    )


event.register("numba:compile", _Announcer())
