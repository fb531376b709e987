"""Files that a crash or a full disk leaves whole, and folders with one writer."""

import contextlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from fox_envs import FoxError

LOCK_FILE = ".lock"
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


@contextlib.contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """As with `open`, a link is followed, and a file that is there keeps its permissions."""
    draft, target = _draft_and_target(path)
    try:
        with draft.open("wb") as file:
            # The file may be new, and some disks have no permissions.
            with contextlib.suppress(OSError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        move_into_place(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Fail before long work, as `atomic_file` would after it."""
    draft, _ = _draft_and_target(path)
    draft.touch()
    draft.unlink()


def _draft_and_target(path: Path) -> tuple[Path, Path]:
    if path.exists() and not path.is_file():
        raise FoxError(f"cannot write {path}: it is a folder, a pipe or a device")
    target = link_target(path)
    if target.is_symlink():
        raise FoxError(f"cannot write {path}: its links form a loop")
    if not target.parent.is_dir():
        raise FoxError(f"cannot write {path}: its folder does not exist")
    return target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp"), target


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
