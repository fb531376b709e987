"""Files that a crash or a full disk leaves whole, and tensors with a JSON header."""

import contextlib
import json
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import safetensors
import safetensors.numpy

from fox_agents.trained import Tensors
from fox_envs import FoxError

_HEADER_KEY = "fox-envs"
_CHECKSUM_KEY = "fox-envs-crc32"
# Seconds between tries to replace a file, five in all.
_PAUSES = [0.01 * 2**doubling for doubling in range(9)]
# A kind of number that NumPy lacks raises an AttributeError or a TypeError.
_DAMAGE = (
    safetensors.SafetensorError,
    OSError,
    KeyError,
    AttributeError,
    TypeError,
    ValueError,
    RecursionError,
)


@contextlib.contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """As with `open`, a link is followed, and a file that is there keeps its permissions."""
    if path.exists() and not path.is_file():
        raise FoxError(f"cannot write {path}: it is a folder, a pipe or a device")
    target = link_target(path)
    if target.is_symlink():
        raise FoxError(f"cannot write {path}: its links form a loop")
    if not target.parent.is_dir():
        raise FoxError(f"cannot write {path}: its folder does not exist")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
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


def write_tensors(path: Path, header: Mapping[str, Any], tensors: Tensors) -> None:
    text = json.dumps(header)
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    metadata = {_HEADER_KEY: text, _CHECKSUM_KEY: _checksum(text, tensors)}
    content = safetensors.numpy.save(tensors, metadata)
    # safetensors lists the metadata in any order, and equal agents should be equal files.
    start = 8 + int.from_bytes(content[:8], "little")
    index = json.dumps(json.loads(content[8:start]), sort_keys=True, separators=(",", ":"))
    index += " " * (-len(index) % 8)
    with atomic_file(path) as file:
        file.write(len(index).to_bytes(8, "little") + index.encode())
        file.write(memoryview(content)[start:])


def read_tensors(path: Path, what: str) -> tuple[dict[str, Any], Tensors]:
    """The header and the tensors that `write_tensors` wrote. Older files have no checksum."""
    if not path.is_file():
        raise FoxError("no such file")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata, names = file.metadata() or {}, file.keys()
            header = json.loads(metadata[_HEADER_KEY])
            tensors = {name: file.get_tensor(name) for name in names}
    except _DAMAGE:
        header = None
    if not isinstance(header, dict):
        raise FoxError(f"not a fox-envs {what}, or a damaged one")
    stored = metadata.get(_CHECKSUM_KEY)
    if stored is not None and stored != _checksum(metadata[_HEADER_KEY], tensors):
        raise FoxError(f"a damaged {what}: it has changed since it was written")
    return header, tensors


def _checksum(header: str, tensors: Tensors) -> str:
    total = zlib.crc32(header.encode())
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{name} {tensor.dtype.name} {tensor.shape}".encode(), total)
        total = zlib.crc32(tensor.reshape(-1).view(np.uint8).data, total)
    return f"{total:08x}"
