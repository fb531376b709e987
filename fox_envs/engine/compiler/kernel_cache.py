"""Keeping compiled kernels on disk, and telling the user when one has to be compiled."""

import contextlib
import functools
import hashlib
import inspect
import io
import itertools
import logging
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import FunctionCache, IndexDataCacheFile

_CHECKSUM_SIZE = hashlib.sha256().digest_size


def _count_from_anywhere() -> None:
    """Numba names machine code by counters. Two processes would give one name to a helper that each
    compiled for other tables, and a third that loads both kernels would run the first for both.
    """
    FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


_count_from_anywhere()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_count_from_anywhere)


def digest(owners: Iterable[Any]) -> str:
    """Of all the sources in and below the folders that define these functions and classes.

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
    for path in sorted(_sources(folder)):
        total.update(path.read_bytes())
    return total.digest()


def _sources(folder: Path) -> set[Path]:
    if (folder / "__init__.py").exists():
        return set(folder.rglob("*.py"))
    # Beside a lone script may lie a whole home folder, of which only the packages count.
    packages = [path.parent for path in folder.glob("*/__init__.py")]
    return set(folder.glob("*.py")).union(*map(_sources, packages))


def attach(dispatcher: Any) -> None:
    """Cache beside the source or else in the user's cache folder, if either can be written."""
    try:
        dispatcher._cache = _KernelCache(dispatcher.py_func)
    except RuntimeError:
        _announce("set NUMBA_CACHE_DIR to a writable folder to do this only once")


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Numba's files, each followed by its checksum. One that fails it counts as missing.

    Damaged machine code would abort the process inside LLVM, or run and give wrong answers.
    """

    @contextlib.contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + hashlib.sha256(content.getvalue()).digest())

    def _load_index(self) -> Any:
        return super()._load_index() if _is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None


def _is_whole(path: str) -> bool:
    try:
        stored = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(stored[:-_CHECKSUM_SIZE]).digest() == stored[-_CHECKSUM_SIZE:]


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Loads code without first importing the rest of the compiler, a third of a warm start."""
        with contextlib.suppress(OSError):
            if (loaded := self._load_overload(signature, target_context)) is not None:
                return loaded
        _announce("later starts will read it from a cache")
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # A full disk is no reason to lose code that has been compiled.
        with contextlib.suppress(OSError):
            super().save_overload(signature, result)


@functools.cache
def _announce(later: str) -> None:
    logging.getLogger("fox_envs").warning(
        "fox-envs is compiling code for this machine, which takes some seconds; %s", later
    )
