"""Files that a crash or a full disk leaves whole, and folders with one writer."""

import contextlib
import itertools
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from fox_envs import FoxError

LOCK_FILE = ".lock"
# A hidden folder that holds a draft, and the lock of whoever is writing it.
_DRAFT_FOLDER = re.compile(r"\..+\.fox-[0-9a-f]{8}\.tmp", re.DOTALL)
_DRAFT = "draft"
# A writer has this long between making that folder and locking it.
_SECONDS_TO_LOCK = 60
# Seconds between tries to replace a file, five in all.
_PAUSES = [0.01 * 2**doubling for doubling in range(9)]


class InUseError(FoxError):
    pass


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One writer at a time. The system lets go of the lock when its process dies."""
    import filelock  # here, so that commands that write no folder start without it

    try:
        held = filelock.FileLock(folder / LOCK_FILE).acquire(timeout=0)
    except filelock.Timeout:
        raise InUseError(f"{folder} is in use by another command; let it end, or stop it") from None
    with held:
        yield


def numbered_folder(parent: Path, label: str) -> Path:
    """Make the first `label-N` that is free."""
    parent.mkdir(exist_ok=True)
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (folder := parent / f"{label}-{number}").mkdir()
            break
    return folder


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """The system's errors name no file when a write fails, and a draft's name helps nobody."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextlib.contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """A hidden path beside the target, for a file or a folder. What is left there is removed.

    If this process is killed, the next one that writes in that folder removes it.
    """
    _remove_abandoned_drafts(target)
    folder = target.with_name(f".{target.name}.fox-{secrets.token_hex(4)}.tmp")
    with contextlib.ExitStack() as held:
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        with naming(target):
            folder.mkdir()
        # On a disk without locks, nobody else can take this one and remove the draft.
        with contextlib.suppress(InUseError, OSError, NotImplementedError):
            held.enter_context(locked(folder))
        yield folder / _DRAFT


def is_lock_or_draft(path: Path) -> bool:
    """Whether it is what a writer that was killed may leave in a folder."""
    return path.name == LOCK_FILE or _DRAFT_FOLDER.fullmatch(path.name) is not None


def _remove_abandoned_drafts(target: Path) -> None:
    names = []
    with contextlib.suppress(OSError):
        names = os.listdir(target.parent)  # noqa: PTH208 (a Path for each of thousands is slow)
    for name in names:
        if _DRAFT_FOLDER.fullmatch(name):
            with contextlib.suppress(InUseError, OSError, NotImplementedError):
                _clear_away(target.with_name(name))


def _clear_away(folder: Path) -> None:
    is_old = time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK
    if (is_old or (folder / _DRAFT).exists()) and not folder.is_symlink():
        # The writer is dead if its lock is free. Windows removes no lock file that is held.
        with locked(folder):
            pass
        shutil.rmtree(folder)


@contextlib.contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """As with `open`, a link is followed, and a file that is there keeps its permissions."""
    with naming(path), draft_of(target := _checked_target(path)) as draft:
        with draft.open("wb") as file:
            # The file may be new, and some disks have no permissions.
            with contextlib.suppress(OSError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        move_into_place(draft, target)


def check_writable(path: Path) -> None:
    """Fail before long work, as `atomic_file` would after it."""
    with naming(path), draft_of(_checked_target(path)) as draft:
        # A full disk still takes an empty file.
        draft.write_bytes(b"\n")


def _checked_target(path: Path) -> Path:
    if path.exists() and not path.is_file():
        raise FoxError(f"cannot write {path}: it is a folder, a pipe or a device")
    target = link_target(path)
    if target.is_symlink():
        raise FoxError(f"cannot write {path}: its links form a loop")
    if not target.parent.is_dir():
        raise FoxError(f"cannot write {path}: its folder does not exist")
    return target


def link_target(path: Path) -> Path:
    """The file that writing to `path` changes."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def move_into_place(draft: Path, path: Path) -> None:
    """Windows refuses while a viewer or a virus scanner has either open, so wait for that."""
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)
