"""Files that a crash or a full disk leaves whole, and tensors with a JSON header."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import safetensors
import safetensors.numpy

from fox_agents.trained import Tensors
from fox_envs import FoxError

_HEADER_KEY = "fox-envs"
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
    if path.exists() and not path.is_file():
        raise FoxError(f"cannot write {path}: it is a folder, a pipe or a device")
    if not path.parent.is_dir():
        raise FoxError(f"cannot write {path}: its folder does not exist")
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


def write_tensors(path: Path, header: Mapping[str, Any], tensors: Tensors) -> None:
    write_atomically(path, safetensors.numpy.save(tensors, {_HEADER_KEY: json.dumps(header)}))


def read_tensors(path: Path, what: str) -> tuple[dict[str, Any], Tensors]:
    """The header and the tensors that `write_tensors` wrote."""
    if not path.is_file():
        raise FoxError("no such file")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header, names = json.loads((file.metadata() or {})[_HEADER_KEY]), file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except _DAMAGE:
        header = None
    if not isinstance(header, dict):
        raise FoxError(f"not a fox-envs {what}, or a damaged one")
    return header, tensors
